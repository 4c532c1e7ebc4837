//! Picking elements by a tensor of indices.

use warpweft_core::Dims;
use warpweft_core::graph::Node;
use warpweft_core::runtime::{Fault, FaultSite};

use super::bad_shape;
use crate::axes::resolve_axis;
use crate::scope::{current_site, try_op};
use crate::{DType, ErrorKind, Result, Shape, Tensor};

/// What an index out of range does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum IndexMode {
    /// It is an error at the read. Negative indices count from the end.
    #[default]
    Raise,
    /// It picks the nearest end. Negative indices pick the first element.
    Clip,
    /// It wraps around.
    Wrap,
}

/// Settings for [`Tensor::take_with`]. An [`IndexMode`] converts to it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TakeOptions {
    mode: IndexMode,
}

impl TakeOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// What an index out of range does.
    pub fn mode(self, mode: IndexMode) -> Self {
        Self { mode }
    }
}

impl From<IndexMode> for TakeOptions {
    fn from(mode: IndexMode) -> Self {
        Self::new().mode(mode)
    }
}

/// `indices` as a signed type that also holds `length`, with `mode` applied.
pub(crate) fn prepare(indices: &Tensor, length: usize, mode: IndexMode) -> Result<Tensor> {
    let signed = match indices.dtype()? {
        dtype if !dtype.is_integer() => {
            return Err(ErrorKind::DType { dtype, needed: "integer indices" }.into());
        }
        DType::U64 if mode == IndexMode::Wrap => (indices % length).astype(DType::I64),
        DType::U64 => indices.minimum(i64::MAX).astype(DType::I64),
        dtype if i32::try_from(length).is_ok() => indices.astype(dtype.promote(DType::I32)),
        _ => indices.astype(DType::I64),
    };
    Ok(match mode {
        IndexMode::Raise => signed,
        IndexMode::Clip => signed.clip(0, length.saturating_sub(1)),
        IndexMode::Wrap => signed % length,
    })
}

/// Gathers along `axis`, broadcasting the other axes of `source` and `indices` together.
fn gather(source: &Tensor, axis: usize, indices: &Tensor, mode: IndexMode) -> Result<Node> {
    let (own, wanted) = (source.shape()?, indices.shape()?);
    let mut dims = Dims::from_slice(&own);
    dims[axis] = 1;
    let mismatch = |_| ErrorKind::Broadcast { lhs: own.clone(), rhs: wanted.clone() };
    let shape = Shape::new(&dims)?.broadcast(&wanted).map_err(mismatch)?;
    if own[axis] == 0 && shape.size() > 0 {
        return Err(bad_shape(&own, format!("elements on axis {axis} to take from")));
    }
    dims.copy_from_slice(&shape);
    dims[axis] = own[axis];
    let indices = prepare(indices, own[axis], mode)?.broadcast_to(shape);
    source.broadcast_to(dims).node()?.gather(axis, indices.node()?, current_site())
}

/// Gathers along `axis` by `labels`, whose other axes are those of `source`. A negative one is
/// out of range.
pub(crate) fn take_labels(source: &Tensor, axis: usize, labels: &Tensor) -> Result<Node> {
    let length = source.shape()?[axis];
    let labels = prepare(labels, length, IndexMode::Raise)?.astype(DType::I64);
    let lowered = labels.maximum(i64::MIN + length as i64) - length;
    let site = FaultSite { site: current_site(), meaning: Fault::Label };
    source.node()?.gather(axis, labels.less(0).where_(lowered, &labels).node()?, site)
}

impl Tensor {
    /// Picks along `axis`, which the axes of `indices` replace. A negative index counts from
    /// the end, and one out of range is an error at the read.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(x.take([-1, 0], 1).to_vec::<i32>()?, [3, 1, 6, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "gather")]
    pub fn take(&self, indices: impl Into<Tensor>, axis: isize) -> Tensor {
        self.take_with(indices, axis, TakeOptions::new())
    }

    /// [`Tensor::take`] that clips or wraps its indices.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([10, 20, 30]);
    /// assert_eq!(x.take_with([-1, 7], 0, IndexMode::Clip).to_vec::<i32>()?, [10, 30]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn take_with(
        &self,
        indices: impl Into<Tensor>,
        axis: isize,
        options: impl Into<TakeOptions>,
    ) -> Tensor {
        let indices = indices.into();
        try_op("take", || {
            let (own, wanted) = (self.shape()?, indices.shape()?);
            let axis = resolve_axis(axis, own.len())?;
            let mut along_axis = vec![1; own.len()];
            along_axis[axis] = wanted.size();
            let picked = gather(self, axis, &indices.reshape(along_axis), options.into().mode)?;
            picked.reshape(Shape::new(&[&own[..axis], &wanted, &own[axis + 1..]].concat())?)
        })
    }

    /// Picks along `axis` by indices of the same rank, whose other axes broadcast with this
    /// tensor's.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([[1, 9, 3], [8, 5, 6]]);
    /// assert_eq!(x.take_along_axis(x.argmax(keep(1)), 1).to_vec::<i32>()?, [9, 8]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn take_along_axis(&self, indices: impl Into<Tensor>, axis: isize) -> Tensor {
        let indices = indices.into();
        try_op("take_along_axis", || {
            let rank = self.ndim()?;
            if indices.ndim()? != rank {
                return Err(bad_shape(&indices.shape()?, format!("indices with {rank} axes")));
            }
            gather(self, resolve_axis(axis, rank)?, &indices, IndexMode::Raise)
        })
    }
}
