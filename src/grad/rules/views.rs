//! The transposes of views and of concatenation.
//!
//! A view's is a sum over the axes that repeat, then flips, a permutation and padding.
//! Windows that overlap add a few of those up, and only many of them need a scatter.

use warpweft_core::graph::Node;
use warpweft_core::kernel::Access;
use warpweft_core::sort_axes;

use super::{Pull, Shares, placed, window};
use crate::ops::axis_length;
use crate::ops::scatter::scatter;
use crate::{Combine, Result, Shape, Tensor};

/// The most shifted copies that are added up in place of a scatter.
const MAX_COPIES: usize = 32;

#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    stride: usize,
}

pub(super) fn concat(pull: &Pull, axis: usize) -> Result<Shares> {
    let mut starts = vec![0];
    for at in 0..pull.wanted.len() {
        starts.push(starts[at] + pull.input_shape(at)[axis]);
    }
    pull.each(|at| Ok(window(&pull.g, axis, starts[at], pull.input_shape(at)[axis])))
}

/// Adds each element of `g` to the position of `source` that `layout` reads it from.
pub(super) fn transpose(g: &Tensor, layout: &Access, source: &Shape) -> Result<Tensor> {
    let (shape, strides) = (g.shape()?, &layout.strides);
    let (repeated, moving): (Vec<usize>, Vec<usize>) =
        (0..shape.len()).partition(|&axis| shape[axis] == 1 || strides[axis] == 0);
    let g = if repeated.is_empty() { g.clone() } else { g.sum(repeated) };

    let flipped = Vec::from_iter((0..moving.len()).filter(|&at| strides[moving[at]] < 0));
    let spans = moving.iter().map(|&axis| (shape[axis] as i64 - 1) * strides[axis].min(0));
    let offset = (layout.offset + spans.sum::<i64>()) as usize;
    let mut order = Vec::from_iter(0..moving.len());
    sort_axes(&mut order, |&at| -strides[moving[at]].abs());
    let axes = Vec::from_iter(order.iter().map(|&at| Axis {
        length: shape[moving[at]],
        stride: strides[moving[at]].unsigned_abs() as usize,
    }));
    let g = g.flip(flipped).permute_dims(order);

    if g.size()? == source.size() && overlap(&axes).is_none() {
        return Ok(g.reshape(source));
    }
    let size = axis_length(source.size().into())?;
    let flat = match copies(&axes) <= MAX_COPIES {
        true => add_copies(&g, &axes, offset, size)?,
        false => add_by_scatter(&g, &axes, offset, size)?,
    };
    Ok(flat.reshape(source))
}

/// The shorter of two axes that reach the same positions, or whose positions interleave.
/// The strides descend.
fn overlap(axes: &[Axis]) -> Option<usize> {
    let mut reach = 1;
    for (at, axis) in axes.iter().enumerate().rev() {
        if axis.stride < reach {
            return Some(if axis.length < axes[at + 1].length { at } else { at + 1 });
        }
        reach += (axis.length - 1) * axis.stride;
    }
    None
}

fn without(axes: &[Axis], at: usize) -> Vec<Axis> {
    [&axes[..at], &axes[at + 1..]].concat()
}

fn copies(axes: &[Axis]) -> usize {
    overlap(axes).map_or(1, |at| axes[at].length.saturating_mul(copies(&without(axes, at))))
}

fn add_copies(g: &Tensor, axes: &[Axis], offset: usize, size: usize) -> Result<Tensor> {
    let Some(at) = overlap(axes) else { return spread(g, axes, offset, size) };
    let others = without(axes, at);
    let copy = |index| {
        let layer = window(g, at, index, 1).squeeze(at);
        add_copies(&layer, &others, offset + index * axes[at].stride, size)
    };
    (1..axes[at].length).try_fold(copy(0)?, |sum, index| Ok(sum + copy(index)?))
}

/// Pads each axis out to the stride of the one before it, and merges the two.
fn spread(g: &Tensor, axes: &[Axis], mut offset: usize, size: usize) -> Result<Tensor> {
    let (mut block, mut reach) = (g.expand_dims(-1), 1);
    for (at, axis) in axes.iter().enumerate().rev() {
        let before = Some(offset % axis.stride).filter(|before| before + reach <= axis.stride);
        let before = before.unwrap_or(0);
        let outer = axes[..at].iter().map(|axis| axis.length as i64);
        block =
            placed(&block, at + 1, before, axis.stride)?.reshape(Vec::from_iter(outer.chain([-1])));
        offset -= before;
        reach += before + (axis.length - 1) * axis.stride;
    }
    placed(&block, 0, offset, size)
}

fn add_by_scatter(g: &Tensor, axes: &[Axis], offset: usize, size: usize) -> Result<Tensor> {
    let strides = axes.iter().map(|axis| axis.stride as i64).collect();
    let layout = Access { offset: offset as i64, strides };
    let places = Tensor::new(Node::positions(Shape::new(&[size])?)?.view(g.shape()?, layout));
    let zeros = Tensor::zeros_with([size], g.dtype()?);
    Ok(Tensor::new(scatter(zeros.node()?, 0, &places, g.node()?, Combine::Add)))
}
