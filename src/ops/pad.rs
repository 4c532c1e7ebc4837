//! Padding. It is one gather, however many axes it moves, so it fuses into its
//! consumer. A large pad makes the margins of its innermost axis apart, so that
//! the rest is copied in whole rows.

use std::ops::Range;

use warpweft_core::Dims;
use warpweft_core::graph::Node;

use super::span::{LARGE, SHORT_RUN, Span, elements};
use super::{axis_length, bad_shape};
use crate::scope::try_op;
use crate::{DType, Number, PerAxis, Result, Shape, Tensor};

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

/// A tensor that is not empty, and what lies beyond its ends.
struct Extended<'a> {
    x: &'a Tensor,
    mode: PadMode,
    value: Number,
    /// The result's type.
    dtype: DType,
}

impl Extended<'_> {
    /// What lies at these positions along each axis, as one gather.
    fn block(&self, ranges: &[Range<i64>]) -> Result<Node> {
        let shape = self.x.shape()?;
        let result =
            Shape::new(&Dims::from_iter(ranges.iter().map(|r| (r.end - r.start) as usize)))?;
        let whole = |axis: usize| 0..shape[axis] as i64;
        let moved = Vec::from_iter((0..shape.len()).filter(|&axis| ranges[axis] != whole(axis)));
        let is_outside =
            |&axis: &usize| ranges[axis].end <= 0 || ranges[axis].start >= whole(axis).end;
        let fill = self.value.fill(result.clone(), self.dtype)?;
        if moved.is_empty() {
            return self.x.node()?.cast(self.dtype);
        } else if result.size() == 0
            || (self.mode == PadMode::Constant && moved.iter().any(is_outside))
        {
            return Ok(fill);
        }
        let span = Span::over(&moved, &shape, result);
        let positions = |axis: usize| {
            // Broadcast first, the arithmetic fuses and takes no kernel for a table of each axis.
            let places =
                span.positions(axis..axis + 1).broadcast_to(&span.result[span.axes.clone()]);
            if ranges[axis].start == 0 { places } else { places + ranges[axis].start }
        };
        let terms = span.axes.clone().map(|axis| {
            let overhang = (-ranges[axis].start).max(ranges[axis].end - whole(axis).end);
            let source = self.mode.source(positions(axis), shape[axis], overhang as usize);
            if axis + 1 == span.axes.end { source } else { source * span.stride(&shape, axis) }
        });
        let indices = terms.reduce(|a, b| a + b).expect("a span has an axis");
        let picked = span.gather(self.x, indices)?.cast(self.dtype)?;
        if self.mode != PadMode::Constant {
            return Ok(picked);
        }
        let inside = moved.iter().map(|&axis| {
            // Read as unsigned, a negative position is past the end too.
            let unsigned = if span.dtype == DType::I32 { DType::U32 } else { DType::U64 };
            positions(axis).astype(unsigned).less(shape[axis])
        });
        let inside = span.aligned(inside.reduce(|a, b| a & b).expect("an axis has moved"))?;
        inside.node()?.broadcast(&span.result)?.select(&picked, &fill)
    }

    /// `last` is the innermost axis that has a width.
    fn padded(&self, widths: &[(usize, usize)], last: usize, result: Shape) -> Result<Node> {
        let shape = self.x.shape()?;
        let starts = widths.iter().map(|width| -(width.0 as i64));
        let mut ranges = Vec::from_iter(starts.zip(&*result).map(|(at, &n)| at..at + n as i64));
        let is_one_axis = widths[..last].iter().all(|&width| width == (0, 0));
        // A concatenation computes `x` straight into its place, where a gather stores it first.
        let needs_no_gather = self.mode == PadMode::Constant && is_one_axis;
        let has_long_runs = elements(&shape[last + 1..]) >= SHORT_RUN;
        if result.size() < LARGE || (has_long_runs && !needs_no_gather) {
            return self.block(&ranges);
        }
        let (Range { start, end }, length) = (ranges[last].clone(), shape[last] as i64);
        let pieces = [start..0, 0..length, length..end].into_iter().map(|piece| {
            ranges[last] = piece;
            self.block(&ranges)
        });
        Node::concat(&pieces.collect::<Result<Vec<_>>>()?, last, result)
    }
}

/// Pads each axis and converts to `dtype` in one copy.
pub(crate) fn padded_as(
    x: &Tensor,
    widths: &[(usize, usize)],
    options: PadOptions,
    dtype: DType,
) -> Result<Node> {
    let (shape, PadOptions { mode, constant_value }) = (x.shape()?, options);
    let dims = shape.iter().zip(widths).map(|(&length, &(before, after))| {
        axis_length(before as u128 + length as u128 + after as u128)
    });
    let result = Shape::new(&dims.collect::<Result<Dims>>()?)?;
    let value = constant_value.unwrap_or(0.into());
    let mut padded = (0..shape.len()).filter(|&axis| widths[axis] != (0, 0));
    if let Some(axis) = padded.clone().find(|&axis| shape[axis] == 0)
        && mode != PadMode::Constant
    {
        return Err(bad_shape(&shape, format!("elements on axis {axis} to pad it with")));
    }
    match padded.next_back() {
        None => x.node()?.cast(dtype),
        Some(_) if shape.size() == 0 => value.fill(result, dtype),
        Some(last) => Extended { x, mode, value, dtype }.padded(widths, last, result),
    }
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
        let (widths, options) = (widths.into(), options.into());
        try_op("pad", || {
            padded_as(self, &widths.resolve("widths", self.ndim()?)?, options, self.dtype()?)
        })
    }
}
