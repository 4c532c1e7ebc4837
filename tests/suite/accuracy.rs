//! Sweeps of each float function over the whole range of `f32`, against `libm` in `f64`.
//! The bounds are the reference's. `--nocapture` prints the worst error of each.

use fastrand::Rng;
use warpweft::{DType::F32, Tensor};

use crate::reference::{
    Binary, Hardware, Unary, binary_function, round, smallest_normal, ulp, unary_function,
};
use crate::support::{Target, check_all};

/// Values of every magnitude, and more where functions change formula or cancel.
fn sweep(seed: u64, hardware: Hardware) -> Vec<f32> {
    let mut rng = Rng::with_seed(seed);
    let mut values: Vec<f32> = (0..60_000).map(|_| f32::from_bits(rng.u32(..))).collect();
    for reach in [0.1, 1.0, 4.0, 25.0, 110.0, 1e4] {
        values.extend((0..15_000).map(|_| (rng.f32() * 2.0 - 1.0) * reach));
    }
    let near_one = |steps: i32| f32::from_bits(1f32.to_bits().wrapping_add_signed(steps));
    values.extend((-2000..2000).flat_map(|steps| [near_one(steps), -near_one(steps * 37)]));
    values.extend((0..5000).map(|k| (f64::from(k) * std::f64::consts::FRAC_PI_2) as f32));
    // What a GPU makes of a subnormal is left to the table of awkward values.
    values
        .iter()
        .map(|&x| if hardware == Hardware::Gpu && x.is_subnormal() { 0.0 } else { x })
        .collect()
}

/// The error in ULP of `scale`. `may_flush` forgives any tiny result in place of a subnormal.
fn error(got: f32, exact: f64, scale: f64, may_flush: bool) -> f64 {
    let (got, normal) = (f64::from(got), smallest_normal(F32));
    if got == round(F32, exact) || (may_flush && exact.abs() < normal && got == 0.0) {
        return 0.0;
    } else if got.is_nan() || exact.is_nan() {
        return if got.is_nan() == exact.is_nan() { 0.0 } else { f64::INFINITY };
    }
    // Infinity counts as the next value after the greatest.
    let capped = |x: f64| x.clamp(-4.0 / normal, 4.0 / normal);
    (capped(got) - capped(exact)).abs() / ulp(F32, scale.abs().min(f32::MAX.into()))
}

fn assert_within<At: std::fmt::Debug>(
    name: String,
    bound: f64,
    errors: impl Iterator<Item = (f64, At)>,
) {
    let (worst, at) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).expect("the sweep has values");
    let report = format!("{name} on {:?}: {worst:.2} ULP at {at:?}", Target::current());
    println!("{report}");
    assert!(worst <= bound, "{report}, over the bound of {bound}");
}

on_every_device!(
    fn functions_of_one_value() {
        let hardware = Target::current().hardware();
        let inputs = sweep(1, hardware);
        let x = Tensor::from(&inputs[..]);
        let functions =
            Unary::ALL.iter().filter_map(|&op| Some((op, unary_function(op, hardware)?)));
        check_all(functions, |(op, (function, bound))| {
            let may_flush = hardware == Hardware::Gpu || op == Unary::sigmoid;
            let results = op.method()(&x).to_vec::<f32>().unwrap();
            let errors = results.iter().zip(&inputs).map(|(&got, &x)| {
                let exact = function(x.into());
                (error(got, exact, exact, may_flush), x)
            });
            assert_within(format!("{op:?}"), bound, errors);
        });
    }
);

on_every_device!(
    fn functions_of_two_values() {
        let hardware = Target::current().hardware();
        // Pairs of like magnitudes, and then pairs of any.
        let (first, mut second) = (sweep(2, hardware).repeat(2), sweep(3, hardware).repeat(2));
        Rng::with_seed(4).shuffle(&mut second[first.len() / 2..]);
        let (a, b) = (Tensor::from(&first[..]), Tensor::from(&second[..]));
        let functions =
            Binary::ALL.iter().filter_map(|&op| Some((op, binary_function(op, hardware)?)));
        check_all(functions, |(op, (function, bound))| {
            let results = op.method()(&a, (&b).into()).to_vec::<f32>().unwrap();
            let errors = results.iter().zip(first.iter().zip(&second)).map(|(&got, (&a, &b))| {
                let exact = function(a.into(), b.into());
                // Where `logaddexp` cancels to near 0, its error is that of the larger operand.
                let cancelled =
                    if op == Binary::logaddexp { a.max(b).clamp(-1.0, 0.0) } else { 0.0 };
                let scale = exact.abs().max((-cancelled).into());
                (error(got, exact, scale, hardware == Hardware::Gpu), (a, b))
            });
            assert_within(format!("{op:?}"), bound, errors);
        });
    }
);
