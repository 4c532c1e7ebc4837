//! Folds over any axes.

use warpweft_core::graph::Node;
use warpweft_core::{Dims, Number, ReduceOp};

use super::bad_shape;
use super::complex::arithmetic::row_products;
use crate::operand::widened;
use crate::scope::{op, try_op};
use crate::{Axes, DType, Result, Shape, Tensor};

/// A shape's axes, divided into those that a reduction keeps and those that it folds.
pub(crate) struct Split {
    /// The kept axes, then the folded ones.
    pub order: Dims,
    pub result: Shape,
    /// The elements that fold into each result.
    pub count: u64,
}

impl Split {
    pub fn new(shape: &Shape, axes: &Axes) -> Result<Split> {
        let chosen = axes.resolve(shape.len())?;
        let (mut order, folded): (Dims, Dims) =
            (0..shape.len()).partition(|axis| !chosen.contains(axis));
        let count = folded.iter().map(|&axis| shape[axis] as u64).product();
        let dims: Dims = match axes.keep {
            true => (0..shape.len())
                .map(|axis| if folded.contains(&axis) { 1 } else { shape[axis] })
                .collect(),
            false => order.iter().map(|&axis| shape[axis]).collect(),
        };
        order.extend(folded);
        Ok(Split { order, result: Shape::new(&dims)?, count })
    }
}

/// Folds in a type of at least 32 bits. `identity` is the result for no elements, if there is one.
fn fold(node: &Node, op: ReduceOp, axes: &Axes, identity: Option<i128>) -> Result<Node> {
    let Split { order, result, count } = Split::new(node.shape(), axes)?;
    let dtype = widened(node.dtype());
    match (count, identity) {
        (0, Some(identity)) => Ok(Node::scalar(Number::Int(identity), result, dtype)),
        (0, None) => {
            Err(bad_shape(node.shape(), "at least one element along the axes that it reduces"))
        }
        _ if op.is_position() && count > 1 << 31 => {
            Err(bad_shape(node.shape(), "at most 2^31 elements along the axes that it searches"))
        }
        _ if op == ReduceOp::Prod && dtype.is_complex() => {
            let rows = Tensor::new(node.permute(&order)).reshape([result.size(), count]);
            row_products(&rows)?.node()?.reshape(result)
        }
        _ if order.is_sorted() => node.cast(dtype)?.reduce(op, result),
        _ => node.cast(dtype)?.permute(&order)?.reduce(op, result),
    }
}

impl Tensor {
    #[track_caller]
    fn total(&self, name: &'static str, op: ReduceOp, axes: Axes, identity: i128) -> Tensor {
        try_op(name, || {
            let (total, dtype) = (fold(self.node()?, op, &axes, Some(identity))?, self.dtype()?);
            if dtype.is_float() { total.cast(dtype) } else { Ok(total) }
        })
    }

    #[track_caller]
    fn extreme(&self, name: &'static str, op: ReduceOp, axes: Axes) -> Tensor {
        try_op(name, || {
            let found = fold(self.node()?, op, &axes, None)?;
            if op.is_position() { Ok(found) } else { found.cast(self.dtype()?) }
        })
    }

    #[track_caller]
    fn truth(&self, name: &'static str, op: ReduceOp, axes: Axes, identity: i128) -> Tensor {
        try_op(name, || {
            fold(&self.node()?.cast(DType::Bool)?, op, &axes, Some(identity))?.cast(DType::Bool)
        })
    }

    /// The sum over `axes`. Booleans and narrow integers widen to 32 bits.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([[1, 2], [3, 4]]);
    /// assert_eq!(x.sum(-1).to_vec::<i32>()?, [3, 7]);
    /// assert_eq!(x.sum(..).to_vec::<i32>()?, [10]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn sum(&self, axes: impl Into<Axes>) -> Tensor {
        self.total("sum", ReduceOp::Sum, axes.into(), 0)
    }

    /// The product over `axes`. Booleans and narrow integers widen to 32 bits.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([[1, 2], [3, 4]]).prod(0).to_vec::<i32>()?, [3, 8]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn prod(&self, axes: impl Into<Axes>) -> Tensor {
        self.total("prod", ReduceOp::Prod, axes.into(), 1)
    }

    /// The least value over `axes`, and NaN if any is.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([[1, 5], [3, 4]]).min(0).to_vec::<i32>()?, [1, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn min(&self, axes: impl Into<Axes>) -> Tensor {
        self.extreme("min", ReduceOp::Min, axes.into())
    }

    /// The greatest value over `axes`, and NaN if any is.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([[1, 5], [3, 4]]).max(0).to_vec::<i32>()?, [3, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn max(&self, axes: impl Into<Axes>) -> Tensor {
        self.extreme("max", ReduceOp::Max, axes.into())
    }

    /// The greatest value minus the least over `axes`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([[1, 7], [5, 3]]).ptp(-1).to_vec::<i32>()?, [6, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn ptp(&self, axes: impl Into<Axes>) -> Tensor {
        let axes = axes.into();
        op("ptp", || self.max(&axes) - self.min(&axes))
    }

    /// The `i32` position of the first NaN, or else of the first least value. Several axes
    /// count as one, in row-major order.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([4, 1, 1]).argmin(0).to_vec::<i32>()?, [1]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn argmin(&self, axes: impl Into<Axes>) -> Tensor {
        self.extreme("argmin", ReduceOp::ArgMin, axes.into())
    }

    /// The `i32` position of the first NaN, or else of the first greatest value. Several axes
    /// count as one, in row-major order.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([[1, 5], [7, 4]]).argmax(..).to_vec::<i32>()?, [2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn argmax(&self, axes: impl Into<Axes>) -> Tensor {
        self.extreme("argmax", ReduceOp::ArgMax, axes.into())
    }

    /// Whether any element over `axes` is true or not zero.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([[0, 5], [0, 0]]).any(1).to_vec::<bool>()?, [true, false]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn any(&self, axes: impl Into<Axes>) -> Tensor {
        self.truth("any", ReduceOp::Max, axes.into(), 0)
    }

    /// Whether every element over `axes` is true or not zero.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([[0, 5], [1, 2]]).all(1).to_vec::<bool>()?, [false, true]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn all(&self, axes: impl Into<Axes>) -> Tensor {
        self.truth("all", ReduceOp::Min, axes.into(), 1)
    }
}
