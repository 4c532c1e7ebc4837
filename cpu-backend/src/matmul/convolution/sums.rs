//! The inner loops: a few filters times a few vectors of outputs, summed in registers.
#![allow(unsafe_code, reason = "reads weights and staged input through raw pointers")]

use std::array::from_fn;
use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use warpweft_core::{DType, Result};

use super::staging::Offsets;
use crate::failure;
use crate::simd::{Isa, Number, Real, SimdLevel, Vectorised};

/// The taps that are summed in registers before they are added to the rest. This bounds the
/// rounding error, and keeps their weights in L1.
const DEPTH: usize = 288;

/// Some filters' sums over the channels that are staged. Offsets count elements.
pub struct Block<'a> {
    pub weights: *const u8,
    pub filters: usize,
    pub filter_stride: isize,
    pub staged: *const u8,
    /// Each tap's offset in a filter, and in the staged input.
    pub taps: &'a [Offsets],
    /// Each vector's offset in the staged input.
    pub starts: &'a [usize],
    /// A vector for each filter and start.
    pub sums: *mut u8,
    /// The sums are overwritten, and not added to.
    pub is_first: bool,
}

/// The loops for one type and instruction set.
pub struct Summer {
    level: SimdLevel,
    add: fn(SimdLevel, &Block<'_>),
    /// The elements in a vector.
    pub lanes: usize,
}

impl Summer {
    pub fn new(dtype: DType, level: SimdLevel) -> Result<Summer> {
        fn of<T: Summand>(level: SimdLevel) -> Summer {
            let add = |level: SimdLevel, block: &Block<'_>| level.run(Add::<T>(block, PhantomData));
            Summer { level, add, lanes: level.run(Lanes::<T>(PhantomData)) }
        }
        // Sums and products wrap to the same bits with or without a sign.
        match dtype {
            DType::F32 => Ok(of::<f32>(level)),
            DType::F64 => Ok(of::<f64>(level)),
            DType::I32 | DType::U32 => Ok(of::<u32>(level)),
            DType::I64 | DType::U64 => Ok(of::<u64>(level)),
            _ => Err(failure("a convolution's type has fewer than 32 bits")),
        }
    }

    /// # Safety
    /// Each filter must have every tap, `staged` a vector at each tap of each start, and `sums`
    /// room for all, which nothing else is using.
    pub unsafe fn add(&self, block: &Block<'_>) {
        (self.add)(self.level, block);
    }
}

trait Summand: Number {
    /// Whether it is worth the code to take several filters at a time.
    const IS_TUNED: bool;
    type Vector<S: Isa>: Pod;

    /// `weight * values + sums`.
    fn add_scaled<S: Isa>(
        simd: S,
        weight: Self,
        values: Self::Vector<S>,
        sums: Self::Vector<S>,
    ) -> Self::Vector<S>;
}

macro_rules! summands {
    ($($float:ty, $integer:ty;)*) => {$(
        impl Summand for $float {
            const IS_TUNED: bool = true;
            type Vector<S: Isa> = <Self as Real>::Vector<S>;

            #[inline(always)]
            fn add_scaled<S: Isa>(
                simd: S,
                weight: Self,
                values: <Self as Real>::Vector<S>,
                sums: <Self as Real>::Vector<S>,
            ) -> <Self as Real>::Vector<S> {
                Self::product_plus(simd, [Self::splat(simd, weight), values, sums])
            }
        }

        impl Summand for $integer {
            const IS_TUNED: bool = false;
            type Vector<S: Isa> = [Self; 32 / size_of::<$integer>()];

            #[inline(always)]
            fn add_scaled<S: Isa>(
                _: S,
                weight: Self,
                values: Self::Vector<S>,
                sums: Self::Vector<S>,
            ) -> Self::Vector<S> {
                from_fn(|lane| weight.times_plus::<S>(values[lane], sums[lane]))
            }
        }
    )*};
}

summands!(f32, u32; f64, u64;);

struct Lanes<T>(PhantomData<T>);

impl<T: Summand> Vectorised for Lanes<T> {
    type Output = usize;

    #[inline(always)]
    fn run<S: Isa>(self, _: S) -> usize {
        size_of::<T::Vector<S>>() / size_of::<T>()
    }
}

/// Made only for [`Summer::add`], whose caller vouches for the block.
struct Add<'a, T>(&'a Block<'a>, PhantomData<T>);

impl<T: Summand> Vectorised for Add<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<S: Isa>(self, simd: S) {
        let has_32_registers = size_of::<S::f32s>() == 64 || cfg!(target_arch = "aarch64");
        let (block, mut first) = (self.0, 0);
        while first < block.filters {
            // SAFETY: the caller vouches for the block, and each arm takes filters that it has.
            first += unsafe {
                match block.filters - first {
                    _ if !T::IS_TUNED => add_filters::<S, T, 1, 4>(simd, block, first),
                    6.. if has_32_registers => add_filters::<S, T, 6, 4>(simd, block, first),
                    // Without multiply-add, a product needs a register of its own.
                    6.. if S::FMA => add_filters::<S, T, 6, 2>(simd, block, first),
                    4.. => add_filters::<S, T, 4, 2>(simd, block, first),
                    2.. => add_filters::<S, T, 2, 4>(simd, block, first),
                    _ => add_filters::<S, T, 1, 8>(simd, block, first),
                }
            };
        }
    }
}

/// Does all the work of `FILTERS` filters from `first` on, and returns that count.
#[inline(always)]
unsafe fn add_filters<S: Isa, T: Summand, const FILTERS: usize, const VECTORS: usize>(
    simd: S,
    block: &Block<'_>,
    first: usize,
) -> usize {
    let (count, mut rest, mut is_first) = (block.starts.len(), block.taps, block.is_first);
    // With no taps, one turn still writes the zeros.
    while is_first || !rest.is_empty() {
        let taps;
        (taps, rest) = rest.split_at(rest.len().min(DEPTH));
        let whole = count - count % VECTORS;
        // SAFETY: the caller vouches for the filters, and the vectors are among the starts.
        unsafe {
            for vector in (0..whole).step_by(VECTORS) {
                add_patch::<S, T, FILTERS, VECTORS>(simd, block, taps, [first, vector], is_first);
            }
            for vector in whole..count {
                add_patch::<S, T, FILTERS, 1>(simd, block, taps, [first, vector], is_first);
            }
        }
        is_first = false;
    }
    FILTERS
}

#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "constant indices keep the sums in registers")]
unsafe fn add_patch<S: Isa, T: Summand, const FILTERS: usize, const VECTORS: usize>(
    simd: S,
    block: &Block<'_>,
    taps: &[Offsets],
    [filter, vector]: [usize; 2],
    is_first: bool,
) {
    let weights: [*const T; FILTERS] = from_fn(|row| {
        block.weights.cast::<T>().wrapping_offset((filter + row) as isize * block.filter_stride)
    });
    let starts = &block.starts[vector..][..VECTORS];
    let inputs: [*const T; VECTORS] =
        from_fn(|at| block.staged.cast::<T>().wrapping_add(starts[at]));
    let mut sums = [[T::Vector::<S>::zeroed(); VECTORS]; FILTERS];
    // SAFETY: the caller vouches for the weights, the staged input and the sums.
    unsafe {
        for &[in_filter, in_staged] in taps {
            for row in 0..FILTERS {
                let weight = *weights[row].wrapping_offset(in_filter);
                for at in 0..VECTORS {
                    let values = inputs[at].wrapping_offset(in_staged).cast::<T::Vector<S>>();
                    sums[row][at] =
                        T::add_scaled(simd, weight, values.read_unaligned(), sums[row][at]);
                }
            }
        }
        for row in 0..FILTERS {
            let first = (filter + row) * block.starts.len() + vector;
            for at in 0..VECTORS {
                let total = block.sums.cast::<T::Vector<S>>().add(first + at);
                total.write_unaligned(match is_first {
                    true => sums[row][at],
                    false => T::add_scaled(simd, T::ONE, sums[row][at], total.read_unaligned()),
                });
            }
        }
    }
}
