//! Reductions by key: counts, sums, products and extremes of the rows that share an id.

use warpweft_core::Number;
use warpweft_core::graph::Node;
use warpweft_core::routine::ScanOp;

use super::bad_shape;
use super::scatter::{Combine, scatter};
use crate::operand::widened;
use crate::scope::try_op;
use crate::{DType, Result, Shape, Tensor};

/// Settings for [`Tensor::bincount_with`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct BincountOptions {
    weights: Option<Tensor>,
}

impl BincountOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// What each value adds to its bin, in place of 1. They have the values' shape.
    pub fn weights(self, weights: impl Into<Tensor>) -> Self {
        Self { weights: Some(weights.into()) }
    }
}

/// The result for a segment with no rows.
fn identity(combine: Combine, dtype: DType) -> Number {
    let op = match combine {
        Combine::Set | Combine::Add => ScanOp::Sum,
        Combine::Multiply => ScanOp::Prod,
        Combine::Min => ScanOp::Min,
        Combine::Max => ScanOp::Max,
    };
    super::scan::identity(op, dtype)
}

/// Folds the rows of `data`, whose first axes are those of `ids`, into `segments` rows.
fn by_key(data: &Tensor, ids: &Tensor, segments: usize, combine: Combine) -> Result<Node> {
    let (shape, keyed) = (data.shape()?, ids.shape()?);
    let Some(row) = shape.strip_prefix(&keyed[..]) else {
        return Err(bad_shape(&keyed, format!("ids with the first axes of {shape}")));
    };
    let dtype = match (data.dtype()?, combine) {
        (dtype, Combine::Add | Combine::Multiply) if !dtype.is_float() => widened(dtype),
        (dtype, _) => dtype,
    };
    let result = Shape::new(&[&[segments], row].concat())?;
    let empty = Node::scalar(identity(combine, dtype), result, dtype);
    scatter(&empty, 0, ids, &data.node()?.cast(dtype)?, combine)
}

/// How many of `bins` name each of `0..length`, or the sum of their weights.
pub(crate) fn count_bins(bins: &Tensor, length: usize, weights: Option<&Tensor>) -> Result<Node> {
    let shape = bins.shape()?;
    let weights = weights.cloned().unwrap_or_else(|| Tensor::full(&shape, 1));
    if weights.shape()? != shape {
        return Err(bad_shape(&weights.shape()?, format!("weights of the shape {shape}")));
    }
    by_key(&weights, bins, length, Combine::Add)
}

impl Tensor {
    /// How often each of `0..length` occurs among these integers or booleans, as `i32`. Other
    /// values are not counted.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([3, 0, 3, 1]).bincount(5).to_vec::<i32>()?, [1, 1, 0, 2, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn bincount(&self, length: usize) -> Tensor {
        self.bincount_with(length, BincountOptions::new())
    }

    /// [`Tensor::bincount`] that sums weights. The result has the type of their `sum`.
    ///
    /// ```
    /// # use warpweft::*;
    /// let options = BincountOptions::new().weights([0.5f32, 2.0, 0.25]);
    /// assert_eq!(Tensor::from([1, 0, 1]).bincount_with(2, options).to_vec::<f32>()?, [2.0, 0.75]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn bincount_with(&self, length: usize, options: BincountOptions) -> Tensor {
        try_op("bincount", || {
            let bins = if self.dtype()? == DType::Bool { &self.astype(DType::I32) } else { self };
            count_bins(bins, length, options.weights.as_ref())
        })
    }

    /// Sums the rows that share an id, like `jax.ops.segment_sum`.
    ///
    /// `ids` has an integer for each position on the first axis, or on the first several, in any
    /// order. Rows whose id is not in `0..segments` are left out.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([[1, 2], [3, 4], [5, 6]]);
    /// assert_eq!(x.segment_sum([2, 0, 2], 3).to_vec::<i32>()?, [3, 4, 0, 0, 6, 8]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "sum_by_key", alias = "unsorted_segment_sum")]
    pub fn segment_sum(&self, ids: impl Into<Tensor>, segments: usize) -> Tensor {
        let ids = ids.into();
        try_op("segment_sum", || by_key(self, &ids, segments, Combine::Add))
    }

    /// [`Tensor::segment_sum`] for products. A segment with no rows gives 1.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([2, 3, 4]).segment_prod([2, 0, 2], 3).to_vec::<i32>()?, [3, 1, 8]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "product_by_key")]
    pub fn segment_prod(&self, ids: impl Into<Tensor>, segments: usize) -> Tensor {
        let ids = ids.into();
        try_op("segment_prod", || by_key(self, &ids, segments, Combine::Multiply))
    }

    /// [`Tensor::segment_sum`] for least values. A segment with no rows gives infinity, or the
    /// type's greatest value.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([2, 3, 4]).segment_min([1, 0, 1], 2).to_vec::<i32>()?, [3, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "min_by_key")]
    pub fn segment_min(&self, ids: impl Into<Tensor>, segments: usize) -> Tensor {
        let ids = ids.into();
        try_op("segment_min", || by_key(self, &ids, segments, Combine::Min))
    }

    /// [`Tensor::segment_sum`] for greatest values. A segment with no rows gives minus infinity,
    /// or the type's least value.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([2, 3, 4]).segment_max([1, 0, 1], 2).to_vec::<i32>()?, [3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "max_by_key")]
    pub fn segment_max(&self, ids: impl Into<Tensor>, segments: usize) -> Tensor {
        let ids = ids.into();
        try_op("segment_max", || by_key(self, &ids, segments, Combine::Max))
    }
}
