//! Rolling. It is one gather, which fuses into its consumer. But an index is wider than a narrow
//! value and costs more, so a short roll of those is a slice of a copy with margins.

use warpweft_core::graph::Node;

use super::lists::along;
use super::span::{LARGE, SHORT_RUN, Span, elements};
use crate::scope::try_op;
use crate::{Axes, DType, PerAxis, Result, Shape, Tensor};

/// A margin is at most this share of its axis.
const MARGINS_IN_AXIS: usize = 8;
/// Each axis triples the pieces of the copy.
const MAX_AXES: usize = 3;

/// `shifts` are below the lengths of their axes, and 0 for an axis that stays.
fn gathered(x: &Tensor, shifts: &[u64]) -> Result<Node> {
    let moved = Vec::from_iter((0..shifts.len()).filter(|&axis| shifts[axis] > 0));
    if moved.is_empty() {
        return x.node().cloned();
    }
    let span = Span::over(&moved, &x.shape()?, x.shape()?);
    let distance = |axis: usize| shifts[axis] * span.stride(&span.result, axis);
    // The outermost axis wraps by itself, since a negative index counts from the end.
    let total: u64 = moved.iter().map(|&axis| distance(axis)).sum();
    let indices =
        moved[1..].iter().fold(span.positions(span.axes.clone()) - total, |sum, &axis| {
            let block = axis..span.axes.end;
            let turn = Tensor::full_with([], elements(&span.result[block.clone()]), span.dtype);
            sum + span.positions(block).less(distance(axis)).where_(turn, 0)
        });
    span.gather(x, indices)
}

/// The margin that `axes` need at each end, if margins are cheaper than a gather.
fn margin_for(shape: &Shape, dtype: DType, axes: &[usize], shifts: &[u64]) -> Option<usize> {
    let distance = |&axis: &usize| (shifts[axis] as usize).min(shape[axis] - shifts[axis] as usize);
    let margin = axes.iter().map(distance).max()?;
    let has_short_runs = elements(&shape[axes.iter().max()? + 1..]) < SHORT_RUN;
    let is_near = |&axis: &usize| (1..=shape[axis] / MARGINS_IN_AXIS).contains(&margin);
    let gains = dtype.size() < DType::I32.size() && shape.size() >= LARGE && has_short_runs;
    (gains && axes.len() <= MAX_AXES && axes.iter().all(is_near)).then_some(margin)
}

/// Each piece comes from `x` itself, so that the planner writes it straight into its place.
fn with_margins(x: &Tensor, shape: &Shape, axes: &[usize], margin: usize) -> Tensor {
    let Some((&axis, others)) = axes.split_first() else { return x.clone() };
    let [first, last] = [0, shape[axis] - margin].map(|at| along(x, axis, at..at + margin));
    let pieces = [&last, x, &first].map(|piece| with_margins(piece, shape, others, margin));
    Tensor::concat(pieces, axis as isize)
}

/// Even an axis that stays gets its margins, so that a stencil's rolls share one copy.
fn sliced(x: &Tensor, axes: &[usize], shifts: &[u64], margin: usize) -> Result<Node> {
    let shape = x.shape()?;
    let window = axes.iter().fold(with_margins(x, &shape, axes, margin), |x, &axis| {
        let start = (margin + shape[axis] - shifts[axis] as usize) % shape[axis];
        along(&x, axis, start..start + shape[axis])
    });
    window.into_node()
}

impl Tensor {
    /// Moves the elements `shift` places along `axes`, and those that pass the end to the start.
    /// With `..` it rolls the flattened tensor and keeps the shape.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(x.roll([1, -1], [0, 1]).to_vec::<i32>()?, [5, 6, 4, 2, 3, 1]);
    /// assert_eq!(x.roll(1, ..).to_vec::<i32>()?, [6, 1, 2, 3, 4, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "shift", alias = "circshift")]
    pub fn roll(&self, shift: impl Into<PerAxis<isize>>, axes: impl Into<Axes>) -> Tensor {
        let (shift, axes) = (shift.into(), axes.into());
        try_op("roll", || {
            let x = if axes.count().is_none() { self.flatten() } else { self.clone() };
            let shape = x.shape()?;
            let axes = axes.resolve(shape.len())?;
            let mut shifts = vec![0; shape.len()];
            for (&axis, shift) in axes.iter().zip(shift.resolve("shift", axes.len())?) {
                shifts[axis] = (shift as i64).rem_euclid(shape[axis].max(1) as i64) as u64;
            }
            let rolled = match margin_for(&shape, x.dtype()?, &axes, &shifts) {
                Some(margin) => sliced(&x, &axes, &shifts, margin)?,
                None => gathered(&x, &shifts)?,
            };
            rolled.reshape(self.shape()?)
        })
    }
}
