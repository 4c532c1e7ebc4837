//! Operators on each element. A result has its first input's type, except a `Cast`'s.

use super::call::required;
use super::{Call, Lowered, Operator, operator};
use crate::{DType, Result, Tensor, bf16, f16};

pub const OPERATORS: &[Operator] = &[
    operator("Add", 2, add),
    operator("Cast", 1, cast)
        .attributes(&["to", "saturate", "round_mode"])
        .type_attributes(&["to"])
        .choices(&[("round_mode", &["up", "down", "nearest"])]),
    operator("Clip", 3, clip).attributes(&["min", "max"]),
    operator("Div", 2, div),
    operator("Erf", 1, erf),
    operator("Mul", 2, mul),
    operator("Pow", 2, pow),
    operator("Sqrt", 1, sqrt),
    operator("Sub", 2, sub),
];

fn add(call: &Call) -> Lowered {
    call.pair().map(|(a, b)| vec![a + b])
}

fn sub(call: &Call) -> Lowered {
    call.pair().map(|(a, b)| vec![a - b])
}

fn mul(call: &Call) -> Lowered {
    call.pair().map(|(a, b)| vec![a * b])
}

/// Integer division that rounds towards zero.
pub fn truncated_quotient(a: &Tensor, b: &Tensor) -> Tensor {
    (a - a.fmod(b)).floor_divide(b)
}

fn div(call: &Call) -> Lowered {
    let (a, b) = call.pair()?;
    Ok(vec![if a.dtype()?.is_float() { a / b } else { truncated_quotient(a, b) }])
}

fn pow(call: &Call) -> Lowered {
    let (base, exponent) = (call.input(0)?, call.input(1)?);
    let dtype = base.dtype()?;
    let working = match exponent.dtype()? {
        same if same == dtype => dtype,
        other if dtype.is_float() => dtype.promote(DType::F32).promote(other),
        // The result is truncated, so the rounding error of `f32` would change whole numbers.
        other if other.is_float() => DType::F64,
        _ => DType::I64,
    };
    Ok(vec![base.astype(working).pow(exponent.astype(working)).astype(dtype)])
}

fn in_own_type(call: &Call, function: fn(&Tensor) -> Tensor) -> Lowered {
    let x = call.input(0)?;
    Ok(vec![function(x).astype(x.dtype()?)])
}

fn sqrt(call: &Call) -> Lowered {
    in_own_type(call, Tensor::sqrt)
}

fn erf(call: &Call) -> Lowered {
    in_own_type(call, Tensor::erf)
}

/// `saturate` and `round_mode` affect only the 8-bit floats, which are refused at load.
fn cast(call: &Call) -> Lowered {
    Ok(vec![call.input(0)?.astype(required("to", call.element_type("to")?)?)])
}

/// A float bound that is left out is the largest finite value, so infinities are clipped too.
fn clip(call: &Call) -> Lowered {
    call.require_one_type()?;
    let x = call.input(0)?;
    let dtype = x.dtype()?;
    let largest: Option<f64> = match dtype {
        DType::F16 => Some(f16::MAX.into()),
        DType::BF16 => Some(bf16::MAX.into()),
        DType::F64 if call.opset >= 11 => Some(f64::MAX),
        _ => dtype.is_float().then_some(f32::MAX.into()),
    };
    let bound = |name, position, sign: f64| -> Result<Option<Tensor>> {
        let number = call.float(name)?.map(f64::from).or(largest.map(|value| value * sign));
        let input = call.optional_input(position).map(|bound| bound.reshape([0; 0]));
        Ok(input.or(number.map(|value| Tensor::from(value).astype(dtype))))
    };
    let raised = bound("min", 1, -1.0)?.map_or(x.clone(), |min| x.maximum(min));
    Ok(vec![bound("max", 2, 1.0)?.map_or(raised.clone(), |max| raised.minimum(max))])
}
