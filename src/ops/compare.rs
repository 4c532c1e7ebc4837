//! Comparisons and logic, which give booleans. Any comparison with NaN is false, except `not_equal`.

use warpweft_core::BinaryOp;

use super::elementwise::numeric;
use crate::operand::align;
use crate::scope::{op, try_op};
use crate::{DType, Operand, Tensor};

impl Tensor {
    #[track_caller]
    fn compare_swapped(&self, name: &'static str, primitive: BinaryOp, other: Operand) -> Tensor {
        try_op(name, || {
            align(self, other, numeric).and_then(|(lhs, rhs)| rhs.binary(primitive, &lhs))
        })
    }

    #[track_caller]
    fn logical(&self, name: &'static str, primitive: BinaryOp, other: Operand) -> Tensor {
        self.binary_primitive(name, primitive, other, |_| Ok(DType::Bool))
    }

    /// Whether each pair is equal.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1, 2]).equal(2).to_vec::<bool>()?, [false, true]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn equal(&self, other: impl Into<Operand>) -> Tensor {
        self.binary_primitive("equal", BinaryOp::Eq, other.into(), numeric)
    }

    /// Whether each pair differs.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1, 2]).not_equal(2).to_vec::<bool>()?, [true, false]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn not_equal(&self, other: impl Into<Operand>) -> Tensor {
        op("not_equal", || !self.equal(other))
    }

    /// Whether each element is below `other`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1, 2]).less(2).to_vec::<bool>()?, [true, false]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn less(&self, other: impl Into<Operand>) -> Tensor {
        self.binary_primitive("less", BinaryOp::Lt, other.into(), numeric)
    }

    /// Whether each element is at most `other`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([2, 3]).less_equal(2).to_vec::<bool>()?, [true, false]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn less_equal(&self, other: impl Into<Operand>) -> Tensor {
        self.binary_primitive("less_equal", BinaryOp::Le, other.into(), numeric)
    }

    /// Whether each element is above `other`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([2, 3]).greater(2).to_vec::<bool>()?, [false, true]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn greater(&self, other: impl Into<Operand>) -> Tensor {
        self.compare_swapped("greater", BinaryOp::Lt, other.into())
    }

    /// Whether each element is at least `other`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1, 2]).greater_equal(2).to_vec::<bool>()?, [false, true]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn greater_equal(&self, other: impl Into<Operand>) -> Tensor {
        self.compare_swapped("greater_equal", BinaryOp::Le, other.into())
    }

    /// Whether both are true or not zero.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([0, 2]).logical_and(true).to_vec::<bool>()?, [false, true]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn logical_and(&self, other: impl Into<Operand>) -> Tensor {
        self.logical("logical_and", BinaryOp::And, other.into())
    }

    /// Whether either is true or not zero.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([0, 2]).logical_or(false).to_vec::<bool>()?, [false, true]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn logical_or(&self, other: impl Into<Operand>) -> Tensor {
        self.logical("logical_or", BinaryOp::Or, other.into())
    }

    /// Whether exactly one is true or not zero.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([0, 2]).logical_xor(true).to_vec::<bool>()?, [true, false]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn logical_xor(&self, other: impl Into<Operand>) -> Tensor {
        self.logical("logical_xor", BinaryOp::Xor, other.into())
    }

    /// Whether each element is false or zero.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([0, 2]).logical_not().to_vec::<bool>()?, [true, false]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn logical_not(&self) -> Tensor {
        op("logical_not", || !self.astype(DType::Bool))
    }
}
