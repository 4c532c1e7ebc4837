//! Lets one text serve real and complex matrices, in either precision.

use warpweft_core::DType;
use warpweft_core::routine::{Call, Linalg};

/// The type of the matrices. A binding counts the two parts of a complex number apart.
pub fn dtype_of(linalg: &Linalg, call: &Call) -> DType {
    match (call.output.dtype, call.output.len > linalg.batch * linalg.results()) {
        (real, false) => real,
        (DType::F64, true) => DType::Complex128,
        (_, true) => DType::Complex64,
    }
}

/// A shader of `parts`, after the files in `wgsl/linalg/scalar` that declare `Real` and `Scalar`
/// for `dtype`. Its parameters must have a member `zero`, which is 0.
pub fn source(dtype: DType, parts: &[&str]) -> String {
    let real: &[&str] = match dtype.real() {
        DType::F64 => {
            &["enable wgpu_f64;\n", include_wgsl!("../../../wgsl/linalg/scalar/double.wgsl")]
        }
        _ => &[include_wgsl!("../../../wgsl/linalg/scalar/single.wgsl")],
    };
    let scalar = match dtype.is_complex() {
        true => include_wgsl!("../../../wgsl/linalg/scalar/complex.wgsl"),
        false => include_wgsl!("../../../wgsl/linalg/scalar/real.wgsl"),
    };
    [real, &[scalar], parts].concat().join("\n")
}
