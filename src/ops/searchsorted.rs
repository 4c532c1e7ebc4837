//! Finding where values belong among sorted ones.

use warpweft_core::graph::Node;
use warpweft_core::routine::{Order, Routine, Search};

use super::bad_shape;
use super::sorting::{ordered, ordered_length, to_keys};
use crate::scope::try_op;
use crate::{DType, Operand, Shape, Tensor};

/// Which end of a run of equal values a search finds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Side {
    /// The position of the first.
    #[default]
    Left,
    /// The position after the last.
    Right,
}

/// Settings for [`Tensor::searchsorted_with`]. A [`Side`] converts to it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SearchsortedOptions {
    side: Side,
    sorter: Option<Tensor>,
}

impl SearchsortedOptions {
    /// The left side, in a tensor that is sorted.
    pub fn new() -> Self {
        Self::default()
    }

    /// Which end of a run of equal values to find.
    pub fn side(self, side: Side) -> Self {
        Self { side, ..self }
    }

    /// The positions that sort the tensor, if it is not sorted itself.
    pub fn sorter(self, sorter: impl Into<Tensor>) -> Self {
        Self { sorter: Some(sorter.into()), ..self }
    }
}

impl From<Side> for SearchsortedOptions {
    fn from(side: Side) -> Self {
        Self::new().side(side)
    }
}

impl Tensor {
    /// The first `i32` position at which each of `values` could go into this sorted vector and
    /// keep it sorted. NaN belongs last.
    ///
    /// ```
    /// # use warpweft::*;
    /// let sorted = Tensor::from([1, 3, 3, 8]);
    /// assert_eq!(sorted.searchsorted(Tensor::from([3, 0, 9])).to_vec::<i32>()?, [1, 0, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "bucketize", alias = "digitize")]
    pub fn searchsorted(&self, values: impl Into<Operand>) -> Tensor {
        self.searchsorted_with(values, Side::Left)
    }

    /// [`Tensor::searchsorted`] for either side, or through the positions that sort this vector.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1, 3, 3, 8]).searchsorted_with(3, Side::Right).item::<i32>()?, 3);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn searchsorted_with(
        &self,
        values: impl Into<Operand>,
        options: impl Into<SearchsortedOptions>,
    ) -> Tensor {
        let (values, SearchsortedOptions { side, sorter }) = (values.into(), options.into());
        try_op("searchsorted", || {
            let own = self.shape()?;
            if own.len() != 1 {
                return Err(bad_shape(&own, "one axis of sorted values"));
            }
            let length = ordered_length(&own, 0)? as u64;
            let sorted = match sorter {
                Some(sorter) if sorter.shape()? != own => {
                    return Err(bad_shape(&sorter.shape()?, format!("a sorter of shape {own}")));
                }
                Some(sorter) => self.take(sorter, 0),
                None => self.clone(),
            };
            let dtype = ordered(values.promote(sorted.dtype()?)?)?;
            let shape = values.broadcast_shape(&Shape::new(&[])?)?;
            let values = Tensor::new(values.to_node(&shape, dtype));
            if length == 0 {
                return values.zeros_like().astype(DType::I32).into_node();
            }
            let (order, after_equals) = (Order::of(dtype, false), side == Side::Right);
            let search = Search { length, queries: shape.size(), order, after_equals };
            let operands = [&to_keys(&sorted.astype(dtype))?, &to_keys(&values)?];
            Node::routine(Routine::Search(search), &operands, shape, DType::I32)
        })
    }
}
