//! Operators whose results are known without running anything.

use super::call::bad_node;
use super::{Attribute, Call, Lowered, Operator, operator};
use crate::Tensor;

pub const OPERATORS: &[Operator] = &[
    operator("Constant", 0, constant).attributes(CONSTANT_FORMS),
    operator("Shape", 1, shape).attributes(&["start", "end"]).reads_only_shapes(),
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
