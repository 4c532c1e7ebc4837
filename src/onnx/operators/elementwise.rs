//! Arithmetic, functions and conversions of each element.

use super::call::{bad_node, required};
use super::{Call, Lowered, Operator, operator};
use crate::operand::widened;
use crate::{DType, Result, Tensor, finfo};

/// These affect only the 8-bit floats, which are refused at load.
const ROUNDING: &[(&str, &[&str])] = &[("round_mode", &["up", "down", "nearest"])];

pub const OPERATORS: &[Operator] = &[
    operator("Abs", 1, |call| unary(call, Tensor::abs)),
    operator("Acos", 1, |call| unary(call, Tensor::acos)),
    operator("Acosh", 1, |call| unary(call, Tensor::acosh)),
    operator("Add", 2, |call| binary(call, |a, b| a + b)),
    operator("Asin", 1, |call| unary(call, Tensor::asin)),
    operator("Asinh", 1, |call| unary(call, Tensor::asinh)),
    operator("Atan", 1, |call| unary(call, Tensor::atan)),
    operator("Atanh", 1, |call| unary(call, Tensor::atanh)),
    operator("BitCast", 1, bit_cast).attributes(&["to"]).type_attributes(&["to"]),
    operator("Cast", 1, cast)
        .attributes(&["to", "saturate", "round_mode"])
        .type_attributes(&["to"])
        .choices(ROUNDING),
    operator("CastLike", 2, |call| Ok(vec![call.input(0)?.astype(call.input(1)?.dtype()?)]))
        .attributes(&["saturate", "round_mode"])
        .choices(ROUNDING)
        .reads_elements_of(1),
    operator("Ceil", 1, |call| unary(call, Tensor::ceil)),
    operator("Clip", 3, clip).attributes(&["min", "max"]),
    operator("Cos", 1, |call| unary(call, Tensor::cos)),
    operator("Cosh", 1, |call| unary(call, Tensor::cosh)),
    operator("Div", 2, div),
    operator("Erf", 1, |call| unary(call, Tensor::erf)),
    operator("Exp", 1, |call| unary(call, Tensor::exp)),
    operator("Expm1", 1, |call| unary(call, Tensor::expm1)),
    operator("Floor", 1, |call| unary(call, Tensor::floor)),
    operator("Log", 1, |call| unary(call, Tensor::log)),
    operator("Log1p", 1, |call| unary(call, Tensor::log1p)),
    operator("Max", usize::MAX, |call| Ok(vec![fold(call, |a, b| a.maximum(b))?])),
    operator("Mean", usize::MAX, mean),
    operator("Min", usize::MAX, |call| Ok(vec![fold(call, |a, b| a.minimum(b))?])),
    operator("Mod", 2, modulo).attributes(&["fmod"]),
    operator("Mul", 2, |call| binary(call, |a, b| a * b)),
    operator("Neg", 1, |call| unary(call, Tensor::negative)),
    operator("Pow", 2, pow),
    operator("Reciprocal", 1, |call| unary(call, Tensor::reciprocal)),
    operator("Round", 1, |call| unary(call, Tensor::round)),
    operator("Sign", 1, |call| unary(call, Tensor::sign)),
    operator("Sin", 1, |call| unary(call, Tensor::sin)),
    operator("Sinh", 1, |call| unary(call, Tensor::sinh)),
    operator("Sqrt", 1, |call| unary(call, Tensor::sqrt)),
    operator("Sub", 2, |call| binary(call, |a, b| a - b)),
    operator("Sum", usize::MAX, |call| Ok(vec![fold(call, |a, b| a + b)?])),
    operator("Tan", 1, |call| unary(call, Tensor::tan)),
    operator("Tanh", 1, |call| unary(call, Tensor::tanh)),
];

/// A function of the first input, in that input's type.
pub fn unary(call: &Call, function: impl FnOnce(&Tensor) -> Tensor) -> Lowered {
    let x = call.input(0)?;
    Ok(vec![function(x).astype(x.dtype()?)])
}

pub fn binary(call: &Call, function: fn(&Tensor, &Tensor) -> Tensor) -> Lowered {
    call.pair().map(|(a, b)| vec![function(a, b)])
}

fn fold(call: &Call, combine: fn(&Tensor, &Tensor) -> Tensor) -> Result<Tensor> {
    call.require_one_type()?;
    let first = call.input(0)?.clone();
    (1..call.inputs.len()).try_fold(first, |so_far, at| Ok(combine(&so_far, call.input(at)?)))
}

fn mean(call: &Call) -> Lowered {
    let dtype = call.input(0)?.dtype()?;
    let add = |a: &Tensor, b: &Tensor| {
        b.dtype().map_or_else(Tensor::from, |dtype| a + b.astype(widened(dtype)))
    };
    Ok(vec![(fold(call, add)? / call.inputs.len()).astype(dtype)])
}

/// Integer division that rounds towards zero.
pub fn truncated_quotient(a: &Tensor, b: &Tensor) -> Tensor {
    (a - a.fmod(b)).floor_divide(b)
}

fn div(call: &Call) -> Lowered {
    let (a, b) = call.pair()?;
    Ok(vec![if a.dtype()?.is_float() { a / b } else { truncated_quotient(a, b) }])
}

fn modulo(call: &Call) -> Lowered {
    let (a, b) = call.pair()?;
    Ok(vec![if call.flag("fmod", false)? { a.fmod(b) } else { a.remainder(b) }])
}

fn pow(call: &Call) -> Lowered {
    let (base, exponent) = (call.input(0)?, call.input(1)?);
    let dtype = base.dtype()?;
    let working = match exponent.dtype()? {
        same if same == dtype => dtype,
        other if dtype.is_float() && other.is_integer() => {
            // A large exponent loses its parity as a float, so the sign is settled apart.
            let base = base.astype(widened(dtype));
            let magnitude = base.abs().pow(exponent.astype(widened(dtype)));
            let power = (exponent & 1).where_(magnitude.copysign(&base), &magnitude);
            return Ok(vec![power.astype(dtype)]);
        }
        other if dtype.is_float() => widened(dtype).promote(other),
        // The result is truncated, so the rounding error of `f32` would change whole numbers.
        other if other.is_float() => DType::F64,
        _ => DType::I64,
    };
    Ok(vec![base.astype(working).pow(exponent.astype(working)).astype(dtype)])
}

fn cast(call: &Call) -> Lowered {
    Ok(vec![call.input(0)?.astype(required("to", call.element_type("to")?)?)])
}

/// A boolean's bits are those of the byte 0 or 1.
fn bit_cast(call: &Call) -> Lowered {
    let (x, to) = (call.input(0)?, required("to", call.element_type("to")?)?);
    let stored = |dtype| if dtype == DType::Bool { DType::U8 } else { dtype };
    Ok(vec![x.astype(stored(x.dtype()?)).bitcast(stored(to)).astype(to)])
}

/// A float bound that is left out is the largest finite value, so infinities are clipped too.
fn clip(call: &Call) -> Lowered {
    call.require_one_type()?;
    let x = call.input(0)?;
    let dtype = x.dtype()?;
    let limit = if call.opset < 11 { f32::MAX.into() } else { f64::MAX };
    let largest = finfo(dtype).ok().map(|info| info.max.min(limit));
    let bound = |name, position, sign: f64| -> Result<Option<Tensor>> {
        let number = call.float(name)?.map(f64::from).or(largest.map(|value| value * sign));
        match call.optional_input(position) {
            Some(bound) if bound.size()? == 1 => Ok(Some(bound.reshape([0; 0]))),
            Some(_) => Err(bad_node(format!("`{name}` is not one number"))),
            None => Ok(number.map(|value| Tensor::from(value).astype(dtype))),
        }
    };
    let raised = bound("min", 1, -1.0)?.map_or(x.clone(), |min| x.maximum(min));
    Ok(vec![bound("max", 2, 1.0)?.map_or(raised.clone(), |max| raised.minimum(max))])
}
