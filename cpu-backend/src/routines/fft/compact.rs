//! A planner for wasm that names only a few of rustfft's algorithms.
//!
//! rustfft's own planner links an unrolled transform for each of 20 lengths, which is a seventh of
//! the browser's download.

use std::sync::Arc;

use rustfft::algorithm::butterflies::{
    Butterfly2, Butterfly3, Butterfly4, Butterfly5, Butterfly6, Butterfly7, Butterfly8, Butterfly16,
};
use rustfft::algorithm::{BluesteinsAlgorithm, Dft, MixedRadix, Radix4};
use rustfft::{Fft, FftDirection, FftNum};

use super::plan::padded;

/// The lengths that are split off a longer one. What remains takes Bluestein's algorithm.
const FACTORS: [usize; 7] = [7, 6, 5, 3, 2, 11, 13];

pub fn plan<T: FftNum>(length: usize, direction: FftDirection) -> Arc<dyn Fft<T>> {
    let inner = |length| plan(length, direction);
    match length {
        2 => Arc::new(Butterfly2::new(direction)),
        3 => Arc::new(Butterfly3::new(direction)),
        4 => Arc::new(Butterfly4::new(direction)),
        5 => Arc::new(Butterfly5::new(direction)),
        6 => Arc::new(Butterfly6::new(direction)),
        7 => Arc::new(Butterfly7::new(direction)),
        8 => Arc::new(Butterfly8::new(direction)),
        16 => Arc::new(Butterfly16::new(direction)),
        0 | 1 | 11 | 13 => Arc::new(Dft::new(length, direction)),
        _ if length.is_multiple_of(4) => {
            // A power of two ends in 8 or 16 points, and any other length in all that has no 4 in it.
            let layers = (length.trailing_zeros() - 3 * u32::from(length.is_power_of_two())) / 2;
            Arc::new(Radix4::new_with_base(layers, inner(length >> (2 * layers))))
        }
        _ => match FACTORS.into_iter().find(|&factor| length.is_multiple_of(factor)) {
            Some(factor) => Arc::new(MixedRadix::new(inner(factor), inner(length / factor))),
            None => Arc::new(BluesteinsAlgorithm::new(length, inner(padded(2 * length - 1)))),
        },
    }
}

#[cfg(test)]
mod tests {
    use rustfft::FftPlanner;
    use rustfft::num_complex::Complex;

    use super::*;

    #[test]
    fn agrees_with_the_full_planner() {
        let mut planner = FftPlanner::<f64>::new();
        for length in (1..300).chain([1000, 1009, 2048, 4096, 4 * 17 * 19, 3 * 5 * 7 * 11 * 13]) {
            let value = |at: usize| Complex::new((at * at % 17) as f64, (at % 5) as f64);
            let lines = Vec::from_iter((0..2 * length).map(value));
            for direction in [FftDirection::Forward, FftDirection::Inverse] {
                let (mut got, mut expected) = (lines.clone(), lines.clone());
                planner.plan_fft(length, direction).process(&mut expected);
                let fft = plan(length, direction);
                let mut scratch = vec![Complex::ZERO; fft.get_immutable_scratch_len()];
                fft.process_immutable_with_scratch(&lines, &mut got, &mut scratch);
                let agree = got.iter().zip(&expected).all(|(a, b)| (a - b).norm() < 1e-8);
                assert!(agree, "{length} points, {direction}");
            }
        }
    }
}
