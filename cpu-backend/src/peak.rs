//! Loops of nothing but multiply-adds, and of nothing but loads and stores, by which
//! `warpweft bench` finds the processor's peak rates.

use std::hint::black_box;

use crate::simd::{Isa, Real, SimdLevel, Vectorised};

/// Independent sums. Twelve hide the latency of two units, and leave AVX2 room for the factors.
/// Processors with 32 registers may have four units.
const SUMS: usize = if cfg!(target_arch = "aarch64") { 24 } else { 12 };

/// Takes `rounds` steps in the widest `f32` vectors, and returns the number of multiply-adds.
pub fn multiply_adds(rounds: usize) -> usize {
    struct Rounds(usize);

    impl Vectorised for Rounds {
        type Output = usize;

        #[inline(always)]
        fn run<S: Isa>(self, simd: S) -> usize {
            let half = black_box(f32::splat(simd, 0.5));
            let mut sums = black_box([half; SUMS]);
            for _ in 0..self.0 {
                for sum in &mut sums {
                    *sum = f32::product_plus(simd, [*sum, half, half]);
                }
            }
            black_box(sums);
            self.0 * SUMS * f32::width::<S>()
        }
    }

    SimdLevel::widest().run(Rounds(rounds))
}

/// Copies through the widest vectors.
pub fn copy(to: &mut [u32], from: &[u32]) {
    // Or else the compiler would call `memcpy`.
    let zero = black_box(0);
    SimdLevel::widest().vectorize(
        #[inline(always)]
        move || {
            for (to, from) in to.iter_mut().zip(from) {
                *to = from ^ zero;
            }
        },
    );
}
