//! Models that are unsupported, inconsistent or damaged.

use warpweft::onnx::Model;
use warpweft::{Device, ErrorKind, Result, Tensor, with_device};

use super::{fixture, load, run};
use crate::support::check_all;

#[test]
fn all_that_is_unsupported_is_named_at_load() {
    let cases: [(&str, &[&str]); _] = [
        (
            "unsupported",
            &["Relu", "Tanh", "com.example.Add", "string elements", "the attribute fast of Sqrt"],
        ),
        ("external", &["external data"]),
        ("old", &["opset 6 (not 7 to 29)"]),
    ];
    check_all(cases, |(name, missing)| {
        let operators = missing.iter().map(ToString::to_string).collect();
        assert_eq!(*load(name).unwrap_err().kind(), ErrorKind::UnsupportedOperators { operators });
    });
}

#[test]
fn inconsistent_models_name_the_cause() {
    let cases = [
        ("cyclic", "cyclic or out of order: \"y\""),
        ("undefined", "\"ghost\" is read, but never defined"),
        ("redefined", "\"y\" is defined more than once"),
        ("terabyte", "takes 1099511627776 bytes, but there are 8"),
        ("negative_length", "tensor \"w\": -2 is not a length"),
        ("extra_input", "node \"y\" (Sqrt): the number of inputs is 2"),
        ("missing_input", "node \"y\" (Add): input 1 is missing"),
        ("mixed_types", "node \"y\" (Add): its inputs mix f32 and i64"),
        ("bad_axis", "node \"y\" (Softmax): axis 4 is out of range"),
        ("bad_output", "declared as f32, but comes out as i32"),
    ];
    check_all(cases, |(name, cause)| {
        let error = load(name).and_then(|model| run(&model, &[Tensor::ones([2])])).unwrap_err();
        assert!(error.to_string().contains(cause), "{cause:?} is not in {error}");
    });
}

#[test]
fn foreign_and_truncated_files_are_refused() {
    let whole = std::fs::read(fixture("embedding.onnx")).unwrap();
    let foreign: [&[u8]; _] =
        [b"<!DOCTYPE html>", b"version https://git-lfs", b"PK\x03\x04", &[0x0B; 100_000]];
    check_all((0..whole.len()).map(|end| &whole[..end]).chain(foreign), |bytes| {
        let error = Model::from_bytes(bytes).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Format { .. }), "{error}");
    });
}

#[test]
fn no_changed_byte_causes_a_panic() {
    let whole = std::fs::read(fixture("embedding.onnx")).unwrap();
    let inputs = [Tensor::from([[2i64, 0]]), Tensor::ones([1, 2])];
    let attempt = |at: usize, flip: u8| -> Result<Vec<u8>> {
        let mut bytes = whole.clone();
        bytes[at] ^= flip;
        with_device(&Device::cpu(), || run(&Model::from_bytes(&bytes)?, &inputs)?.to_bytes())
    };
    let outcomes =
        (0..whole.len()).flat_map(|at| [1, 4, 0x80].map(|flip| attempt(at, flip).is_ok()));
    let ran = outcomes.filter(|&ran| ran).count();
    assert!((1..whole.len()).contains(&ran), "{ran} of the changed models ran");
}
