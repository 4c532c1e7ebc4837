//! Differences between neighbours, and derivatives estimated from them.

use warpweft_core::{Dims, refuse_complex};

use super::lists::along;
use super::{bad_argument, bad_shape};
use crate::axes::resolve_axis;
use crate::operand::{inexact, widened};
use crate::scope::try_op;
use crate::{DType, Operand, Result, Shape, Tensor};

/// Each order is more work to plan, whatever the tensor's size.
const MAX_ORDER: usize = 1024;

/// Settings for [`Tensor::diff_with`].
#[derive(Clone, Debug)]
#[must_use]
pub struct DiffOptions {
    n: usize,
    prepend: Option<Operand>,
    append: Option<Operand>,
}

impl Default for DiffOptions {
    fn default() -> Self {
        Self { n: 1, prepend: None, append: None }
    }
}

impl DiffOptions {
    /// First differences.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many times to take differences, at most 1,024.
    pub fn n(self, n: usize) -> Self {
        Self { n, ..self }
    }

    /// What to join to the start of the axis first. A single value fills one position.
    pub fn prepend(self, values: impl Into<Operand>) -> Self {
        Self { prepend: Some(values.into()), ..self }
    }

    /// What to join to the end of the axis first.
    pub fn append(self, values: impl Into<Operand>) -> Self {
        Self { append: Some(values.into()), ..self }
    }
}

/// Settings for [`Tensor::gradient_with`].
#[derive(Clone, Debug)]
#[must_use]
pub struct GradientOptions {
    spacing: Operand,
    edge_order: usize,
}

impl Default for GradientOptions {
    fn default() -> Self {
        Self { spacing: 1.into(), edge_order: 1 }
    }
}

impl GradientOptions {
    /// Samples 1 apart, and first-order differences at the ends.
    pub fn new() -> Self {
        Self::default()
    }

    /// The distance between samples, or a vector of their coordinates.
    pub fn spacing(self, spacing: impl Into<Operand>) -> Self {
        Self { spacing: spacing.into(), ..self }
    }

    /// The order of accuracy at the ends: 1 or 2.
    pub fn edge_order(self, edge_order: usize) -> Self {
        Self { edge_order, ..self }
    }
}

fn difference(x: &Tensor, axis: usize) -> Tensor {
    let (later, earlier) = (along(x, axis, 1..), along(x, axis, ..-1));
    if matches!(x.dtype(), Ok(DType::Bool)) { later ^ earlier } else { later - earlier }
}

/// `a - b`, for tensors of one type, as the float type `dtype`. Integers are subtracted before
/// they are rounded, so timestamps keep their gaps, and they cannot overflow.
pub(super) fn gap(a: &Tensor, b: &Tensor, dtype: DType) -> Tensor {
    let unsigned = match a.dtype() {
        Ok(DType::I32 | DType::U32) => DType::U32,
        Ok(DType::I64 | DType::U64) => DType::U64,
        _ => return a.astype(dtype) - b.astype(dtype),
    };
    let size = (a.maximum(b) - a.minimum(b)).astype(unsigned).astype(dtype);
    a.less(b).where_(-&size, size)
}

/// The [`gap`] from each element along `axis` to the one `step` after it.
fn gaps_along(x: &Tensor, axis: usize, step: isize, dtype: DType) -> Tensor {
    gap(&along(x, axis, step..), &along(x, axis, ..-step), dtype)
}

/// `values` as a piece to join to `x` along `axis`.
fn piece_beside(x: &Tensor, axis: usize, values: &Operand) -> Result<Tensor> {
    let mut shape = values.broadcast_shape(&Shape::scalar())?;
    if shape.is_empty() {
        let mut dims = Dims::from_slice(&x.shape()?);
        dims[axis] = 1;
        shape = Shape::new(&dims)?;
    }
    Ok(Tensor::new(values.to_node(&shape, values.promote(x.dtype()?)?)))
}

impl Tensor {
    /// Each element along `axis` less the one before it. Booleans give whether the two differ.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1, 4, 9, 16]).diff(-1).to_vec::<i32>()?, [3, 5, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "diff1", alias = "diff2")]
    pub fn diff(&self, axis: isize) -> Tensor {
        self.diff_with(axis, DiffOptions::new())
    }

    /// [`Tensor::diff`] of a higher order, or with values joined to the ends.
    ///
    /// ```
    /// # use warpweft::*;
    /// let options = DiffOptions::new().n(2).prepend(0);
    /// assert_eq!(Tensor::from([1, 4, 9]).diff_with(0, options).to_vec::<i32>()?, [2, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn diff_with(&self, axis: isize, options: DiffOptions) -> Tensor {
        try_op("diff", || {
            let axis = resolve_axis(axis, self.ndim()?)?;
            if options.n > MAX_ORDER {
                return Err(bad_argument("n", options.n, "at most 1,024"));
            }
            let [before, after] = [options.prepend, options.append]
                .map(|values| values.map(|it| piece_beside(self, axis, &it)).transpose());
            let pieces = [before?, Some(self.clone()), after?].into_iter().flatten();
            let joined = Tensor::concat(pieces, axis as isize);
            (0..options.n).fold(joined, |x, _| difference(&x, axis)).into_node()
        })
    }

    /// The slope along `axis` at each sample, by central differences, and one-sided ones at the
    /// ends.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1, 4, 9, 16]).gradient(0).to_vec::<f32>()?, [3.0, 4.0, 6.0, 7.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn gradient(&self, axis: isize) -> Tensor {
        self.gradient_with(axis, GradientOptions::new())
    }

    /// [`Tensor::gradient`] with a spacing, or more accurate ends.
    ///
    /// ```
    /// # use warpweft::*;
    /// let options = GradientOptions::new().spacing(0.5).edge_order(2);
    /// let slopes = Tensor::from([1, 4, 9]).gradient_with(0, options);
    /// assert_eq!(slopes.to_vec::<f32>()?, [4.0, 8.0, 12.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn gradient_with(&self, axis: isize, options: GradientOptions) -> Tensor {
        let GradientOptions { spacing, edge_order } = options;
        try_op("gradient", || {
            let (shape, axis) = (self.shape()?, resolve_axis(axis, self.ndim()?)?);
            if !matches!(edge_order, 1 | 2) {
                return Err(bad_argument("edge_order", edge_order, "1 or 2"));
            } else if shape[axis] <= edge_order {
                let needed = format!("at least {} elements on axis {axis}", edge_order + 1);
                return Err(bad_shape(&shape, needed));
            }
            let dtype = spacing.promote(inexact(self.dtype()?))?;
            let (wide, given) = (widened(dtype), spacing.broadcast_shape(&Shape::scalar())?);
            let own = refuse_complex(spacing.promote(DType::Bool)?)?;
            let held = if given.is_empty() { wide.real() } else { own };
            let spacing = Tensor::new(spacing.to_node(&given, held));
            let mut dims = vec![1; shape.len()];
            dims[axis] = shape[axis] - 1;
            let gaps = match given[..] {
                [] => spacing.broadcast_to(dims),
                [length] if length == shape[axis] => {
                    gaps_along(&spacing, 0, 1, wide.real()).reshape(dims)
                }
                _ => {
                    return Err(bad_shape(&given, format!("a spacing of [] or [{}]", shape[axis])));
                }
            };

            let slopes = gaps_along(self, axis, 1, wide) / &gaps;
            let middle = if given.is_empty() {
                gaps_along(self, axis, 2, wide) / (spacing * 2)
            } else {
                let (before, after) = (along(&gaps, axis, ..-1), along(&gaps, axis, 1..));
                let sum = along(&slopes, axis, ..-1) * &after + along(&slopes, axis, 1..) * &before;
                sum / (before + after)
            };
            // Of the second order, it is the slope of the parabola through three samples.
            let end = |outer: usize, inner: usize| {
                let at = |values: &Tensor, at: usize| along(values, axis, at..at + 1);
                let (slope, gap) = (at(&slopes, outer), at(&gaps, outer));
                match edge_order {
                    1 => slope,
                    _ => &slope + (&slope - at(&slopes, inner)) * &gap / (&gap + at(&gaps, inner)),
                }
            };
            let last = shape[axis] - 2;
            let pieces = [end(0, 1), middle, end(last, last.saturating_sub(1))];
            Tensor::concat(pieces.map(|piece| piece.astype(dtype)), axis as isize).into_node()
        })
    }
}
