//! Operators that pick and rearrange elements.

use super::call::{bad_node, required, to_axis};
use super::{Call, Lowered, Operator, operator};
use crate::{Axes, SliceItem, Tensor};

pub const OPERATORS: &[Operator] = &[
    operator("Concat", usize::MAX, concat).attributes(&["axis"]),
    operator("Gather", 2, gather).attributes(&["axis"]),
    operator("Identity", 1, identity),
    operator("Reshape", 2, reshape).attributes(&["allowzero"]).shape_operands(&[1]),
    operator("Slice", 5, slice)
        .attributes(&["starts", "ends", "axes"])
        .shape_operands(&[1, 2, 3, 4]),
    operator("Transpose", 1, transpose).attributes(&["perm"]),
    operator("Unsqueeze", 2, unsqueeze).attributes(&["axes"]).shape_operands(&[1]),
];

fn identity(call: &Call) -> Lowered {
    Ok(vec![call.input(0)?.clone()])
}

fn reshape(call: &Call) -> Lowered {
    let x = call.input(0)?;
    let (own, mut dims) = (x.shape()?, required("shape", call.integers("shape", 1)?)?);
    if !call.flag("allowzero", false)? {
        for (axis, dim) in dims.iter_mut().enumerate().filter(|(_, dim)| **dim == 0) {
            let absent = || bad_node(format!("`shape` copies axis {axis}, which {own} lacks"));
            *dim = *own.get(axis).ok_or_else(absent)? as i64;
        }
    }
    Ok(vec![x.reshape(dims)])
}

fn unsqueeze(call: &Call) -> Lowered {
    Ok(vec![call.input(0)?.expand_dims(required("axes", call.integers("axes", 1)?)?)])
}

fn transpose(call: &Call) -> Lowered {
    let x = call.input(0)?;
    Ok(vec![call.ints("perm")?.map_or_else(|| x.transpose(), |order| x.permute_dims(order))])
}

fn concat(call: &Call) -> Lowered {
    call.require_one_type()?;
    let pieces = call.inputs.iter().flatten().map(|piece| &piece.tensor);
    Ok(vec![Tensor::concat(pieces, to_axis(required("axis", call.int("axis")?)?))])
}

fn gather(call: &Call) -> Lowered {
    Ok(vec![call.input(0)?.take(call.input(1)?, to_axis(call.int("axis")?.unwrap_or(0)))])
}

fn slice(call: &Call) -> Lowered {
    let x = call.input(0)?;
    let shape = x.shape()?;
    let starts = required("starts", call.integers("starts", 1)?)?;
    let ends = required("ends", call.integers("ends", 2)?)?;
    let axes = call.integers("axes", 3)?.unwrap_or_else(|| (0..starts.len() as i64).collect());
    let steps = call.integers("steps", 4)?.unwrap_or_else(|| vec![1; starts.len()]);
    for (name, list) in [("ends", &ends), ("axes", &axes), ("steps", &steps)] {
        if list.len() != starts.len() {
            return Err(bad_node(format!("`{name}` is {list:?}, but `starts` is {starts:?}")));
        }
    }
    let mut items = vec![SliceItem::from(..); shape.len()];
    for (at, axis) in Axes::from(axes).resolve(shape.len())?.into_iter().enumerate() {
        // Unlike in Python, a backward slice from before the first element includes that element.
        let start = starts[at].max(-(shape[axis] as i64));
        items[axis] = SliceItem::from(start..ends[at]).step(steps[at]);
    }
    Ok(vec![x.slice(items)])
}
