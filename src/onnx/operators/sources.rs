//! Operators that make a tensor from attributes, shapes and a few numbers.

use super::call::{bad_node, required, to_axis};
use super::{Attribute, Call, Lowered, Operator, operator};
use crate::{ArangeOptions, EyeOptions, Tensor};

pub const OPERATORS: &[Operator] = &[
    operator("Constant", 0, constant).attributes(CONSTANT_FORMS),
    operator("ConstantOfShape", 1, constant_of_shape).attributes(&["value"]).shape_operands(&[0]),
    operator("EyeLike", 1, eye_like)
        .attributes(&["dtype", "k"])
        .type_attributes(&["dtype"])
        .reads_elements_of(0),
    operator("Range", 3, range)
        .attributes(&["stash_type"])
        .type_attributes(&["stash_type"])
        .shape_operands(&[0, 1, 2]),
    operator("Shape", 1, shape).attributes(&["start", "end"]).reads_elements_of(0),
    operator("Size", 1, |call| Ok(vec![Tensor::from(call.input(0)?.size()? as i64)]))
        .reads_elements_of(0),
];

const CONSTANT_FORMS: &[&str] =
    &["value", "sparse_value", "value_float", "value_floats", "value_int", "value_ints"];

fn constant(call: &Call) -> Lowered {
    Ok(vec![match call.attributes.values().collect::<Vec<_>>()[..] {
        [Attribute::Tensor(tensor)] => tensor.clone(),
        [&Attribute::Float(value)] => value.into(),
        [&Attribute::Int(value)] => value.into(),
        [Attribute::Floats(values)] => values.clone().into(),
        [Attribute::Ints(values)] => values.clone().into(),
        _ => return Err(bad_node("it needs exactly one value")),
    }])
}

fn shape(call: &Call) -> Lowered {
    let shape = call.input(0)?.shape()?;
    let rank = shape.len() as i64;
    let place = |axis: i64| if axis < 0 { axis + rank } else { axis }.clamp(0, rank) as usize;
    let start = place(call.int("start")?.unwrap_or(0));
    let end = place(call.int("end")?.unwrap_or(rank)).max(start);
    let lengths: Vec<i64> = shape[start..end].iter().map(|&length| length as i64).collect();
    Ok(vec![Tensor::from(lengths)])
}

fn constant_of_shape(call: &Call) -> Lowered {
    let shape = required("input", call.lengths("input", 0)?)?;
    Ok(vec![match call.attributes.get("value") {
        None => Tensor::zeros(shape),
        Some(Attribute::Tensor(value)) => value.reshape([0; 0]).broadcast_to(shape),
        Some(_) => return Err(bad_node("`value` is not a tensor")),
    }])
}

fn eye_like(call: &Call) -> Lowered {
    let (x, shape) = (call.input(0)?, call.input(0)?.shape()?);
    let [rows, cols] = *shape else { return Err(bad_node(format!("{shape} is not a matrix"))) };
    let dtype = call.element_type("dtype")?.unwrap_or(x.dtype()?);
    let options = EyeOptions::new().cols(cols).k(to_axis(call.int("k")?.unwrap_or(0))).dtype(dtype);
    Ok(vec![Tensor::eye_with(rows, options)])
}

/// Each value is `start + i * delta` in at least `f32`, so no error builds up for a wider
/// `stash_type` to avoid.
fn range(call: &Call) -> Lowered {
    call.require_one_type()?;
    let number = |name, position| required(name, call.number(position)?);
    let options = ArangeOptions::new().step(number("delta", 2)?).dtype(call.input(0)?.dtype()?);
    Ok(vec![Tensor::arange_with(number("start", 0)?..number("limit", 1)?, options)])
}
