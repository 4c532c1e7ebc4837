//! Sums each lane of some lines, from the first line to the last.

use std::ops::Range;

use super::Slot;
use crate::simd::{Isa, Number, Real};

/// Lines of an input, each times the same line of a factor if there is one.
pub struct Terms {
    pub input: Slot,
    /// May be a splat.
    pub factor: Option<Slot>,
    pub lines: Range<usize>,
}

impl Terms {
    /// A line at a time.
    ///
    /// # Safety
    /// The slots must be valid for these lines, and for as many lanes as `sums` has.
    #[inline(always)]
    pub unsafe fn sum<S: Isa, T: Number>(&self, sums: &mut [T]) {
        sums.fill(T::ZERO);
        let lanes = sums.len();
        for line in self.lines.clone() {
            // SAFETY: the caller vouches for the slots.
            unsafe {
                let terms = sums.iter_mut().zip(self.input.read::<T>(line, lanes));
                match self.factor {
                    None => terms.for_each(|(sum, &x)| *sum = sum.plus(x)),
                    Some(splat) if splat.lane_stride == 0 => {
                        let y = *splat.line::<T>(line);
                        for (sum, &x) in terms {
                            *sum = x.times_plus::<S>(y, *sum);
                        }
                    }
                    Some(factors) => {
                        for ((sum, &x), &y) in terms.zip(factors.read(line, lanes)) {
                            *sum = x.times_plus::<S>(y, *sum);
                        }
                    }
                }
            }
        }
    }

    /// The same bits, with the sums in SIMD registers.
    ///
    /// # Safety
    /// As for [`Self::sum`].
    #[inline(always)]
    pub unsafe fn sum_floats<S: Isa, T: Real>(&self, simd: S, sums: &mut [T]) {
        // SAFETY: the caller vouches for the slots, and a strip fits in a line.
        unsafe {
            match sums.len() / T::width::<S>() {
                8.. => self.strips::<S, T, 8>(simd, sums),
                2.. => self.strips::<S, T, 2>(simd, sums),
                _ => self.sum::<S, T>(sums),
            }
        }
    }

    /// Takes `N` vectors at a time. The last strip overlaps the one before it.
    #[inline(always)]
    unsafe fn strips<S: Isa, T: Real, const N: usize>(&self, simd: S, sums: &mut [T]) {
        let strip_lanes = N * T::width::<S>();
        for next in (0..sums.len()).step_by(strip_lanes) {
            let lane = next.min(sums.len() - strip_lanes);
            let mut running = [T::splat(simd, T::ZERO); N];
            macro_rules! add_lines {
                (|$line:ident, $i:ident, $x:ident, $sum:ident| $new:expr) => {
                    for $line in self.lines.clone() {
                        for ($i, value) in running.iter_mut().enumerate() {
                            let ($x, $sum) = (vector::<S, T>(self.input, $line, lane, $i), *value);
                            *value = $new;
                        }
                    }
                };
            }
            // SAFETY: the caller vouches for the slots, and the strip ends within the line.
            unsafe {
                match self.factor {
                    None => add_lines!(|line, i, x, sum| T::sum(simd, sum, x)),
                    Some(splat) if splat.lane_stride == 0 => add_lines!(|line, i, x, sum| {
                        T::product_plus(simd, [x, T::splat(simd, *splat.line(line)), sum])
                    }),
                    Some(factors) => add_lines!(|line, i, x, sum| {
                        T::product_plus(simd, [x, vector::<S, T>(factors, line, lane, i), sum])
                    }),
                }
                sums.as_mut_ptr().add(lane).cast::<[T::Vector<S>; N]>().write_unaligned(running);
            }
        }
    }
}

/// Vector `i` from this lane on.
#[inline(always)]
unsafe fn vector<S: Isa, T: Real>(slot: Slot, line: usize, lane: usize, i: usize) -> T::Vector<S> {
    // SAFETY: the caller keeps the vector within the line.
    unsafe { slot.line::<T>(line).add(lane).cast::<T::Vector<S>>().add(i).read_unaligned() }
}
