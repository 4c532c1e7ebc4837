//! Workloads that measure a large GPU against its memory's and its libraries' limits.

use warpweft::{DType, bf16, f16};

use super::instance::{Call, Instance, Workload};
use super::variant::Variant;

pub const LARGE: [Workload; 6] = [
    ("axpy", axpy),
    ("sum", |variant| sums(variant, [1, variant.scaled(1 << 22, 1)], 1)),
    ("row-sum", |variant| sums(variant, [variant.scaled(4096, 1), variant.fixed(1024)], 1)),
    ("column-sum", |variant| sums(variant, [variant.scaled(256, 1), variant.fixed(16384)], 0)),
    ("gemm-f16", |variant| half_gemm(variant, DType::F16, |x| f16::from_f64(x).into(), 11)),
    ("gemm-bf16", |variant| half_gemm(variant, DType::BF16, |x| bf16::from_f64(x).into(), 8)),
];

fn axpy(variant: Variant) -> Instance {
    let length = variant.scaled(1 << 22, 1);
    let [(x, xs), (y, ys)] = [1, 2].map(|seed| variant.input(seed, &[length], 0.0..1.0));
    Instance {
        call: Call::lazy([x, y], |[x, y]| vec![2.5 * x + y]),
        expected: Box::new(move |_, i| 2.5 * xs[i] + ys[i]),
        atol: 0.0,
        operations: length,
    }
}

fn sums(variant: Variant, shape: [usize; 2], axis: usize) -> Instance {
    let (x, values) = variant.input(1, &shape, 0.0..1.0);
    let mut totals = vec![0.0; shape[1 - axis]];
    for (row, values) in values.chunks(shape[1]).enumerate() {
        match axis {
            0 => totals.iter_mut().zip(values).for_each(|(total, value)| *total += value),
            _ => totals[row] = values.iter().sum(),
        }
    }
    Instance {
        call: Call::lazy([x], move |[x]| vec![x.sum(axis as isize)]),
        expected: Box::new(move |_, i| totals[i]),
        atol: 0.0,
        operations: values.len(),
    }
}

/// `round` gives the nearest value of `dtype`, which has this many significant `bits`.
fn half_gemm(variant: Variant, dtype: DType, round: fn(f64) -> f64, bits: i32) -> Instance {
    let side = variant.scaled(2048, 3);
    let [(a, lhs), (b, rhs)] = [1, 2].map(|seed| {
        let values = variant.uniform(seed, side * side, -1.0..1.0);
        let values = Vec::from_iter(values.into_iter().map(round));
        (variant.floats(&values, &[side, side]).astype(dtype), values)
    });
    Instance {
        call: Call::lazy([a, b], |[a, b]| vec![a.matmul(b)]),
        expected: Box::new(move |_, i| {
            (0..side).map(|k| lhs[i / side * side + k] * rhs[k * side + i % side]).sum()
        }),
        // The last rounding of a sum that is six standard deviations from 0.
        atol: 2.0 * (side as f64).sqrt() / 2f64.powi(bits),
        operations: side.pow(3),
    }
}
