//! The special and the complex functions across the range of `f32` and `f64`, against the values
//! that `tests/fixtures/sweeps.py` records. `--nocapture` prints the worst error of each.

use std::collections::HashMap;

use warpweft::{Complex, DType, Tensor, npz, with_device};

use crate::reference::{Hardware, smallest_normal, ulp};
use crate::support::{Case, Target, check_all};
use crate::{complex, special};

/// The bound on every function, in units in the last place.
const BOUND: f64 = 8.0;

fn values(tensor: &Tensor) -> Vec<Complex<f64>> {
    let tensor = tensor.eval().unwrap();
    with_device(&Target::cpu_device(), || tensor.astype(DType::Complex128).to_vec()).unwrap()
}

/// What the error is measured against: the larger finite part of the result, or for a negative
/// argument of a gamma function the term that its reflection subtracts.
fn scale(name: &str, x: f64, exact: Complex<f64>) -> f64 {
    let subtracted = match name {
        "lgamma" if x < 0.0 => 1.0 + libm::lgamma(1.0 - x),
        "digamma" if x < 0.0 => (3.0 - x).ln(),
        _ => 0.0,
    };
    let terms = [exact.re.abs(), exact.im.abs(), subtracted];
    terms.into_iter().filter(|term| term.is_finite()).fold(0.0, f64::max)
}

fn error(got: f64, exact: f64, scale: f64, dtype: DType) -> f64 {
    let rounded = if dtype == DType::F32 { f64::from(exact as f32) } else { exact };
    let may_flush = Target::current().hardware() == Hardware::Gpu;
    let error = (got - exact).abs();
    if got == rounded
        || (got.is_nan() && exact.is_nan())
        || (may_flush && error < smallest_normal(dtype))
    {
        return 0.0;
    }
    if error.is_nan() { f64::INFINITY } else { error / ulp(dtype, scale) }
}

fn check(dtype: DType, numpy_name: &str) {
    let committed = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/accuracy/sweeps.npz");
    let path = std::env::var("WARPWEFT_SWEEPS").unwrap_or(committed.into());
    let arrays: HashMap<String, Tensor> = npz::load(path).unwrap().into_iter().collect();
    let member = |name: &str, kind: &str| arrays.get(&format!("{name} {numpy_name} {kind}"));
    let cases = special::CASES.iter().chain(complex::FUNCTIONS);
    let swept = Vec::from_iter(cases.filter(|case| member(case.0, "y").is_some()));
    assert_eq!(swept.len(), 20);
    check_all(swept, |&(name, function): &Case| {
        let x = member(name, "x").or(member("complex", "x")).unwrap();
        let got = values(&function(std::slice::from_ref(x))[0]);
        let results = got.into_iter().zip(values(member(name, "y").unwrap()));
        let errors = results.zip(values(x)).map(|((got, exact), x)| {
            let of = |got, part| error(got, part, scale(name, x.re, exact), dtype);
            (of(got.re, exact.re).max(of(got.im, exact.im)), x)
        });
        let (worst, at) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let report =
            format!("{name} in {dtype} on {:?}: {worst:.2} ULP at {at:e}", Target::current());
        println!("{report}");
        assert!(worst <= BOUND, "{report}");
    });
}

on_every_device!(
    fn in_single_precision() {
        check(DType::F32, "float32");
    }
);

/// A GPU leaves these to the CPU.
#[test]
fn in_double_precision() {
    Target::Cpu.run(|| check(DType::F64, "float64"));
}
