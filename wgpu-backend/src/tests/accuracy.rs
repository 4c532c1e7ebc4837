//! Sweeps of the `f32` functions against `f64`. Run with `--nocapture` to see the worst errors.

use warpweft_core::DType::F32;
use warpweft_core::{BinaryOp, UnaryOp};

use super::numbers::*;
use super::sketch::Sketch;

/// The error in units of the last place of an `f32`. Zeros and infinities must be exact.
fn ulps(got: f64, exact: f64) -> f64 {
    let rounded = f64::from(exact as f32);
    let is_flushed =
        got == 0.0 && exact != 0.0 && exact.abs() < 1.000001 * f64::from(f32::MIN_POSITIVE);
    if got.to_bits() == exact.to_bits() || got.is_nan() && exact.is_nan() || is_flushed {
        return 0.0;
    }
    if exact == 0.0 || !rounded.is_finite() || !got.is_finite() {
        return if got.to_bits() == rounded.to_bits() { 0.0 } else { f64::INFINITY };
    }
    (got - exact).abs() / 2f64.powf(exact.abs().log2().floor().max(-126.0) - 23.0)
}

/// The bits of `values` as `f32`s, with any subnormal made 0 as a GPU might make it.
fn normal(values: impl Iterator<Item = f64>) -> Vec<u64> {
    values.map(|x| from_float(F32, if (x as f32).is_subnormal() { 0.0 } else { x })).collect()
}

fn anywhere(seed: u64) -> impl Iterator<Item = f64> {
    random(seed).map(|bits| float(F32, bits >> 32))
}

/// Returns a complaint if the worst error is over `bound`.
fn measure(
    name: &str,
    sketch: &Sketch,
    bound: f64,
    exact: impl Fn(usize) -> (Vec<f64>, f64),
) -> Option<String> {
    let mut worst = (0.0, String::new());
    for outputs in sketch.run() {
        for (at, &bits) in outputs[0].iter().enumerate() {
            let (got, (arguments, exact)) = (float(F32, bits), exact(at));
            let error = ulps(got, exact);
            if error > worst.0 {
                worst = (error, format!("{name}{arguments:?} is {got:?} for {exact:?}"));
            }
        }
    }
    let report = format!("{name}: {:.2} ULP, where {}", worst.0, worst.1);
    println!("{report}");
    (worst.0 > bound).then_some(report)
}

#[test]
fn functions_of_one_value_are_within_a_few_ulp() {
    use UnaryOp::*;
    type Function = fn(f64) -> f64;
    let cases: [(UnaryOp, Function, f64); 12] = [
        (Sqrt, f64::sqrt, 3.0),
        (Exp, f64::exp, 2.0),
        (Expm1, f64::exp_m1, 3.0),
        (Log, f64::ln, 2.0),
        (Log1p, f64::ln_1p, 3.0),
        (Log2, f64::log2, 3.0),
        (Log10, f64::log10, 3.0),
        (Sin, f64::sin, 3.0),
        (Cos, f64::cos, 3.0),
        (Atan, f64::atan, 4.0),
        (Tanh, f64::tanh, 5.0),
        (Erf, libm::erf, 3.0),
    ];
    let ranges = [(-1.0, 1.0), (0.99, 1.01), (-5.0, 5.0), (-110.0, 110.0), (-600.0, 600.0)];
    let mut values = awkward(F32);
    values.extend(normal(anywhere(5).take(100_000)));
    values.extend(
        ranges.into_iter().flat_map(|(low, high)| normal(uniform(6, low, high).take(30_000))),
    );
    values.extend(normal((0..20_000).map(|k| f64::from(k) * std::f64::consts::FRAC_PI_2)));

    let complaints = cases.into_iter().filter_map(|(op, function, bound)| {
        let mut sketch = Sketch::new(&[values.len() as u64], &[]);
        let x = sketch.load(F32, &values, 0, &[1]);
        let value = sketch.unary(op, x);
        sketch.store(value);
        let exact = |at: usize| (vec![float(F32, values[at])], function(float(F32, values[at])));
        measure(&format!("{op:?}"), &sketch, bound, exact)
    });
    assert_eq!(complaints.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn division_and_powers_are_within_a_few_ulp() {
    let (mut a, mut b) = pairs(&awkward(F32));
    a.extend(normal(anywhere(7).take(50_000).chain(uniform(8, -20.0, 20.0).take(50_000))));
    b.extend(normal(
        anywhere(9).take(50_000).chain(uniform(10, -20.0, 20.0).take(50_000).map(f64::round)),
    ));
    // Powers whose results span the whole range, where an error in the logarithm grows most.
    let bases = normal(uniform(11, 0.5, 2.0).take(100_000).chain(anywhere(12).take(50_000)));
    let powers =
        bases.iter().zip(uniform(13, -126.0, 127.0)).map(|(&x, e)| e / float(F32, x).abs().log2());
    b.extend(normal(powers));
    a.extend(bases);

    type Function = fn(f64, f64) -> f64;
    let cases: [(BinaryOp, Function, f64); 2] =
        [(BinaryOp::Div, |a, b| a / b, 2.5), (BinaryOp::Pow, libm::pow, 8.0)];
    let complaints = cases.into_iter().filter_map(|(op, function, bound)| {
        let mut sketch = Sketch::new(&[a.len() as u64], &[]);
        let (x, y) = (sketch.load(F32, &a, 0, &[1]), sketch.load(F32, &b, 0, &[1]));
        let value = sketch.binary(op, x, y);
        sketch.store(value);
        measure(&format!("{op:?}"), &sketch, bound, |at| {
            let (a, b) = (float(F32, a[at]), float(F32, b[at]));
            (vec![a, b], function(a, b))
        })
    });
    assert_eq!(complaints.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn log2_of_a_power_of_two_is_exact() {
    let powers: Vec<u64> = (-149..128).map(|e| from_float(F32, 2f64.powi(e))).collect();
    let mut sketch = Sketch::new(&[powers.len() as u64], &[]);
    let x = sketch.load(F32, &powers, 0, &[1]);
    let value = sketch.unary(UnaryOp::Log2, x);
    sketch.store(value);
    sketch.expect("log2", &[(-149..128).map(|e| from_integer(F32, e)).collect()]);
}
