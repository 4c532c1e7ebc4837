//! Gradients, against central differences in `f64` and against results worked out by hand.

mod elementwise;
mod gaussian_process;
#[cfg(feature = "linalg")]
mod linalg;
mod random;
mod structured;
mod transforms;

use warpweft::{DType, Tensor, grad};

use crate::support::Target;

type Function = fn(&Tensor) -> Tensor;

/// Pairs each function with its own text.
macro_rules! functions {
    ($x:ident: $($body:expr;)*) => {
        [$((stringify!($body), (|$x: &Tensor| $body) as super::Function)),*]
    };
}
use functions;

fn values(x: &Tensor) -> Vec<f64> {
    x.astype(DType::F64).to_vec().unwrap()
}

/// Distinct values between −1 and 1, which `f32` holds exactly.
fn sample(shape: &[usize], seed: u64) -> Tensor {
    let mut random = fastrand::Rng::with_seed(seed);
    let count = shape.iter().product();
    Tensor::from_vec((0..count).map(|_| random.f32() * 2.0 - 1.0).collect(), shape)
}

/// One number that depends on each element of `y` differently.
fn weigh(y: &Tensor) -> Tensor {
    let (shape, is_complex) = (y.shape().unwrap(), y.dtype().unwrap().is_complex());
    let part = |part: Tensor, seed| (part * sample(&shape, seed)).sum(..);
    if is_complex { part(y.real(), 1) + part(y.imag(), 2) } else { part(y.clone(), 1) }
}

fn gradient(function: &dyn Fn(&Tensor) -> Tensor, x: &Tensor) -> Tensor {
    grad(|x: Tensor| weigh(&function(&x)))(x.clone())
}

/// The slope of the weighted `function` along each element of `x`, in `f64` on the CPU.
fn differences(function: &dyn Fn(&Tensor) -> Tensor, x: &Tensor) -> Vec<f64> {
    const STEP: f64 = 1e-6;
    let (shape, point) = (x.shape().unwrap(), x.to_vec::<f32>().unwrap());
    let moved = |at: usize, step: f64| {
        let mut point = Vec::from_iter(point.iter().map(|&value| f64::from(value)));
        point[at] += step;
        values(&weigh(&function(&Tensor::from_vec(point, &shape))))[0]
    };
    let slope = |at| (moved(at, STEP) - moved(at, -STEP)) / (2.0 * STEP);
    warpweft::with_device(&Target::cpu_device(), || (0..point.len()).map(slope).collect())
}

/// The error is measured against the largest of `expected`, or 1.
#[track_caller]
fn assert_near(name: &str, got: &[f64], expected: &[f64], tolerance: f64) {
    let scale = expected.iter().fold(1.0, |largest, value| value.abs().max(largest));
    let is_near = |(got, expected): (&f64, &f64)| (got - expected).abs() <= tolerance * scale;
    let agree = got.len() == expected.len() && got.iter().zip(expected).all(is_near);
    assert!(agree, "{name}:\n  got {got:?}\n  expected {expected:?}");
}

/// Checks the first and second derivatives in `f64`, at an `f32` point.
fn check_in_f64(name: &str, function: &dyn Fn(&Tensor) -> Tensor, x: &Tensor) {
    let wide = x.astype(DType::F64);
    assert_near(name, &values(&gradient(function, &wide)), &differences(function, x), 1e-6);
    // Squared, so that the cotangents depend on `x` even where the function is linear.
    let squared = |x: &Tensor| gradient(&|x: &Tensor| function(x).square(), x);
    let name = format!("twice, {name}");
    assert_near(&name, &values(&gradient(&squared, &wide)), &differences(&squared, x), 1e-6);
}

/// Checks the `f32` gradient on the current device.
fn check_in_f32(name: &str, function: &dyn Fn(&Tensor) -> Tensor, x: &Tensor) {
    let got = gradient(function, x).to_vec::<f32>().unwrap();
    let got = Vec::from_iter(got.into_iter().map(f64::from));
    assert_near(name, &got, &differences(function, x), 1e-4);
}
