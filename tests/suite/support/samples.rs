//! The values of each type that arithmetic is most likely to get wrong.

use warpweft::DType;

use crate::reference::{Value, is_float, limits, round, smallest_normal, ulp};

/// Zeros, halves, the ends of the range, and the edges of other types' ranges.
pub fn awkward_values(dtype: DType) -> Vec<Value> {
    if !is_float(dtype) {
        let (least, greatest) = limits(dtype);
        let edges = [7, 8, 15, 16, 24, 31, 32, 53, 63].map(|bit| 1i128 << bit);
        let magnitudes = [0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 100].into_iter();
        let magnitudes = magnitudes.chain(edges.into_iter().flat_map(|n| [n - 1, n, n + 1]));
        let ends = [least, least + 1, greatest - 1, greatest, greatest / 3];
        let mut values: Vec<i128> = magnitudes.flat_map(|n| [n, -n]).chain(ends).collect();
        values.retain(|n| (least..=greatest).contains(n));
        values.sort_unstable();
        values.dedup();
        return values.into_iter().map(Value::Int).collect();
    }
    let (normal, epsilon) = (smallest_normal(dtype), ulp(dtype, 1.0));
    let largest = (2.0 - epsilon) * (2.0 / normal);
    let extremes = [normal * epsilon, normal * 0.75, normal, largest / 2.0, largest, f64::INFINITY];
    let near_one = [epsilon, 0.5 - epsilon / 4.0, 1.0 - epsilon / 2.0, 1.0 + epsilon];
    let whole =
        [1.0 / epsilon + 1.0, 127.0, 255.5, 32768.0, 2f64.powi(31), 2f64.powi(32), 2f64.powi(63)];
    let plain = [0.0, 1e-10, 0.1, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 7.0, 20.5, 89.0, 710.0, 1e20];
    let magnitudes = plain.into_iter().chain(extremes).chain(near_one).chain(whole);
    let values = magnitudes.flat_map(|x| [x, -x]).chain([f64::NAN]);
    values.map(|x| Value::exactly(round(dtype, x))).collect()
}
