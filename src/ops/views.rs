//! Ops that change only how elements are indexed. They copy nothing.

use warpweft_core::kernel::Access;
use warpweft_core::{Dims, MAX_RANK, sort_axes};

use super::{axis_length, bad_argument, bad_shape};
use crate::axes::resolve_axis;
use crate::scope::{op, try_op};
use crate::{Axes, ErrorKind, Result, Shape, Tensor};

/// The lengths that `wanted` stands for, if they hold `size` elements.
fn infer_dims(wanted: &[i64], size: u64) -> Option<Vec<u64>> {
    let mut given = wanted.iter().filter(|&&dim| dim != -1);
    let known = given
        .try_fold(1u64, |product, &dim| Some(product.saturating_mul(u64::try_from(dim).ok()?)))?;
    let inferred = match wanted.iter().filter(|&&dim| dim == -1).count() {
        0 if known == size => 0,
        1 if size.checked_rem(known)? == 0 => size / known,
        _ => return None,
    };
    Some(wanted.iter().map(|&dim| u64::try_from(dim).unwrap_or(inferred)).collect())
}

impl Tensor {
    /// The same elements, in row-major order, in another shape. One length may be −1, to be
    /// worked out.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::arange(6).reshape([-1, 2]).shape()?, [3, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn reshape<Length: Copy + TryInto<i64>>(&self, shape: impl AsRef<[Length]>) -> Tensor {
        let to: Vec<i64> =
            shape.as_ref().iter().map(|&dim| dim.try_into().unwrap_or(i64::MAX)).collect();
        try_op("reshape", || {
            let from = self.shape()?;
            if to.iter().any(|&dim| dim < -1) || to.iter().filter(|&&dim| dim == -1).count() > 1 {
                return Err(bad_argument("shape", to, "lengths of 0 or more, and at most one -1"));
            }
            let lengths = infer_dims(&to, from.size()).ok_or(ErrorKind::Reshape { from, to })?;
            let dims = lengths.into_iter().map(|length| axis_length(length.into()));
            self.node()?.reshape(Shape::new(&dims.collect::<Result<Dims>>()?)?)
        })
    }

    /// All the elements along one axis.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::zeros([2, 3]).flatten().shape()?, [6]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "ravel")]
    pub fn flatten(&self) -> Tensor {
        op("flatten", || self.reshape([-1]))
    }

    /// Inserts axes of length 1 at these positions of the result.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::zeros([2, 3]).expand_dims([0, -1]).shape()?, [1, 2, 3, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "unsqueeze")]
    pub fn expand_dims(&self, axes: impl Into<Axes>) -> Tensor {
        let axes = axes.into();
        try_op("expand_dims", || {
            let mut dims = Dims::from_slice(self.node()?.shape());
            let rank = dims.len()
                + axes.count().ok_or_else(|| bad_argument("axes", .., "a list of positions"))?;
            if rank > MAX_RANK {
                return Err(ErrorKind::TooManyAxes { rank, limit: MAX_RANK }.into());
            }
            let mut positions = axes.resolve(rank)?;
            sort_axes(&mut positions, |&position| position);
            positions.into_iter().for_each(|position| dims.insert(position, 1));
            self.node()?.reshape(Shape::new(&dims)?)
        })
    }

    /// Removes these axes of length 1. `..` removes every axis that has length 1.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::zeros([1, 3, 1]).squeeze(0).shape()?, [3, 1]);
    /// assert_eq!(Tensor::zeros([1, 3, 1]).squeeze(..).shape()?, [3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn squeeze(&self, axes: impl Into<Axes>) -> Tensor {
        let axes = axes.into();
        try_op("squeeze", || {
            let shape = self.shape()?;
            let chosen = axes.resolve(shape.len())?;
            if let (Some(_), Some(axis)) =
                (axes.count(), chosen.iter().find(|&&axis| shape[axis] != 1))
            {
                return Err(bad_shape(&shape, format!("length 1 on axis {axis}")));
            }
            let kept = (0..shape.len()).filter(|axis| shape[*axis] != 1 || !chosen.contains(axis));
            self.node()?.reshape(Shape::new(&kept.map(|axis| shape[axis]).collect::<Dims>())?)
        })
    }

    /// Repeats the elements to fill `shape`, by NumPy's broadcasting rule.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1, 2]).broadcast_to([2, 2]).to_vec::<i32>()?, [1, 2, 1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn broadcast_to(&self, shape: impl AsRef<[usize]>) -> Tensor {
        try_op("broadcast_to", || {
            let (from, to) = (self.shape()?, Shape::new(shape.as_ref())?);
            if !from.broadcast(&to).is_ok_and(|both| both == to) {
                return Err(ErrorKind::BroadcastTo { from, to }.into());
            }
            self.node()?.broadcast(&to)
        })
    }

    /// Reorders the axes: the result's axis `i` is this tensor's `axes[i]`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::zeros([2, 3, 4]).permute_dims([2, 0, 1]).shape()?, [4, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn permute_dims(&self, axes: impl Into<Axes>) -> Tensor {
        try_op("permute_dims", || {
            let order = axes.into().resolve(self.ndim()?)?;
            if order.len() != self.ndim()? {
                return Err(bad_shape(
                    &self.shape()?,
                    format!("{} axes to put in the order {order:?}", order.len()),
                ));
            }
            self.node()?.permute(&order)
        })
    }

    /// Reverses the order of the axes, like NumPy's `.T`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([[1, 2], [3, 4]]).transpose().to_vec::<i32>()?, [1, 3, 2, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "t")]
    pub fn transpose(&self) -> Tensor {
        try_op("transpose", || self.node()?.permute(&(0..self.ndim()?).rev().collect::<Dims>()))
    }

    /// Transposes each matrix, by swapping the last two axes.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::zeros([2, 3, 4]).matrix_transpose().shape()?, [2, 4, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn matrix_transpose(&self) -> Tensor {
        op("matrix_transpose", || self.swapaxes(-2, -1))
    }

    /// Exchanges two axes.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::zeros([2, 3, 4]).swapaxes(0, -1).shape()?, [4, 3, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn swapaxes(&self, first: isize, second: isize) -> Tensor {
        try_op("swapaxes", || {
            let mut order: Dims = (0..self.ndim()?).collect();
            order.swap(resolve_axis(first, self.ndim()?)?, resolve_axis(second, self.ndim()?)?);
            self.node()?.permute(&order)
        })
    }

    /// Moves the `source` axes to the `destination` positions, and keeps the others in order.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::zeros([2, 3, 4]).moveaxis(0, -1).shape()?, [3, 4, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn moveaxis(&self, source: impl Into<Axes>, destination: impl Into<Axes>) -> Tensor {
        try_op("moveaxis", || {
            let rank = self.ndim()?;
            let (source, destination) =
                (source.into().resolve(rank)?, destination.into().resolve(rank)?);
            if source.len() != destination.len() {
                return Err(bad_argument("destination", destination, "as many axes as `source`"));
            }
            let mut order: Dims = (0..rank).filter(|axis| !source.contains(axis)).collect();
            let mut moves: Vec<(usize, usize)> = destination.into_iter().zip(source).collect();
            sort_axes(&mut moves, |&(position, _)| position);
            moves.into_iter().for_each(|(position, axis)| order.insert(position, axis));
            self.node()?.permute(&order)
        })
    }

    /// Reverses the elements along these axes.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([[1, 2], [3, 4]]).flip(1).to_vec::<i32>()?, [2, 1, 4, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn flip(&self, axes: impl Into<Axes>) -> Tensor {
        try_op("flip", || {
            let shape = self.shape()?;
            let mut layout = Access::contiguous(&shape);
            for axis in axes.into().resolve(shape.len())? {
                layout.offset += (shape[axis] as i64 - 1) * layout.strides[axis];
                layout.strides[axis] *= -1;
            }
            self.node()?.view(shape, layout)
        })
    }
}
