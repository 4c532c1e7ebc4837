//! Operators that rearrange, cut and join tensors.

use super::call::{bad_node, required, to_axis, to_length};
use super::{Call, Lowered, Operator, operator};
use crate::ops::lists::along;
use crate::{Axes, Result, Shape, SliceItem, Tensor};

const BLOCK_ORDERS: &[(&str, &[&str])] = &[("mode", &["DCR", "CRD"])];

pub const OPERATORS: &[Operator] = &[
    operator("Concat", usize::MAX, concat).attributes(&["axis"]),
    operator("DepthToSpace", 1, depth_to_space)
        .attributes(&["blocksize", "mode"])
        .choices(BLOCK_ORDERS),
    operator("Expand", 2, expand).shape_operands(&[1]),
    operator("Flatten", 1, flatten).attributes(&["axis"]),
    operator("Identity", 1, |call| Ok(vec![call.input(0)?.clone()])),
    operator("Reshape", 2, reshape).attributes(&["allowzero"]).shape_operands(&[1]),
    operator("Slice", 5, slice)
        .attributes(&["starts", "ends", "axes"])
        .shape_operands(&[1, 2, 3, 4]),
    operator("SpaceToDepth", 1, space_to_depth)
        .attributes(&["blocksize", "mode"])
        .choices(BLOCK_ORDERS),
    operator("Split", 2, split).attributes(&["axis", "split", "num_outputs"]).shape_operands(&[1]),
    operator("Squeeze", 2, squeeze).attributes(&["axes"]).shape_operands(&[1]),
    operator("Tile", 2, tile).shape_operands(&[1]),
    operator("Transpose", 1, transpose).attributes(&["perm"]),
    operator("Unsqueeze", 2, unsqueeze).attributes(&["axes"]).shape_operands(&[1]),
];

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

fn squeeze(call: &Call) -> Lowered {
    Ok(vec![call.input(0)?.squeeze(call.integers("axes", 1)?.map_or(Axes::from(..), Axes::from))])
}

/// `axis` may also be the rank, which leaves one column.
fn flatten(call: &Call) -> Lowered {
    let (x, shape) = (call.input(0)?, call.input(0)?.shape()?);
    let is_end = call.int("axis")?.unwrap_or(1) == shape.len() as i64;
    let (rows, columns) = shape.split_at(if is_end { shape.len() } else { call.axis(1)? });
    Ok(vec![x.reshape([Shape::new(rows)?.size(), Shape::new(columns)?.size()])])
}

fn expand(call: &Call) -> Lowered {
    let (x, wanted) = (call.input(0)?, required("shape", call.lengths("shape", 1)?)?);
    Ok(vec![x.broadcast_to(x.shape()?.broadcast(&Shape::new(&wanted)?)?)])
}

fn tile(call: &Call) -> Lowered {
    let (x, repeats) = (call.input(0)?, required("repeats", call.lengths("repeats", 1)?)?);
    if repeats.len() != x.ndim()? {
        return Err(bad_node(format!("`repeats` is {repeats:?}, but the input is {}", x.shape()?)));
    }
    Ok(vec![x.tile(repeats)])
}

/// With no `split`, or an empty one, the parts are equal, but from opset 18 the last may be shorter.
fn split(call: &Call) -> Lowered {
    let (x, axis, count) = (call.input(0)?, call.axis(0)?, call.outputs);
    let length = x.shape()?[axis];
    let lengths = call.lengths("split", 1)?.filter(|list| !list.is_empty()).unwrap_or_else(|| {
        let each = length.div_ceil(count.max(1));
        let part = |at: usize| each.min(length.saturating_sub(at.saturating_mul(each)));
        (0..count).map(|at| if call.opset < 18 { each } else { part(at) }).collect()
    });
    let total = lengths.iter().try_fold(0usize, |total, &part| total.checked_add(part));
    let declared = call.int("num_outputs")?.unwrap_or(count as i64);
    if total != Some(length) || lengths.len() != count || declared != count as i64 {
        return Err(bad_node(format!(
            "{length} cannot be cut into {declared} parts of {lengths:?}"
        )));
    }
    let mut end = 0;
    let next = |part| {
        end += part;
        along(x, axis, end - part..end)
    };
    Ok(lengths.into_iter().map(next).collect())
}

/// The lengths of a batch of images, and the side of a block.
fn blocks(call: &Call) -> Result<([u64; 4], u64)> {
    let shape = call.input(0)?.shape()?;
    let side = to_length("blocksize", required("blocksize", call.int("blocksize")?)?)?;
    match *shape {
        [batch, depth, height, width] if (1..1 << 16).contains(&side) => {
            Ok(([batch, depth, height, width].map(|length| length as u64), side as u64))
        }
        _ => Err(bad_node(format!("{shape} is not a batch of images with blocks of {side}"))),
    }
}

fn depth_to_space(call: &Call) -> Lowered {
    let (x, ([batch, depth, height, width], side)) = (call.input(0)?, blocks(call)?);
    let depth = depth / (side * side);
    let spread = match call.string("mode")? {
        Some("CRD") => {
            x.reshape([batch, depth, side, side, height, width]).permute_dims([0, 1, 4, 2, 5, 3])
        }
        _ => x.reshape([batch, side, side, depth, height, width]).permute_dims([0, 3, 4, 1, 5, 2]),
    };
    Ok(vec![spread.reshape([
        batch,
        depth,
        height.saturating_mul(side),
        width.saturating_mul(side),
    ])])
}

fn space_to_depth(call: &Call) -> Lowered {
    let (x, ([batch, depth, height, width], side)) = (call.input(0)?, blocks(call)?);
    let (height, width) = (height / side, width / side);
    let order =
        if call.string("mode")? == Some("CRD") { [0, 1, 3, 5, 2, 4] } else { [0, 3, 5, 1, 2, 4] };
    let gathered = x.reshape([batch, depth, height, side, width, side]).permute_dims(order);
    Ok(vec![gathered.reshape([batch, depth.saturating_mul(side * side), height, width])])
}
