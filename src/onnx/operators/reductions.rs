//! Operators that combine the elements along axes.

use super::call::to_axis;
use super::elementwise::truncated_quotient;
use super::{Call, Lowered, Operator, operator};
use crate::axes::resolve_axis;
use crate::{Axes, DType, Result, keep};

pub const OPERATORS: &[Operator] = &[
    operator("MatMul", 2, matmul),
    operator("ReduceMean", 2, reduce_mean)
        .attributes(&["axes", "keepdims", "noop_with_empty_axes"])
        .shape_operands(&[1]),
    operator("Softmax", 1, softmax).attributes(&["axis"]),
];

fn matmul(call: &Call) -> Lowered {
    call.pair().map(|(a, b)| vec![a.matmul(b)])
}

/// The axes of a `Reduce` operator, or `None` if it is to reduce nothing.
fn reduced_axes(call: &Call) -> Result<Option<Axes>> {
    let axes = match call.integers("axes", 1)?.filter(|axes| !axes.is_empty()) {
        Some(listed) => Axes::from(listed),
        None if call.flag("noop_with_empty_axes", false)? => return Ok(None),
        None => Axes::from(..),
    };
    Ok(Some(if call.flag("keepdims", true)? { keep(axes) } else { axes }))
}

fn reduce_mean(call: &Call) -> Lowered {
    let x = call.input(0)?;
    let (dtype, Some(axes)) = (x.dtype()?, reduced_axes(call)?) else { return Ok(vec![x.clone()]) };
    if dtype.is_float() {
        return Ok(vec![x.mean(axes)]);
    }
    let wide = if dtype.is_unsigned_integer() { DType::U64 } else { DType::I64 };
    let total = x.astype(wide).sum(axes);
    let count = total.full_like(x.size()? / total.size()?.max(1));
    Ok(vec![truncated_quotient(&total, &count).astype(dtype)])
}

/// Before opset 13, `axis` and all the axes after it are normalised together.
fn softmax(call: &Call) -> Lowered {
    let x = call.input(0)?;
    let (rank, is_flattened) = (x.ndim()?, call.opset < 13);
    let axis = call.int("axis")?.unwrap_or(if is_flattened { 1 } else { -1 });
    let first = resolve_axis(to_axis(axis), rank)?;
    let end = if is_flattened { rank } else { first + 1 };
    Ok(vec![x.softmax((first..end).collect::<Vec<_>>())])
}
