//! Single numbers on the host: scalars, and the arithmetic that folds constants.

use half::{bf16, f16};

use crate::{BinaryOp, DType, UnaryOp, integer_range};

/// A number of any element type, held exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// A boolean.
    Bool(bool),
    /// An integer of any width and sign.
    Int(i128),
    /// A float of any width.
    Float(f64),
    /// The real and the imaginary part of a complex number of any width.
    Complex(f64, f64),
}

impl Number {
    /// The nearest `f64`. A complex number has none, and gives NaN.
    pub fn to_f64(self) -> f64 {
        match self {
            Number::Bool(value) => f64::from(u8::from(value)),
            Number::Int(value) => value as f64,
            Number::Float(value) => value,
            Number::Complex(..) => f64::NAN,
        }
    }

    /// The real and the imaginary part, each a real number.
    pub fn parts(self) -> [Number; 2] {
        match self {
            Number::Complex(real, imaginary) => [real, imaginary].map(Number::Float),
            real => [real, Number::Int(0)],
        }
    }

    /// Converts as a kernel's cast does.
    pub fn cast(self, dtype: DType) -> Number {
        let single = || match self {
            Number::Int(value) => value as f32,
            _ => self.to_f64() as f32,
        };
        match dtype {
            DType::Bool => Number::Bool(self.parts().iter().any(|part| part.to_f64() != 0.0)),
            DType::F16 => Number::Float(f16::from_f32(single()).into()),
            DType::BF16 => Number::Float(bf16::from_f32(single()).into()),
            DType::F32 => Number::Float(single().into()),
            DType::F64 => Number::Float(self.to_f64()),
            DType::Complex64 | DType::Complex128 => {
                let [real, imaginary] = self.parts().map(|part| part.cast(dtype.real()).to_f64());
                Number::Complex(real, imaginary)
            }
            _ => {
                let (least, greatest) = integer_range(dtype);
                Number::Int(match self {
                    Number::Bool(value) => value.into(),
                    Number::Int(value) => (value.wrapping_sub(least) & (greatest - least)) + least,
                    _ => (self.to_f64() as i128).clamp(least, greatest),
                })
            }
        }
    }

    /// The bits of the register that holds this value of `dtype`, which is real.
    pub(crate) fn register_bits(self, dtype: DType) -> u64 {
        match self {
            Number::Bool(value) => value.into(),
            Number::Int(value) if dtype.size() == 8 => value as u64,
            Number::Int(value) => (value as u32).into(),
            _ if dtype.size() == 8 => self.to_f64().to_bits(),
            _ => (self.to_f64() as f32).to_bits().into(),
        }
    }

    /// Folds the ops whose result is the same on every backend, and no others.
    /// The caller casts the result: `f64` is wide enough to round twice safely.
    pub(crate) fn fold_unary(self, op: UnaryOp) -> Option<Number> {
        match (op, self) {
            (UnaryOp::Neg, Number::Int(a)) => Some(Number::Int(-a)),
            (UnaryOp::Neg, Number::Float(a)) => Some(Number::Float(-a)),
            (UnaryOp::Sqrt, Number::Float(a)) => Some(Number::Float(a.sqrt())),
            (UnaryOp::Not, Number::Bool(a)) => Some(Number::Bool(!a)),
            _ => None,
        }
    }

    /// As [`Number::fold_unary`].
    pub(crate) fn fold_binary(self, op: BinaryOp, other: Number) -> Option<Number> {
        use {BinaryOp::*, Number::*};
        Some(match (op, self, other) {
            (Add, Int(a), Int(b)) => Int(a + b),
            (Sub, Int(a), Int(b)) => Int(a - b),
            (Mul, Int(a), Int(b)) => Int(a.wrapping_mul(b)),
            (And, Int(a), Int(b)) => Int(a & b),
            (Philox, Int(a), Int(b)) => Int(crate::philox::word(a as u64, b as u64).into()),
            (Eq, Int(a), Int(b)) => Bool(a == b),
            (Lt, Int(a), Int(b)) => Bool(a < b),
            (Add, Float(a), Float(b)) => Float(a + b),
            (Sub, Float(a), Float(b)) => Float(a - b),
            (Mul, Float(a), Float(b)) => Float(a * b),
            (Div, Float(a), Float(b)) => Float(a / b),
            (Eq, Float(a), Float(b)) => Bool(a == b),
            (Lt, Float(a), Float(b)) => Bool(a < b),
            _ => return None,
        })
    }
}
