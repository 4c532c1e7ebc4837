//! A huge value between two steps is made a slab of rows at a time.

use warpweft::nn::{AttentionOptions, scaled_dot_product_attention_with};
use warpweft::{Device, Result, Tensor, current_device, explain, with_device};

use crate::support::{Target, fresh_device, is_large_run};

/// A tensor of random values, and those values.
fn random(seed: u64, shape: &[usize]) -> (Tensor, Vec<f64>) {
    let mut generator = fastrand::Rng::with_seed(seed);
    let values = Vec::from_iter((0..shape.iter().product()).map(|_| generator.f32() * 2.0 - 1.0));
    (Tensor::from_slice(&values, shape), values.into_iter().map(f64::from).collect())
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Checks causal attention against `f64`, and returns the bytes that it allocated.
fn check_attention(heads: usize, length: usize) -> Result<u64> {
    const FEATURES: usize = 4;
    let [(q, queries), (k, keys), (v, values)] =
        [1, 2, 3].map(|seed| random(seed, &[heads, length, FEATURES]));
    let causal = AttentionOptions::new().is_causal(true);
    let found = scaled_dot_product_attention_with(q, k, v, causal).to_vec::<f32>()?;
    let row_of = |all: &[f64], row: usize| all[row * FEATURES..][..FEATURES].to_vec();
    for row in (0..heads * length).rev().step_by(37) {
        let seen = row / length * length..=row;
        let weight = |key| (dot(&row_of(&queries, row), &row_of(&keys, key)) / 2.0).exp();
        let weights = Vec::from_iter(seen.clone().map(weight));
        for feature in 0..FEATURES {
            let column = Vec::from_iter(seen.clone().map(|key| values[key * FEATURES + feature]));
            let expected = dot(&weights, &column) / weights.iter().sum::<f64>();
            let error = (f64::from(found[row * FEATURES + feature]) - expected).abs();
            assert!(error < 1e-5, "row {row} of {heads} x {length} is off by {error}");
        }
    }
    Ok(current_device()?.counters().bytes_created)
}

#[test]
fn attention_on_the_cpu_holds_a_few_rows_of_its_scores() {
    // Slabs within one head, within each of several, and of several heads.
    for (heads, length) in [(1, 3001), (3, 1500), (41, 400)] {
        Target::Cpu.run(|| {
            let bytes = with_device(&fresh_device(), || check_attention(heads, length)).unwrap();
            assert!(bytes < 10 << 20, "{heads} x {length} took {bytes} bytes");
        });
    }
}

#[test]
fn scores_over_the_binding_limit_stay_on_the_gpu() {
    Target::WgpuBaseline.run(|| {
        let x = random(1, &[12, 4096, 64]).0;
        let plan = scaled_dot_product_attention_with(&x, &x + 1, &x, AttentionOptions::new());
        assert_eq!(plan.explain()?.fallbacks().count(), 0);
        if is_large_run() {
            let bytes = with_device(&fresh_device(), || check_attention(3, 3500))?;
            assert!(bytes < 3 * 3500 * 3500 * 4, "it took {bytes} bytes");
        }
        Ok(())
    });
}

#[test]
fn a_product_that_is_only_searched_is_never_whole() {
    Target::Cpu.run(|| {
        let [(a, points), (b, centres)] = [random(1, &[20_011, 8]), random(2, &[300, 8])];
        let device = fresh_device();
        let nearest = with_device(&device, || a.matmul(b.transpose()).argmax(1).to_vec::<i32>())?;
        assert!(device.counters().bytes_created < 5 << 20);
        for (point, found) in points.chunks(8).zip(nearest).step_by(7) {
            let scores = Vec::from_iter(centres.chunks(8).map(|centre| dot(point, centre)));
            assert!(scores.iter().all(|score| *score < scores[found as usize] + 1e-5));
        }
        Ok(())
    });
}

#[test]
fn a_value_that_is_needed_whole_or_is_not_huge_is_not_cut() {
    let (tall, wide) = (random(1, &[2000, 8]).0, random(2, &[8, 2000]).0);
    let steps = |outputs: &[Tensor]| {
        with_device(&Device::cpu(), || explain(outputs)).unwrap().steps().len()
    };
    let scores = tall.matmul(&wide);
    assert_eq!(steps(&[scores.max(1)]), 8);
    assert_eq!(steps(&[scores.max(0)]), 2, "each column crosses all the slabs");
    assert_eq!(steps(&[scores.max(1), scores.clone()]), 2, "it is a result");
    assert_eq!(steps(&[wide.matmul(scores.exp())]), 2, "it is a right operand");
    let square = Tensor::from_vec(vec![1.0f32; 2000 * 2000], [2000, 2000]);
    assert_eq!(steps(&[square.matmul(&square).max(1)]), 2, "it is no larger than the inputs");
}
