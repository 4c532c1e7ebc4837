//! Checks ops against the NumPy and SciPy results that `tests/fixtures/cases` writes.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use warpweft::{DType, Result, Tensor, npz, s};

use super::{Target, allowing_fallback, check_all};

/// A case's name in its archive, and the op on its inputs.
pub type Case = (&'static str, fn(&[Tensor]) -> Vec<Tensor>);

/// Runs every sample of `family` on the current device, with its inputs stored and again as
/// strided views. Only a sample with a 64-bit float may fall back.
#[track_caller]
pub fn check_cases(family: &str, cases: &[Case]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/expected");
    let arrays: HashMap<String, Tensor> =
        npz::load(folder.join(format!("{family}.npz"))).unwrap().into_iter().collect();
    let samples = BTreeSet::from_iter(arrays.keys().filter_map(|it| it.strip_suffix("/tolerance")));
    let case_of = |sample: &str| sample.rsplit_once('/').unwrap().0.to_owned();
    assert_eq!(
        BTreeSet::from_iter(cases.iter().map(|case| case.0.to_owned())),
        BTreeSet::from_iter(samples.iter().map(|sample| case_of(sample))),
        "the cases here, and those in the archive",
    );
    check_all(samples, |sample| {
        let list = |kind: &str| -> Vec<Tensor> {
            (0..).map_while(|at| arrays.get(&format!("{sample}/{kind}{at}")).cloned()).collect()
        };
        let (inputs, expected) = (list("in"), list("out"));
        let tolerance = arrays[&format!("{sample}/tolerance")].to_vec::<f64>().unwrap();
        let op = cases.iter().find(|case| case.0 == case_of(sample)).unwrap().1;
        let is_double = |tensor: &Tensor| tensor.dtype().unwrap().real() == DType::F64;
        for (layout, arrange) in [("stored", Tensor::clone as fn(&_) -> _), ("strided", strided)] {
            let run = || -> Result<Vec<Tensor>> {
                let results = op(&Vec::from_iter(inputs.iter().map(arrange)));
                warpweft::eval(&results).map(|()| results)
            };
            let may_fall_back = inputs.iter().chain(&expected).any(is_double);
            let name = format!("{sample}, {layout}");
            let results = if may_fall_back { allowing_fallback(run) } else { run() };
            let results = results.unwrap_or_else(|error| panic!("{name}: {error:?}"));
            assert_eq!(results.len(), expected.len(), "{name}: the number of results");
            for (got, wanted) in results.iter().zip(&expected) {
                compare(&name, got, wanted, tolerance[0], tolerance[1]);
            }
        }
    });
}

/// The same values as a transposed, reversed and offset view of other data.
fn strided(tensor: &Tensor) -> Tensor {
    let shape = tensor.shape().unwrap();
    let backwards = tensor.transpose().flip(..).flatten();
    let twice = Tensor::concat([&backwards, &backwards], 0);
    let stored = warpweft::with_device(&Target::cpu_device(), || twice.eval()).unwrap();
    let dims = Vec::from_iter(shape.iter().rev().copied());
    stored.slice(s![shape.size() as i64..]).reshape(dims).flip(..).transpose()
}

/// Each real component, if the type is not exact.
fn floats(tensor: &Tensor, bytes: &[u8]) -> Option<Vec<f64>> {
    let real = Some(tensor.dtype().unwrap().real()).filter(|real| real.is_float())?;
    let parts = Tensor::from_bytes(bytes, [bytes.len() / real.size()], real).astype(DType::F64);
    Some(warpweft::with_device(&Target::cpu_device(), || parts.to_vec()).unwrap())
}

fn compare(name: &str, got: &Tensor, wanted: &Tensor, rtol: f64, atol: f64) {
    assert_eq!(format!("{got:?}"), format!("{wanted:?}"), "{name}: the shape and type");
    let read = |it: &Tensor| it.to_bytes().unwrap_or_else(|error| panic!("{name}: {error:?}"));
    let (got_bytes, wanted_bytes) = (read(got), read(wanted));
    let Some((values, expected)) = floats(got, &got_bytes).zip(floats(wanted, &wanted_bytes))
    else {
        return assert!(got_bytes == wanted_bytes, "{name}: got\n{got}\nand not\n{wanted}");
    };
    let extent = wanted.dtype().unwrap().extent();
    for (at, (&value, &right)) in values.iter().zip(&expected).enumerate() {
        // The error of a complex number's part is relative to its larger finite part.
        let parts = expected[at - at % extent..][..extent].iter().filter(|part| part.is_finite());
        let size = parts.fold(0.0, |size, part| part.abs().max(size));
        let agrees = value == right
            || (value.is_nan() && right.is_nan())
            || (value - right).abs() <= atol + rtol * size;
        assert!(agrees, "{name}: element {} is {value:e}, not {right:e}", at / extent);
    }
}
