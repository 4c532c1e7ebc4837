//! Writing elements by a tensor of indices, into a new tensor.

use warpweft_core::graph::Node;
use warpweft_core::kernel::Access;
use warpweft_core::refuse_complex;
use warpweft_core::routine::{Lines, Routine, Scatter, ScatterOp};

use super::bad_shape;
use super::indexing::prepare;
use crate::axes::resolve_axis;
use crate::operand::widened;
use crate::scope::try_op;
use crate::{DType, ErrorKind, IndexMode, Operand, Result, Shape, Tensor};

/// How a value that is put meets the one that is there. Where indices collide, the result is the
/// same on every run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Combine {
    /// It replaces it, and the last of several wins.
    #[default]
    Set,
    /// Their sum, like `numpy.add.at`.
    Add,
    /// Their product.
    Multiply,
    /// The lesser, or NaN if either is.
    Min,
    /// The greater, or NaN if either is.
    Max,
}

/// Settings for [`Tensor::put_with`] and [`Tensor::put_along_axis_with`]. A [`Combine`] or an
/// [`IndexMode`] converts to it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PutOptions {
    combine: Combine,
    mode: IndexMode,
}

impl PutOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// How a value meets the one that is there.
    pub fn combine(self, combine: Combine) -> Self {
        Self { combine, ..self }
    }

    /// What an index out of range does.
    pub fn mode(self, mode: IndexMode) -> Self {
        Self { mode, ..self }
    }
}

impl From<Combine> for PutOptions {
    fn from(combine: Combine) -> Self {
        Self::new().combine(combine)
    }
}

impl From<IndexMode> for PutOptions {
    fn from(mode: IndexMode) -> Self {
        Self::new().mode(mode)
    }
}

/// `values` as `dtype` in their own shape, which must broadcast to `shape`. As in NumPy's
/// assignments, any more axes than `shape` has are dropped if they come first and have length 1.
pub(crate) fn values_for(values: &Operand, shape: &Shape, dtype: DType) -> Result<Node> {
    let own = values.broadcast_shape(&Shape::scalar())?;
    let kept = Shape::new(&own[own.len().saturating_sub(shape.len())..])?;
    let fits = own.iter().rev().skip(shape.len()).all(|&length| length == 1)
        && kept.broadcast(shape).is_ok_and(|both| both == *shape);
    if !fits {
        return Err(ErrorKind::BroadcastTo { from: own, to: shape.clone() }.into());
    }
    let values = values.to_node(&own, dtype)?;
    if kept == own { Ok(values) } else { values.reshape(kept) }
}

fn routine_op(combine: Combine, dtype: DType) -> Result<ScatterOp> {
    let (is_bool, is_complex) = (dtype == DType::Bool, dtype.is_complex());
    if matches!(combine, Combine::Min | Combine::Max) {
        refuse_complex(dtype)?;
    }
    Ok(match combine {
        Combine::Set => ScatterOp::Set,
        Combine::Add if is_bool => ScatterOp::Max,
        Combine::Add => ScatterOp::Add,
        Combine::Multiply if is_complex => ScatterOp::ComplexMul,
        Combine::Multiply => ScatterOp::Mul,
        Combine::Min => ScatterOp::Min,
        Combine::Max => ScatterOp::Max,
    })
}

fn check_length(shape: &Shape, length: u64, what: &str) -> Result<()> {
    match length <= Scatter::MAX_LENGTH {
        true => Ok(()),
        false => Err(bad_shape(shape, format!("fewer than 2^31 {what}"))),
    }
}

/// `node` widened and broadcast to `shape`, or as one element if that stands for all.
fn operand(node: &Node, shape: &Shape) -> Result<Node> {
    let node = node.cast(widened(node.dtype()))?;
    match node.as_scalar() {
        _ if node.dtype().is_complex() => node.broadcast(shape),
        Some(_) => node.view(Shape::scalar(), Access::contiguous(&[])),
        None if node.shape().size() == 1 => Ok(node),
        None => node.broadcast(shape),
    }
}

/// The shape of what `indices` pick from `shape` along `axis`.
fn picked_shape(shape: &[usize], axis: usize, indices: &[usize]) -> Result<Shape> {
    Shape::new(&[&shape[..axis], indices, &shape[axis + 1..]].concat())
}

/// Combines `updates` into `target` along `axis`, leaving out those whose index is negative or
/// too large. `updates` have the target's type, and broadcast to what the indices would pick.
pub(crate) fn scatter(
    target: &Node,
    axis: usize,
    indices: &Tensor,
    updates: &Node,
    combine: Combine,
) -> Result<Node> {
    scatter_seen_as(target.shape(), target, axis, indices, updates, combine)
}

/// [`scatter`] along an axis of another `shape` of the target's size. The result has the target's
/// own, since reshaping it would store a copy.
fn scatter_seen_as(
    shape: &Shape,
    target: &Node,
    axis: usize,
    indices: &Tensor,
    updates: &Node,
    combine: Combine,
) -> Result<Node> {
    let (dtype, count) = (target.dtype(), indices.size()?);
    let (op, mut lines) = (routine_op(combine, dtype)?, Lines::along(shape, axis));
    check_length(shape, lines.length, "places to put in")?;
    check_length(&indices.shape()?, count, "indices")?;
    let indices = match indices.dtype()? {
        dtype if !dtype.is_integer() => {
            return Err(ErrorKind::DType { dtype, needed: "integer indices" }.into());
        }
        dtype if dtype.size() <= 4 => indices.astype(widened(dtype)),
        _ => indices.astype(DType::U64).minimum(lines.length).astype(DType::U32),
    };
    if count == 0 || shape.size() == 0 {
        return Ok(target.clone());
    }
    if op != ScatterOp::ComplexMul {
        lines.inner *= dtype.extent() as u64;
    }
    let (own, picked) = (target.shape(), picked_shape(shape, axis, &indices.shape()?)?);
    // Narrow rows of whole words move as they are, so the target can be updated in place.
    let is_words =
        op == ScatterOp::Set && (lines.inner % 4 * dtype.size() as u64).is_multiple_of(4);
    let (target, updates) = match dtype.size() < 4 && is_words {
        true => (target.clone(), updates.broadcast(&picked)?),
        false => (operand(target, own)?, operand(updates, &picked)?),
    };
    let routine = Routine::Scatter(Scatter { lines, count, op });
    let operands = [&target, indices.node()?, &updates];
    Node::routine(routine, &operands, own.clone(), target.dtype())?.cast(dtype)
}

/// `indices` as `i32` positions along `axis` of `shape`, with `mode` applied.
fn checked(indices: &Tensor, shape: &Shape, axis: usize, mode: IndexMode) -> Result<Tensor> {
    let length = shape[axis];
    check_length(shape, length as u64, "places to put in")?;
    let signed = prepare(indices, length, mode)?;
    if length == 0 && indices.size()? > 0 {
        return Err(bad_shape(shape, format!("elements on axis {axis} to put in")));
    }
    if mode != IndexMode::Raise {
        return Ok(signed.astype(DType::I32));
    }
    // A routine cannot fault, so a gather of zeros does the checking.
    let zero = Tensor::from([0]).broadcast_to([length]).take(&signed, 0);
    Ok(signed.less(0).where_(length, zero) + signed.astype(DType::I32))
}

impl Tensor {
    /// A copy with `values` at `indices` along `axis`: the inverse of [`Tensor::take`].
    ///
    /// The values broadcast to what `take` would give, and are converted to this tensor's type.
    /// Where indices repeat, the last wins. A negative index counts from the end, and one out of
    /// range is an error at the read. If nothing else holds this tensor when the result is
    /// computed, the result takes over its memory and nothing is copied.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(x.put([-1, 0], Tensor::from([9, 0]), 1).to_vec::<i32>()?, [0, 2, 9, 0, 5, 9]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "scatter", alias = "index_put", alias = "index_copy")]
    pub fn put(
        &self,
        indices: impl Into<Tensor>,
        values: impl Into<Operand>,
        axis: isize,
    ) -> Tensor {
        self.put_with(indices, values, axis, PutOptions::new())
    }

    /// [`Tensor::put`] that combines with what is there, or clips or wraps its indices.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([10, 20, 30]);
    /// assert_eq!(x.put_with([2, 0, 2], 1, 0, Combine::Add).to_vec::<i32>()?, [11, 20, 32]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "index_add", alias = "add_at")]
    pub fn put_with(
        &self,
        indices: impl Into<Tensor>,
        values: impl Into<Operand>,
        axis: isize,
        options: impl Into<PutOptions>,
    ) -> Tensor {
        let (indices, values, options) = (indices.into(), values.into(), options.into());
        try_op("put", || {
            let shape = self.shape()?;
            let axis = resolve_axis(axis, shape.len())?;
            let picked = picked_shape(&shape, axis, &indices.shape()?)?;
            let values = values_for(&values, &picked, self.dtype()?)?;
            let indices = checked(&indices, &shape, axis, options.mode)?;
            scatter(self.node()?, axis, &indices, &values, options.combine)
        })
    }

    /// A copy with `values` where [`Tensor::take_along_axis`] would pick. The indices have this
    /// tensor's rank, and on the other axes its lengths or 1.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([[1, 9, 3], [8, 5, 6]]);
    /// assert_eq!(x.put_along_axis(x.argmax(keep(1)), 0, 1).to_vec::<i32>()?, [1, 0, 3, 0, 5, 6]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "scatter_elements")]
    pub fn put_along_axis(
        &self,
        indices: impl Into<Tensor>,
        values: impl Into<Operand>,
        axis: isize,
    ) -> Tensor {
        self.put_along_axis_with(indices, values, axis, PutOptions::new())
    }

    /// [`Tensor::put_along_axis`] that combines with what is there, or clips or wraps its indices.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([[1, 2], [3, 4]]);
    /// let y = x.put_along_axis_with([[0, 0], [1, 0]], 10, 1, Combine::Multiply);
    /// assert_eq!(y.to_vec::<i32>()?, [100, 2, 30, 40]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "scatter_add", alias = "scatter_reduce")]
    pub fn put_along_axis_with(
        &self,
        indices: impl Into<Tensor>,
        values: impl Into<Operand>,
        axis: isize,
        options: impl Into<PutOptions>,
    ) -> Tensor {
        let (indices, values, options) = (indices.into(), values.into(), options.into());
        try_op("put_along_axis", || {
            let (shape, given) = (self.shape()?, indices.shape()?);
            let axis = resolve_axis(axis, shape.len())?;
            let fits = |at: usize| at == axis || given[at] == 1 || given[at] == shape[at];
            if given.len() != shape.len() || !(0..shape.len()).all(fits) {
                let needed = format!("indices that broadcast to {shape} but for axis {axis}");
                return Err(bad_shape(&given, needed));
            }
            let picked = picked_shape(&shape, axis, &given[axis..=axis])?;
            let values = values_for(&values, &picked, self.dtype()?)?;
            let indices = checked(&indices, &shape, axis, options.mode)?;

            // The axes along which the indices vary merge with `axis`, and the rest stay rows.
            let varying = || (0..shape.len()).filter(|&at| at == axis || given[at] != 1);
            let (first, last) = (varying().min().unwrap_or(axis), varying().max().unwrap_or(axis));
            let (merged, own) = (Shape::new(&shape[first..=last])?, axis - first);
            check_length(&shape, merged.size(), "places to put in")?;
            let mut places = indices.reshape(&given[first..=last]);
            if first < last {
                let mut starts = Access::contiguous(&merged);
                let step = std::mem::take(&mut starts.strides[own]);
                let starts = Node::positions(merged.clone())?
                    .view(Shape::new(&picked[first..=last])?, starts);
                places = places * step + Tensor::new(starts);
            }
            let rows = [&shape[..first], &[merged.size() as usize], &shape[last + 1..]].concat();
            let rows = Shape::new(&rows)?;
            scatter_seen_as(&rows, self.node()?, first, &places, &values, options.combine)
        })
    }
}
