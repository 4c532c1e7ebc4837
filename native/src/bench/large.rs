//! Workloads that measure a large GPU against its memory's and its libraries' limits. They run
//! only when they are named.

use warpweft::{DType, Tensor, bf16, f16};

use super::workloads::{Instance, Workload, input, side_for};

pub const LARGE: [Workload; 6] = [
    ("axpy", axpy),
    ("sum", |scale| sums([1, scale << 22], 1)),
    ("row-sum", |scale| sums([4096 * scale, 1024], 1)),
    ("column-sum", |scale| sums([256 * scale, 16384], 0)),
    ("gemm-f16", |scale| half_gemm(scale, DType::F16, |x| f16::from_f64(x).into(), 11)),
    ("gemm-bf16", |scale| half_gemm(scale, DType::BF16, |x| bf16::from_f64(x).into(), 8)),
];

fn axpy(scale: usize) -> Instance {
    let [(x, xs), (y, ys)] = [1, 2].map(|seed| input(seed, [scale << 22], 0.0..1.0));
    Instance {
        call: Box::new(move || Ok(vec![2.5 * &x + &y])),
        expected: Box::new(move |_, i| 2.5 * xs[i] + ys[i]),
        atol: 0.0,
    }
}

fn sums(shape: [usize; 2], axis: usize) -> Instance {
    let (x, values) = input(1, shape, 0.0..1.0);
    let mut totals = vec![0.0; shape[1 - axis]];
    for (row, values) in values.chunks(shape[1]).enumerate() {
        match axis {
            0 => totals.iter_mut().zip(values).for_each(|(total, value)| *total += value),
            _ => totals[row] = values.iter().sum(),
        }
    }
    Instance {
        call: Box::new(move || Ok(vec![x.sum(axis as isize)])),
        expected: Box::new(move |_, i| totals[i]),
        atol: 0.0,
    }
}

/// `round` gives the nearest value of `dtype`, which has this many significant `bits`.
fn half_gemm(scale: usize, dtype: DType, round: fn(f64) -> f64, bits: i32) -> Instance {
    let side = side_for(2048, scale, 3);
    let [(a, lhs), (b, rhs)] = [1, 2].map(|seed| {
        let values = Vec::from_iter(input(seed, [side, side], -1.0..1.0).1.into_iter().map(round));
        let singles = values.iter().map(|&value| value as f32).collect();
        (Tensor::from_vec(singles, [side, side]).astype(dtype).eval(), values)
    });
    Instance {
        call: Box::new(move || Ok(vec![a.clone()?.matmul(b.clone()?)])),
        expected: Box::new(move |_, i| {
            (0..side).map(|k| lhs[i / side * side + k] * rhs[k * side + i % side]).sum()
        }),
        // The last rounding of a sum that is six standard deviations from 0.
        atol: 2.0 * (side as f64).sqrt() / 2f64.powi(bits),
    }
}
