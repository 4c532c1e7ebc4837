//! Ops on the bits of integers and booleans.

use warpweft_core::{BinaryOp, UnaryOp};

use super::elementwise::numeric;
use crate::scope::try_op;
use crate::{DType, ErrorKind, Operand, Result, Tensor};

fn refuse_float(dtype: DType) -> Result<DType> {
    match dtype.is_float() {
        true => Err(ErrorKind::DType { dtype, needed: "integers or booleans" }.into()),
        false => Ok(dtype),
    }
}

fn shiftable(dtype: DType) -> Result<DType> {
    refuse_float(dtype).and_then(numeric)
}

impl Tensor {
    /// The bits set in both, also written `&`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([0b110]).bitwise_and(0b011).to_vec::<i32>()?, [0b010]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn bitwise_and(&self, other: impl Into<Operand>) -> Tensor {
        self.binary_primitive("bitwise_and", BinaryOp::And, other.into(), refuse_float)
    }

    /// The bits set in either, also written `|`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([0b110]).bitwise_or(0b011).to_vec::<i32>()?, [0b111]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn bitwise_or(&self, other: impl Into<Operand>) -> Tensor {
        self.binary_primitive("bitwise_or", BinaryOp::Or, other.into(), refuse_float)
    }

    /// The bits set in exactly one, also written `^`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([0b110]).bitwise_xor(0b011).to_vec::<i32>()?, [0b101]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn bitwise_xor(&self, other: impl Into<Operand>) -> Tensor {
        self.binary_primitive("bitwise_xor", BinaryOp::Xor, other.into(), refuse_float)
    }

    /// Flips every bit, or each boolean. Also written `!`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([0x0Fu8]).bitwise_invert().to_vec::<u8>()?, [0xF0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn bitwise_invert(&self) -> Tensor {
        try_op("bitwise_invert", || {
            refuse_float(self.dtype()?).and_then(|_| self.node()?.unary(UnaryOp::Not))
        })
    }

    /// Shifts left, also written `<<`. A count that is negative or not below the width gives 0.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1u8, 129]).bitwise_left_shift(1).to_vec::<u8>()?, [2, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn bitwise_left_shift(&self, count: impl Into<Operand>) -> Tensor {
        self.binary_primitive("bitwise_left_shift", BinaryOp::Shl, count.into(), shiftable)
    }

    /// Shifts right and keeps the sign, also written `>>`. A count out of range shifts every
    /// bit out.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([-8, 8]).bitwise_right_shift(2).to_vec::<i32>()?, [-2, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn bitwise_right_shift(&self, count: impl Into<Operand>) -> Tensor {
        self.binary_primitive("bitwise_right_shift", BinaryOp::Shr, count.into(), shiftable)
    }
}
