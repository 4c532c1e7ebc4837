//! Repeatable random inputs for the demo.

use std::ops::Range;

/// `count` values spread evenly over `range`, the same for the same `seed`.
pub fn uniform(seed: u64, count: usize, range: Range<f32>) -> Vec<f32> {
    let mut generator = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| range.start + generator.f32() * (range.end - range.start)).collect()
}
