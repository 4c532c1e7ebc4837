//! The inner loop: a few rows times one panel, summed in registers.
#![allow(unsafe_code, reason = "reads and writes blocks through raw pointers")]

use std::array::from_fn;
use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::loops::prefetch;
use crate::simd::{Isa, Number, Real, SimdLevel, Vectorised};

/// A browser on x86-64 has too few registers to give for more than 4 × 2 sums.
pub const ROWS: usize = if cfg!(target_arch = "wasm32") { 4 } else { 6 };
/// The width of a panel. NEON has more registers, and narrower ones.
const VECTORS: usize = if cfg!(target_arch = "aarch64") { 4 } else { 2 };

/// The bytes in a row of a panel.
#[inline(always)]
pub const fn panel_width<S: Isa>() -> usize {
    VECTORS * size_of::<S::f32s>()
}

/// What the inner loop multiplies, and the type of its sums. An `i32` holds two 16-bit factors.
pub trait Word: Number {
    type Vector<S: Isa>: Pod;
    /// The steps along `k` in a turn of the loop. Without multiply-add, more would spill registers.
    const UNROLLED: usize = 1;

    fn add_scaled<S: Isa>(simd: S, scale: Self, terms: [Self::Vector<S>; 2]) -> Self::Vector<S>;
    fn add_vectors<S: Isa>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
}

macro_rules! float_words {
    ($($float:ty),*) => {$(
        impl Word for $float {
            type Vector<S: Isa> = <$float as Real>::Vector<S>;
            const UNROLLED: usize = if cfg!(target_arch = "wasm32") { 1 } else { 4 };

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

/// A `u32` holds four bytes: unsigned on the left, and signed and small on the right.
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

type Lanes<W, S> = <W as Word>::Vector<S>;
type Line<W, S> = [Lanes<W, S>; VECTORS];

/// Up to [`ROWS`] rows of `depth` words, `depth` rows of a panel, and where their product goes.
/// Pitches are the bytes from row to row.
pub struct Patch {
    pub lhs: *const u8,
    pub lhs_pitch: isize,
    /// A row that a later patch will read, to bring into cache.
    pub ahead: *const u8,
    pub panel: *const u8,
    pub depth: usize,
    pub sums: *mut u8,
    pub sums_pitch: usize,
    pub rows: usize,
    /// The words in a row of the sums, which may be fewer than the panel has.
    pub columns: usize,
    /// The sums are overwritten, and not added to.
    pub is_first: bool,
    /// Nothing is stored if any sum may be NaN.
    pub refuses_nan: bool,
}

/// Multiplies a patch, and returns whether it stored the sums. It is kept apart, so that a
/// browser's compiler gives the loop all its registers.
///
/// # Safety
/// The operands must be readable, and nothing else may be using the sums.
#[inline(never)]
pub unsafe fn multiply<W: Word>(level: SimdLevel, patch: &Patch) -> bool {
    level.run(Multiply::<W>(patch, PhantomData))
}

/// Adds to each sum only the `terms` of its row and column, one at a time.
///
/// # Safety
/// As for [`multiply`]. A row of the panel has `width` bytes, and terms are within the depth.
pub unsafe fn multiply_only<W: Word>(
    patch: &Patch,
    width: usize,
    terms: &dyn Fn(usize, usize) -> Range<usize>,
) {
    for (row, column) in (0..patch.rows).flat_map(|i| (0..patch.columns).map(move |j| (i, j))) {
        // SAFETY: the caller vouches for the patch and the terms.
        unsafe {
            let left = patch.lhs.offset(row as isize * patch.lhs_pitch).cast::<W>();
            let right = patch.panel.cast::<W>().add(column);
            let term = |at: usize| (*left.add(at)).times(*right.byte_add(at * width));
            let total = patch.sums.add(row * patch.sums_pitch).cast::<W>().add(column);
            *total = (*total).plus(terms(row, column).map(term).fold(W::ZERO, W::plus));
        }
    }
}

/// Made only by [`multiply`], whose caller vouches for the patch.
struct Multiply<'a, W>(&'a Patch, PhantomData<W>);

impl<W: Word> Vectorised for Multiply<'_, W> {
    type Output = bool;

    #[inline(always)]
    fn run<S: Isa>(self, simd: S) -> bool {
        let patch = self.0;
        // SAFETY: the caller vouches for the operands.
        let sums = unsafe { products::<W, S>(simd, patch) };
        if patch.refuses_nan && may_have_nan::<W, S>(simd, &sums) {
            return false;
        }
        if patch.rows == ROWS && patch.columns * size_of::<W>() == panel_width::<S>() {
            for (row, sums) in sums.into_iter().enumerate() {
                for (at, mut sum) in sums.into_iter().enumerate() {
                    // SAFETY: the caller vouches for the sums, and the patch is whole.
                    unsafe {
                        let total = patch.sums.add(row * patch.sums_pitch).cast::<Lanes<W, S>>();
                        if !patch.is_first {
                            sum = W::add_vectors(simd, total.add(at).read_unaligned(), sum);
                        }
                        total.add(at).write_unaligned(sum);
                    }
                }
            }
            return true;
        }
        // Only this copy is indexed at run time, so the sums stay in registers.
        let copy = std::hint::black_box(sums);
        for (row, sums) in copy.iter().enumerate().take(patch.rows) {
            let totals = patch.sums.wrapping_add(row * patch.sums_pitch).cast::<W>();
            let sums = &bytemuck::cast_slice::<_, W>(sums)[..patch.columns];
            for (at, &sum) in sums.iter().enumerate() {
                // SAFETY: the caller vouches for these rows and columns.
                unsafe {
                    *totals.add(at) = if patch.is_first { sum } else { sum.plus(*totals.add(at)) };
                }
            }
        }
        true
    }
}

/// Rows past the last repeat it.
#[inline(always)]
unsafe fn products<W: Word, S: Isa>(simd: S, patch: &Patch) -> [Line<W, S>; ROWS] {
    let rows: [*const W; ROWS] = from_fn(|row| {
        prefetch(patch.sums.wrapping_add(row * patch.sums_pitch), panel_width::<S>());
        patch.lhs.wrapping_offset(row.min(patch.rows - 1) as isize * patch.lhs_pitch).cast()
    });
    let mut sums = [Line::<W, S>::zeroed(); ROWS];
    let mut depth = 0;
    // SAFETY: the caller vouches for the panel and the rows, to the patch's depth.
    unsafe {
        while depth + W::UNROLLED <= patch.depth {
            prefetch(patch.ahead.cast::<W>().wrapping_add(depth), 1);
            for step in 0..W::UNROLLED {
                add_terms::<W, S>(simd, &rows, patch.panel, depth + step, &mut sums);
            }
            depth += W::UNROLLED;
        }
        for depth in depth..patch.depth {
            add_terms::<W, S>(simd, &rows, patch.panel, depth, &mut sums);
        }
    }
    sums
}

#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "constant indices keep the sums in registers")]
unsafe fn add_terms<W: Word, S: Isa>(
    simd: S,
    rows: &[*const W; ROWS],
    panel: *const u8,
    depth: usize,
    sums: &mut [Line<W, S>; ROWS],
) {
    // SAFETY: the caller vouches for the panel and the rows at this depth.
    unsafe {
        let line = panel.cast::<Line<W, S>>().add(depth).read_unaligned();
        for row in 0..ROWS {
            let scale = rows[row].add(depth).read_unaligned();
            for at in 0..VECTORS {
                sums[row][at] = W::add_scaled(simd, scale, [line[at], sums[row][at]]);
            }
        }
    }
}

/// Opposite infinities count too.
#[inline(always)]
fn may_have_nan<W: Word, S: Isa>(simd: S, sums: &[Line<W, S>; ROWS]) -> bool {
    let mut total = Lanes::<W, S>::zeroed();
    for &sum in sums.as_flattened() {
        total = W::add_vectors(simd, total, sum);
    }
    let mut found = false;
    for lane in bytemuck::cast_slice::<_, W>(&[total]) {
        found |= lane.is_unordered();
    }
    found
}
