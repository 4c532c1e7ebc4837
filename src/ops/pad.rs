//! Padding and rolling. Each is one gather, however many axes it moves, so it
//! fuses into its consumer and the CPU copies whole runs.

use std::ops::Range;

use warpweft_core::Dims;
use warpweft_core::graph::Node;

use super::{axis_length, bad_shape};
use crate::scope::{current_site, try_op};
use crate::{Axes, DType, Number, PerAxis, Result, Shape, Tensor};

/// Runs shorter than this, such as a pixel's channels, are too short to copy one by one.
const SHORT_RUN: u64 = 32;

/// What lies beyond the ends of an axis `a b c d`. The names are NumPy's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PadMode {
    /// `k k | a b c d | k k`
    #[default]
    Constant,
    /// `a a | a b c d | d d`
    Edge,
    /// `c b | a b c d | c b`
    Reflect,
    /// `b a | a b c d | d c`
    Symmetric,
    /// `c d | a b c d | a b`
    Wrap,
}

/// Settings for [`Tensor::pad_with`]. A [`PadMode`] converts to it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PadOptions {
    mode: PadMode,
    constant_value: Option<Number>,
}

impl PadOptions {
    /// Zeros.
    pub fn new() -> Self {
        Self::default()
    }

    /// What lies beyond the ends.
    pub fn mode(self, mode: PadMode) -> Self {
        Self { mode, ..self }
    }

    /// The value that [`PadMode::Constant`] pads with.
    pub fn constant_value(self, value: impl Into<Number>) -> Self {
        Self { constant_value: Some(value.into()), ..self }
    }
}

impl From<PadMode> for PadOptions {
    fn from(mode: PadMode) -> Self {
        Self::new().mode(mode)
    }
}

impl PadMode {
    /// The element of an axis of `length` that each of `positions` shows. They lie at most
    /// `overhang` beyond its ends. For `Constant` it is the nearest.
    pub(crate) fn source(self, positions: Tensor, length: usize, overhang: usize) -> Tensor {
        let (last, length) = (length as i64 - 1, length as i64);
        // A remainder is slow, and one turn is nearly always enough.
        let is_near = overhang as u64 <= last as u64;
        let within =
            |period: i64| if is_near { positions.clone() } else { positions.remainder(period) };
        match self {
            _ if overhang == 0 => positions,
            _ if last == 0 => positions.zeros_like(),
            PadMode::Constant | PadMode::Edge => positions.clip(0, last),
            PadMode::Reflect => {
                let at = within(2 * last).abs();
                at.minimum(-&at + 2 * last)
            }
            PadMode::Symmetric => {
                let at = within(2 * length);
                at.maximum(-1 - &at).minimum(-at + (length + last))
            }
            PadMode::Wrap => {
                let at = within(length);
                at.less(0).where_(&at + length, at.less(length).where_(&at, &at - length))
            }
        }
    }
}

fn elements(dims: &[usize]) -> u64 {
    dims.iter().map(|&dim| dim as u64).product()
}

/// The axes that one index runs through, so that a single gather moves them all.
struct Span {
    axes: Range<usize>,
    /// The result's shape.
    result: Shape,
    /// Holds twice any index, as reflection needs.
    dtype: DType,
}

impl Span {
    /// `moved` are in ascending order, and there is at least one.
    fn over(moved: &[usize], result: Shape) -> Span {
        let (start, end) = (moved[0], moved[moved.len() - 1] + 1);
        let end = if elements(&result[end..]) < SHORT_RUN { result.len() } else { end };
        let dtype = if elements(&result[start..end]) < 1 << 30 { DType::I32 } else { DType::I64 };
        Span { axes: start..end, result, dtype }
    }

    /// Row-major positions in the result's `axes`, to broadcast over the rest of the span.
    fn positions(&self, axes: Range<usize>) -> Tensor {
        let dims = [&self.result[axes.clone()], &vec![1; self.axes.end - axes.end]].concat();
        Tensor::new(Shape::new(&dims).and_then(Node::positions)).astype(self.dtype)
    }

    /// How far apart the neighbours along `axis` of `shape` are in the span.
    fn stride(&self, shape: &Shape, axis: usize) -> u64 {
        elements(&shape[axis + 1..self.axes.end])
    }

    /// A value for each place in the span, to broadcast over the result.
    fn aligned(&self, values: Tensor) -> Result<Tensor> {
        let trailing = vec![1; self.result.len() - self.axes.end];
        Ok(values.reshape([&values.shape()?[..], &trailing].concat()))
    }

    /// `indices` are positions in the span of `x`, from its end if negative.
    fn gather(&self, x: &Tensor, indices: Tensor) -> Result<Node> {
        let merged = |shape: &Shape| {
            let length = axis_length(elements(&shape[self.axes.clone()]).into())?;
            Shape::new(&[&shape[..self.axes.start], &[length], &shape[self.axes.end..]].concat())
        };
        let indices = self.aligned(indices)?.node()?.broadcast(&self.result)?;
        let indices = indices.reshape(merged(&self.result)?)?;
        let source = x.node()?.reshape(merged(&x.shape()?)?)?;
        source.gather(self.axes.start, &indices, current_site())?.reshape(self.result.clone())
    }
}

/// Pads with the elements that `mode` picks.
fn extend(x: &Tensor, widths: &[(usize, usize)], mode: PadMode, span: &Span) -> Result<Node> {
    let shape = x.shape()?;
    // From the inside out, so that all but the outermost sum are small tables.
    let terms = span.axes.clone().rev().map(|axis| {
        let (before, after) = widths[axis];
        let positions = span.positions(axis..axis + 1);
        let positions = if before == 0 { positions } else { positions - before };
        let source = mode.source(positions, shape[axis], before.max(after));
        if axis + 1 == span.axes.end { source } else { source * span.stride(&shape, axis) }
    });
    span.gather(x, terms.reduce(|inner, outer| outer + inner).expect("a span has an axis"))
}

fn surround(
    x: &Tensor,
    widths: &[(usize, usize)],
    padded: &[usize],
    value: Number,
    result: Shape,
) -> Result<Node> {
    let shape = x.shape()?;
    // A concatenation computes `x` straight into its place, where a gather would store it first.
    if let &[axis] = padded {
        let margin = |width: usize| {
            let mut dims = Dims::from_slice(&shape);
            dims[axis] = width;
            value.fill(Shape::new(&dims)?, x.dtype()?)
        };
        let pieces = [margin(widths[axis].0)?, x.node()?.clone(), margin(widths[axis].1)?];
        return Node::concat(&pieces, axis, result);
    }
    let span = Span::over(padded, result);
    let last = padded[padded.len() - 1];
    let inside = padded.iter().map(|&axis| {
        // Taken with the axes after it, the last stays one long run.
        let end = if axis == last { span.axes.end } else { axis + 1 };
        let unit = elements(&shape[axis + 1..end]);
        let (first, positions) = (widths[axis].0 as u64 * unit, span.positions(axis..end));
        positions.greater_equal(first) & positions.less(first + shape[axis] as u64 * unit)
    });
    let inside = span.aligned(inside.reduce(|a, b| a & b).expect("an axis is padded"))?;
    let nearest = extend(x, widths, PadMode::Edge, &span)?;
    inside.node()?.broadcast(&span.result)?.select(&nearest, &value.fill(span.result, x.dtype()?)?)
}

/// `shifts` are below the lengths of their axes, and 0 for an axis that stays.
fn rolled(x: &Tensor, shifts: &[u64]) -> Result<Node> {
    let moved = Vec::from_iter((0..shifts.len()).filter(|&axis| shifts[axis] > 0));
    if moved.is_empty() {
        return x.node().cloned();
    }
    let span = Span::over(&moved, x.shape()?);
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

impl Tensor {
    /// Adds zeros at the ends of each axis. `widths` is one width for all ends (`1`), one
    /// `(before, after)` for all axes, or a list with a pair for each axis.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1, 2]).pad((1, 2)).to_vec::<i32>()?, [0, 1, 2, 0, 0]);
    /// assert_eq!(Tensor::ones([2, 3]).pad([(0, 0), (1, 1)]).shape()?, [2, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn pad(&self, widths: impl Into<PerAxis<(usize, usize)>>) -> Tensor {
        self.pad_with(widths, PadOptions::new())
    }

    /// [`Tensor::pad`] with another value, or with the tensor's own elements. A width may be
    /// greater than its axis.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([1, 2, 3]);
    /// assert_eq!(x.pad_with(2, PadMode::Reflect).to_vec::<i32>()?, [3, 2, 1, 2, 3, 2, 1]);
    /// let nines = PadOptions::new().constant_value(9);
    /// assert_eq!(x.pad_with((0, 1), nines).to_vec::<i32>()?, [1, 2, 3, 9]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn pad_with(
        &self,
        widths: impl Into<PerAxis<(usize, usize)>>,
        options: impl Into<PadOptions>,
    ) -> Tensor {
        let (widths, PadOptions { mode, constant_value }) = (widths.into(), options.into());
        try_op("pad", || {
            let shape = self.shape()?;
            let widths = widths.resolve("widths", shape.len())?;
            let dims = shape.iter().zip(&widths).map(|(&length, &(before, after))| {
                axis_length(before as u128 + length as u128 + after as u128)
            });
            let result = Shape::new(&dims.collect::<Result<Dims>>()?)?;
            let value = constant_value.unwrap_or(0.into());
            let padded = Vec::from_iter((0..shape.len()).filter(|&axis| widths[axis] != (0, 0)));
            match (mode, padded.iter().find(|&&axis| shape[axis] == 0)) {
                _ if padded.is_empty() => self.node().cloned(),
                (PadMode::Constant, _) | (_, None) if shape.size() == 0 => {
                    value.fill(result, self.dtype()?)
                }
                (PadMode::Constant, _) => surround(self, &widths, &padded, value, result),
                (_, None) => extend(self, &widths, mode, &Span::over(&padded, result)),
                (_, Some(axis)) => {
                    Err(bad_shape(&shape, format!("elements on axis {axis} to pad it with")))
                }
            }
        })
    }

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
            rolled(&x, &shifts)?.reshape(self.shape()?)
        })
    }
}
