//! Elementwise functions of one value.

use warpweft::DType;

use super::floats::Floats;
use super::types::{inexact, is_float, smallest_normal, wrap};
use super::value::Value::{self, *};
use super::{Array, Hardware, Unary};

/// The bound, in ULP, of a function that is a formula over others.
pub const FORMULA_ULPS: f64 = 8.0;

type Function = fn(f64) -> f64;

/// For an op that gives floats whatever it gets: its meaning, and its error bound in ULP.
pub fn unary_function(op: Unary, hardware: Hardware) -> Option<(Function, f64)> {
    let unless_cpu = |ulps| if hardware == Hardware::Cpu { 0.0 } else { ulps };
    Some(match op {
        Unary::sqrt => (f64::sqrt, unless_cpu(3.0)),
        Unary::reciprocal => (f64::recip, unless_cpu(2.5)),
        Unary::exp => (libm::exp, 2.0),
        Unary::expm1 => (libm::expm1, 3.0),
        Unary::log => (libm::log, 2.0),
        Unary::log1p => (libm::log1p, 3.0),
        Unary::log2 => (libm::log2, 3.0),
        Unary::log10 => (libm::log10, 3.0),
        Unary::sin => (libm::sin, 3.0),
        Unary::cos => (libm::cos, 3.0),
        Unary::erf => (libm::erf, 3.0),
        Unary::atan => (libm::atan, 4.0),
        Unary::tanh => (libm::tanh, 5.0),
        Unary::tan => (libm::tan, FORMULA_ULPS),
        Unary::asin => (libm::asin, FORMULA_ULPS),
        Unary::acos => (libm::acos, FORMULA_ULPS),
        Unary::sinh => (libm::sinh, FORMULA_ULPS),
        Unary::cosh => (libm::cosh, FORMULA_ULPS),
        Unary::asinh => (libm::asinh, FORMULA_ULPS),
        Unary::acosh => (|x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }, FORMULA_ULPS),
        Unary::atanh => (libm::atanh, FORMULA_ULPS),
        Unary::sigmoid => (logistic, FORMULA_ULPS),
        _ => return None,
    })
}

fn logistic(x: f64) -> f64 {
    let small = libm::exp(-x.abs());
    (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
}

pub fn apply(op: Unary, x: &Array, hardware: Hardware) -> Option<Array> {
    use Unary::*;
    let dtype = match op {
        negative | positive | sign if x.dtype == DType::Bool => return None,
        bitwise_invert if is_float(x.dtype) => return None,
        logical_not => DType::Bool,
        _ if unary_function(op, hardware).is_some() => inexact(x.dtype),
        _ => x.dtype,
    };
    let is_test = matches!(op, isnan | isinf | isfinite | signbit);
    let result = if is_test { DType::Bool } else { dtype };
    Some(x.cast(dtype, hardware)?.map(result, |value| match (op, value) {
        (zeros_like | imag, _) => Int(0).cast(DType::I32, dtype, hardware),
        (ones_like, _) => Int(1).cast(DType::I32, dtype, hardware),
        (positive | real | conj, _) | (_, Unknown) => value,
        (_, Int(n)) => Int(wrap(result, on_integer(op, n, dtype))),
        _ if is_test => test_float(op, value, Floats { dtype, hardware }),
        _ => on_float(op, value, Floats { dtype, hardware }),
    }))
}

fn on_integer(op: Unary, n: i128, dtype: DType) -> i128 {
    use Unary::*;
    match op {
        abs => n.abs(),
        negative => -n,
        sign => n.signum(),
        square => n.wrapping_mul(n),
        bitwise_invert | logical_not if dtype == DType::Bool => 1 - n,
        bitwise_invert => -1 - n,
        floor | ceil | trunc | round => n,
        isnan | isinf => 0,
        isfinite => 1,
        signbit => (n < 0).into(),
        _ => unreachable!("{op:?} takes floats"),
    }
}

fn test_float(op: Unary, x: Value, floats: Floats) -> Value {
    let test = match op {
        Unary::isnan => f64::is_nan,
        Unary::isinf => f64::is_infinite,
        Unary::isfinite => f64::is_finite,
        _ if x.is_nan() => return Unknown,
        _ => f64::is_sign_negative,
    };
    floats.range(x, |x| u8::from(test(x)).into()).cast(DType::F64, DType::Bool, Hardware::Cpu)
}

pub fn on_float(op: Unary, x: Value, floats: Floats) -> Value {
    use Unary::*;
    let (function, ulps): (Function, f64) = match op {
        square => return floats.multiply(x, x),
        abs => (f64::abs, 0.0),
        negative => (|x| -x, 0.0),
        sign => (|x| if x == 0.0 { 0.0 } else { x.signum() }, 0.0),
        floor => (f64::floor, 0.0),
        ceil => (f64::ceil, 0.0),
        trunc => (f64::trunc, 0.0),
        round => (f64::round_ties_even, 0.0),
        _ => unary_function(op, floats.hardware).expect("the other ops are float functions"),
    };
    let exact = match (op, x, floats.range(x, function)) {
        (sin | cos | tan, Float(low, high), _) if high - low > 1.0 => Unknown,
        (tan, Float(low, high), _) if function(low) > function(high) => Unknown,
        // A crest between the ends rises this far above them at most.
        (sin | cos, Float(low, high), Float(least, greatest)) if low < high => {
            let bulge = (high - low).powi(2) / 8.0 * least.abs().max(greatest.abs());
            Float(least - 2.0 * bulge, greatest + 2.0 * bulge)
        }
        // Like SciPy's `expit`, it need not reach below the normal numbers.
        (sigmoid, _, Float(least, greatest)) if least < smallest_normal(floats.widened().dtype) => {
            Float(0.0, greatest)
        }
        (.., exact) => exact,
    };
    floats.result(exact, ulps)
}
