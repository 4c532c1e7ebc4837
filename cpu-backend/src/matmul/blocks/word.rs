//! What the inner loop multiplies: a float, two 16-bit integers, or four bytes.

use bytemuck::Pod;

use crate::simd::{Isa, Number, Real};

/// Whether a left operand of floats may be read down its columns. A browser would spend registers
/// on the steps.
pub const READS_COLUMNS: bool = !cfg!(target_arch = "wasm32");

/// A word is also the type of its sums. An `i32` holds two 16-bit factors.
pub trait Word: Number {
    type Vector<S: Isa>: Pod;
    /// The steps along `k` in a turn of the loop. Without multiply-add, more would spill registers.
    const UNROLLED: usize = 1;
    /// Whether the words of a row of the left operand may be apart.
    const MAY_BE_STRIDED: bool = false;

    fn add_scaled<S: Isa>(simd: S, scale: Self, terms: [Self::Vector<S>; 2]) -> Self::Vector<S>;
    fn add_vectors<S: Isa>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
}

macro_rules! float_words {
    ($($float:ty),*) => {$(
        impl Word for $float {
            type Vector<S: Isa> = <$float as Real>::Vector<S>;
            const UNROLLED: usize = if cfg!(target_arch = "wasm32") { 1 } else { 4 };
            const MAY_BE_STRIDED: bool = READS_COLUMNS;

            #[inline(always)]
            fn add_scaled<S: Isa>(simd: S, scale: Self, [values, sums]: [Lanes<Self, S>; 2]) -> Lanes<Self, S> {
                Self::product_plus(simd, [Self::splat(simd, scale), values, sums])
            }
            #[inline(always)]
            fn add_vectors<S: Isa>(simd: S, a: Lanes<Self, S>, b: Lanes<Self, S>) -> Lanes<Self, S> {
                Self::sum(simd, a, b)
            }
        }
    )*};
}

float_words!(f32, f64);

impl Word for i32 {
    type Vector<S: Isa> = S::i32s;

    #[inline(always)]
    fn add_scaled<S: Isa>(simd: S, scale: i32, [values, sums]: [S::i32s; 2]) -> S::i32s {
        simd.add_i32s(sums, simd.pair_products(simd.splat_i32s(scale), values))
    }
    #[inline(always)]
    fn add_vectors<S: Isa>(simd: S, a: S::i32s, b: S::i32s) -> S::i32s {
        simd.add_i32s(a, b)
    }
}

/// A `u32` holds four bytes: unsigned on the left, and signed on the right.
impl Word for u32 {
    type Vector<S: Isa> = S::i32s;

    #[inline(always)]
    fn add_scaled<S: Isa>(simd: S, scale: u32, [values, sums]: [S::i32s; 2]) -> S::i32s {
        simd.add_i32s(sums, simd.quad_products(simd.splat_i32s(scale as i32), values))
    }
    #[inline(always)]
    fn add_vectors<S: Isa>(simd: S, a: S::i32s, b: S::i32s) -> S::i32s {
        simd.add_i32s(a, b)
    }
}

pub type Lanes<W, S> = <W as Word>::Vector<S>;
