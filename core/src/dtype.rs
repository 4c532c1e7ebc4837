//! Element types and how they promote.

use std::fmt;

use crate::{ErrorKind, Result};

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    /// `bool`, stored as one byte that holds 0 or 1.
    Bool,
    /// `i8`
    I8,
    /// `u8`
    U8,
    /// `i16`
    I16,
    /// `u16`
    U16,
    /// `i32`
    I32,
    /// `u32`
    U32,
    /// `i64`
    I64,
    /// `u64`
    U64,
    /// IEEE half precision.
    F16,
    /// bfloat16: the range of `f32` with 8 bits of precision.
    BF16,
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// `Complex<f32>`, stored as its real part and then its imaginary part.
    Complex64,
    /// `Complex<f64>`
    Complex128,
}

use DType::*;

impl DType {
    /// Every element type.
    pub const ALL: &'static [DType] =
        &[Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64, Complex64, Complex128];

    /// The short name, such as `"f32"`.
    pub const fn name(self) -> &'static str {
        match self {
            Bool => "bool",
            I8 => "i8",
            U8 => "u8",
            I16 => "i16",
            U16 => "u16",
            I32 => "i32",
            U32 => "u32",
            I64 => "i64",
            U64 => "u64",
            F16 => "f16",
            BF16 => "bf16",
            F32 => "f32",
            F64 => "f64",
            Complex64 => "complex64",
            Complex128 => "complex128",
        }
    }

    /// Bytes in one element.
    pub const fn size(self) -> usize {
        match self {
            Bool | I8 | U8 => 1,
            I16 | U16 | F16 | BF16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 | Complex64 => 8,
            Complex128 => 16,
        }
    }

    /// The type of each real component of an element.
    pub const fn real(self) -> DType {
        match self {
            Complex64 => F32,
            Complex128 => F64,
            _ => self,
        }
    }

    /// How many real components make one element.
    pub const fn extent(self) -> usize {
        self.size() / self.real().size()
    }

    /// Whether this is a complex type.
    pub const fn is_complex(self) -> bool {
        matches!(self, Complex64 | Complex128)
    }

    /// Whether this is a real floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, F16 | BF16 | F32 | F64)
    }

    /// Whether this is a signed integer type.
    pub const fn is_signed_integer(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    /// Whether this is an unsigned integer type. `Bool` is not.
    pub const fn is_unsigned_integer(self) -> bool {
        matches!(self, U8 | U16 | U32 | U64)
    }

    /// Whether this is an integer type of either sign.
    pub const fn is_integer(self) -> bool {
        self.is_signed_integer() || self.is_unsigned_integer()
    }

    /// The type in which an op on `self` and `other` is computed, as in JAX.
    pub fn promote(self, other: DType) -> DType {
        let wider = if self.size() >= other.size() { self } else { other };
        match (self, other) {
            (a, b) if a == b => a,
            (Bool, any) | (any, Bool) => any,
            (a, b) if a.is_complex() || b.is_complex() => match a.real().promote(b.real()) {
                F64 => Complex128,
                _ => Complex64,
            },
            (F16, BF16) | (BF16, F16) => F32,
            (a, b) if a.is_float() && b.is_float() => wider,
            (float, _) | (_, float) if float.is_float() => float,
            (a, b) if a.is_signed_integer() == b.is_signed_integer() => wider,
            (U64, _) | (_, U64) => F64,
            (U32, _) | (_, U32) | (I64, _) | (_, I64) => I64,
            (U16, _) | (_, U16) | (I32, _) | (_, I32) => I32,
            _ => I16,
        }
    }
}

/// The least and greatest value of an integer type, or of `Bool`.
pub fn integer_range(dtype: DType) -> (i128, i128) {
    let bits = 8 * dtype.real().size();
    match dtype {
        Bool => (0, 1),
        _ if dtype.is_signed_integer() => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
        _ => (0, (1 << bits) - 1),
    }
}

/// Passes on a real type, and gives the error for work that has no complex meaning.
pub fn refuse_complex(dtype: DType) -> Result<DType> {
    let needed = "a real type; take its `real`, `imag` or `abs` first";
    if dtype.is_complex() { Err(ErrorKind::DType { dtype, needed }.into()) } else { Ok(dtype) }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
