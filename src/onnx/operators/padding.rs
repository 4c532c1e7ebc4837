//! Operators that add or blank elements at a tensor's edges.

use super::call::{bad_node, required, to_axis};
use super::{Call, Lowered, Operator, operator};
use crate::ops::axis_length;
use crate::{Axes, PadMode, PadOptions, Result, SliceItem, Tensor};

pub const OPERATORS: &[Operator] = &[
    operator("CenterCropPad", 2, center_crop_pad).attributes(&["axes"]).shape_operands(&[1]),
    operator("Pad", 4, pad)
        .attributes(&["mode", "pads", "value"])
        .choices(&[("mode", &["constant", "reflect", "edge", "wrap"])])
        .shape_operands(&[1, 2, 3]),
    operator("Trilu", 2, trilu).attributes(&["upper"]).shape_operands(&[1]),
];

/// The listed axes, or else all. There must be `count` of them.
fn chosen_axes(x: &Tensor, listed: Option<Vec<i64>>, count: usize) -> Result<Vec<usize>> {
    let axes = listed.map_or(Axes::from(..), Axes::from).resolve(x.ndim()?)?;
    match axes.len() == count {
        true => Ok(axes.to_vec()),
        false => Err(bad_node(format!("it has lengths for {count} axes, not {}", axes.len()))),
    }
}

/// Moves both ends of each axis outwards by its pair of `widths`, or inwards if they are negative.
fn move_ends(x: &Tensor, widths: &[(i64, i64)], options: PadOptions) -> Result<Tensor> {
    let (mut kept, mut added) = (Vec::new(), Vec::new());
    for (&length, &(before, after)) in x.shape()?.iter().zip(widths) {
        let (length, before, after) = (length as i128, i128::from(before), i128::from(after));
        let total = u128::try_from(before + length + after)
            .map_err(|_| bad_node(format!("it removes more than an axis's {length} elements")))?;
        let total = axis_length(total)?;
        let start = (-before).clamp(0, length) as usize;
        let end = (length + after).clamp(start as i128, length) as usize;
        let first = before.clamp(0, total as i128) as usize;
        kept.push(SliceItem::from(start..end));
        added.push((first, total - first - (end - start)));
    }
    Ok(x.slice(kept).pad_with(added, options))
}

fn pad(call: &Call) -> Lowered {
    let (x, pads) = (call.input(0)?, required("pads", call.integers("pads", 1)?)?);
    let (befores, afters) = pads.split_at(pads.len() / 2);
    if befores.len() != afters.len() {
        return Err(bad_node(format!("`pads` is {pads:?}, which is not two for each axis")));
    }
    let mut widths = vec![(0, 0); x.ndim()?];
    for (at, axis) in chosen_axes(x, call.integers("axes", 3)?, afters.len())?.iter().enumerate() {
        widths[*axis] = (befores[at], afters[at]);
    }
    let options = match call.string("mode")? {
        Some("reflect") => PadMode::Reflect.into(),
        Some("edge") => PadMode::Edge.into(),
        Some("wrap") => PadMode::Wrap.into(),
        _ => match call.number(2)?.or(call.float("value")?.map(Into::into)) {
            Some(value) => PadOptions::new().constant_value(value),
            None => PadOptions::new(),
        },
    };
    Ok(vec![move_ends(x, &widths, options)?.astype(x.dtype()?)])
}

/// An odd element is added or removed at the end.
fn center_crop_pad(call: &Call) -> Lowered {
    let (x, wanted) = (call.input(0)?, required("shape", call.lengths("shape", 1)?)?);
    let (shape, mut widths) = (x.shape()?, vec![(0, 0); x.ndim()?]);
    for (axis, length) in chosen_axes(x, call.ints("axes")?, wanted.len())?.into_iter().zip(wanted)
    {
        let growth = length as i64 - shape[axis] as i64;
        widths[axis] = (growth / 2, growth - growth / 2);
    }
    Ok(vec![move_ends(x, &widths, PadOptions::new())?])
}

fn trilu(call: &Call) -> Lowered {
    let (x, diagonal) = (call.input(0)?, to_axis(call.integer("k", 1)?.unwrap_or(0)));
    Ok(vec![if call.flag("upper", true)? { x.triu(diagonal) } else { x.tril(diagonal) }])
}
