//! Operators that read or write by indices. One out of range is an error at the read.

use super::call::{bad_node, required, to_axis, to_length};
use super::{Call, Lowered, Operator, operator};
use crate::axes::resolve_axis;
use crate::{ArangeOptions, Combine, DType, IndexMode, Result, Shape, SliceItem, Tensor, s};

const REDUCTIONS: &[(&str, &[&str])] = &[("reduction", &["none", "add", "mul", "max", "min"])];

pub const OPERATORS: &[Operator] = &[
    operator("Gather", 2, gather).attributes(&["axis"]),
    operator("GatherElements", 2, gather_elements).attributes(&["axis"]),
    operator("GatherND", 2, gather_nd).attributes(&["batch_dims"]),
    operator("OneHot", 3, one_hot).attributes(&["axis"]).shape_operands(&[1]),
    operator("ReverseSequence", 2, reverse_sequence).attributes(&["batch_axis", "time_axis"]),
    operator("Scatter", 3, scatter_elements).attributes(&["axis"]),
    operator("ScatterElements", 3, scatter_elements)
        .attributes(&["axis", "reduction"])
        .choices(REDUCTIONS),
    operator("ScatterND", 3, scatter_nd).attributes(&["reduction"]).choices(REDUCTIONS),
    operator("TensorScatter", 3, tensor_scatter)
        .attributes(&["axis", "mode"])
        .choices(&[("mode", &["linear", "circular"])]),
];

fn counting(length: usize, dtype: DType) -> Tensor {
    Tensor::arange_with(length, ArangeOptions::new().dtype(dtype))
}

/// A vector of `length` elements that lies along `axis` of `rank` axes.
fn laid_along(vector: &Tensor, length: usize, axis: usize, rank: usize) -> Tensor {
    let mut dims = vec![1; rank];
    dims[axis] = length;
    vector.reshape(dims)
}

fn gather(call: &Call) -> Lowered {
    Ok(vec![call.input(0)?.take(call.input(1)?, call.axis(0)? as isize)])
}

/// The part of the data that the indices cover, as they may be shorter on the other axes.
fn covered(call: &Call, axis: usize) -> Result<Vec<SliceItem>> {
    let (shape, given) = (call.input(0)?.shape()?, call.input(1)?.shape()?);
    if given.len() != shape.len() || (0..shape.len()).any(|at| at != axis && given[at] > shape[at])
    {
        return Err(bad_node(format!("indices of {given} do not fit in {shape}")));
    }
    Ok((0..shape.len())
        .map(|at| (0..if at == axis { shape[at] } else { given[at] }).into())
        .collect())
}

fn gather_elements(call: &Call) -> Lowered {
    let axis = call.axis(0)?;
    let part = call.input(0)?.slice(covered(call, axis)?);
    Ok(vec![part.take_along_axis(call.input(1)?, axis as isize)])
}

fn combination(call: &Call) -> Result<Combine> {
    Ok(match call.string("reduction")? {
        Some("add") => Combine::Add,
        Some("mul") => Combine::Multiply,
        Some("max") => Combine::Max,
        Some("min") => Combine::Min,
        _ => Combine::Set,
    })
}

fn require_shape(updates: &Tensor, needed: &[usize]) -> Result<()> {
    match updates.shape()? {
        shape if *shape == *needed => Ok(()),
        shape => Err(bad_node(format!("the updates are {shape}, not {needed:?}"))),
    }
}

fn scatter_elements(call: &Call) -> Lowered {
    let ((x, updates), indices, axis) = (call.alike(0, 2)?, call.input(1)?, call.axis(0)?);
    require_shape(updates, &indices.shape()?)?;
    let items = covered(call, axis)?;
    let part =
        x.slice(&items).put_along_axis_with(indices, updates, axis as isize, combination(call)?);
    Ok(vec![if part.shape()? == x.shape()? { part } else { x.slice_assign(items, part) }])
}

/// `x` with its indexed axes merged into one, and where each tuple of `indices` points along it.
/// The first `batch` axes are shared by both.
fn merge_indexed(x: &Tensor, indices: &Tensor, batch: usize) -> Result<(Tensor, Tensor)> {
    let (shape, given) = (x.shape()?, indices.shape()?);
    let fits = |&(&width, tuples): &(&usize, &[usize])| {
        batch <= tuples.len()
            && width <= shape.len()
            && batch + width <= shape.len()
            && tuples[..batch] == shape[..batch]
    };
    let Some((&width, tuples)) = given.split_last().filter(fits) else {
        return Err(bad_node(format!("indices of {given} do not fit {shape}")));
    };
    let (indexed, rest) = shape.split_at(batch + width);
    let count = Shape::new(indexed)?.size();
    let dtype = if count <= i32::MAX as u64 { DType::I32 } else { DType::I64 };
    let mut places = Tensor::zeros_with(tuples, dtype);
    for (axis, &length) in indexed.iter().enumerate() {
        let all = counting(length, dtype);
        let coordinate = match axis.checked_sub(batch) {
            // Looking an index up checks it against its own axis, and resolves a negative one.
            Some(component) => all.take(indices.slice(s![..., component]), 0),
            None => laid_along(&all, length, axis, tuples.len()),
        };
        places = places * length + coordinate;
    }
    let dims = [count].into_iter().chain(rest.iter().map(|&length| length as u64));
    Ok((x.reshape(dims.collect::<Vec<_>>()), places))
}

fn gather_nd(call: &Call) -> Lowered {
    let batch = to_length("batch_dims", call.int("batch_dims")?.unwrap_or(0))?;
    let (rows, places) = merge_indexed(call.input(0)?, call.input(1)?, batch)?;
    Ok(vec![rows.take(places, 0)])
}

fn scatter_nd(call: &Call) -> Lowered {
    let (x, updates) = call.alike(0, 2)?;
    let (rows, places) = merge_indexed(x, call.input(1)?, 0)?;
    require_shape(updates, &[&places.shape()?[..], &rows.shape()?[1..]].concat())?;
    Ok(vec![rows.put_with(places, updates, 0, combination(call)?).reshape(x.shape()?)])
}

fn tensor_scatter(call: &Call) -> Lowered {
    let ((cache, update), axis) = (call.alike(0, 1)?, call.axis(-2)?);
    let mut dims = cache.shape()?.to_vec();
    let (rank, steps) = (dims.len(), update.shape()?.get(axis).copied().unwrap_or(0));
    if axis == 0 || steps > dims[axis] {
        return Err(bad_node(format!("{steps} steps do not go along axis {axis} of {dims:?}")));
    }
    dims[axis] = steps;
    require_shape(update, &dims)?;
    let mut places = laid_along(&counting(steps, DType::I64), steps, axis, rank);
    if let Some(starts) = call.optional_input(2) {
        places += laid_along(starts, dims[0], 0, rank);
    }
    let is_circular = call.string("mode")? == Some("circular");
    let mode = if is_circular { IndexMode::Wrap } else { IndexMode::Raise };
    Ok(vec![cache.put_along_axis_with(places, update, axis as isize, mode)])
}

fn reverse_sequence(call: &Call) -> Lowered {
    let (x, shape) = (call.input(0)?, call.input(0)?.shape()?);
    let axes = (call.int("batch_axis")?.unwrap_or(1), call.int("time_axis")?.unwrap_or(0));
    let (batch, time) = match axes {
        (0, 1) if shape.len() >= 2 => (0, 1),
        (1, 0) if shape.len() >= 2 => (1, 0),
        _ => return Err(bad_node(format!("{axes:?} are not the first two axes of {shape}"))),
    };
    let lengths = laid_along(call.input(1)?, shape[batch], batch, shape.len());
    let steps = laid_along(&counting(shape[time], DType::I64), shape[time], time, shape.len());
    let sources = steps.less(&lengths).where_(&lengths - 1 - &steps, &steps);
    Ok(vec![x.take_along_axis(sources, time as isize)])
}

/// An index out of range leaves its row all off. So does a negative one before opset 11.
fn one_hot(call: &Call) -> Lowered {
    let (indices, values) = (call.input(0)?.astype(DType::I64), call.input(2)?.reshape([2]));
    let depth = to_length("depth", required("depth", call.number(1)?)?.0.to_f64() as i64)?;
    let rank = indices.ndim()? + 1;
    let axis = resolve_axis(to_axis(call.int("axis")?.unwrap_or(-1)), rank)?;
    let classes = (indices.less(0) & (call.opset >= 11)).where_(&indices + depth, &indices);
    let all = laid_along(&counting(depth, DType::I64), depth, axis, rank);
    Ok(vec![classes.expand_dims(axis).equal(all).where_(values.slice(s![1]), values.slice(s![0]))])
}
