//! One element, as far as it is known, and its conversions.

use std::fmt;

use warpweft::{DType, bf16, f16};

use super::Hardware;
use super::floats::{Floats, round};
use super::types::{is_float, limits, width, wrap};

#[derive(Clone, Copy)]
pub enum Value {
    /// An integer, or a boolean as 0 or 1.
    Int(i128),
    /// Any float from the first to the second, where −0 is below +0. For NaN both are NaN.
    Float(f64, f64),
    /// The error bounds allow results that no one interval describes.
    Unknown,
}

use Value::*;

impl Value {
    pub fn exactly(value: f64) -> Value {
        Float(value, value)
    }

    pub fn truth(is_true: bool) -> Value {
        Int(is_true.into())
    }

    pub fn is_nan(self) -> bool {
        matches!(self, Float(low, _) if low.is_nan())
    }

    /// The one value of the float type `dtype` that this can be, if there is just one.
    pub fn pinned(self, dtype: DType) -> Option<f64> {
        let Float(low, high) = self else { return None };
        let (low, high) = (round(dtype, low), round(dtype, high));
        (low.is_nan() || low.to_bits() == high.to_bits()).then_some(low)
    }

    /// Whether `got`, which is exact, is among the values allowed.
    pub fn allows(self, got: Value) -> bool {
        match (self, got) {
            (Unknown, _) => true,
            (Int(wanted), Int(got)) => wanted == got,
            (Float(low, _), Float(got, _)) if low.is_nan() || got.is_nan() => {
                low.is_nan() && got.is_nan()
            }
            (Float(low, high), Float(got, _)) => {
                low.total_cmp(&got).is_le() && got.total_cmp(&high).is_le()
            }
            _ => false,
        }
    }

    /// Whether so little is allowed that a wrong result would show.
    pub fn is_sharp(self, dtype: DType) -> bool {
        let Float(low, high) = self else { return !matches!(self, Unknown) };
        let tolerance = match dtype {
            DType::BF16 => 0.1,
            DType::F16 => 0.02,
            _ => 1e-3,
        };
        high - low <= tolerance * low.abs().min(high.abs()).max(1.0) || self.pinned(dtype).is_some()
    }

    pub fn from_bits(dtype: DType, bits: u64) -> Value {
        match dtype {
            DType::F16 => Value::exactly(f16::from_bits(bits as u16).into()),
            DType::BF16 => Value::exactly(bf16::from_bits(bits as u16).into()),
            DType::F32 => Value::exactly(f32::from_bits(bits as u32).into()),
            DType::F64 => Value::exactly(f64::from_bits(bits)),
            // Not wrapped, so that a stored boolean other than 0 or 1 shows.
            DType::Bool => Int(bits.into()),
            _ => Int(wrap(dtype, bits.into())),
        }
    }

    /// The bits of one of the values allowed.
    pub fn to_bits(self, dtype: DType) -> u64 {
        match (self, dtype) {
            (Unknown, _) => 0,
            (Int(value), _) => value as u64 & (u64::MAX >> (64 - width(dtype))),
            (Float(low, _), DType::F16) => f16::from_f64(round(dtype, low)).to_bits().into(),
            (Float(low, _), DType::BF16) => bf16::from_f64(round(dtype, low)).to_bits().into(),
            (Float(low, _), DType::F32) => (low as f32).to_bits().into(),
            (Float(low, _), _) => low.to_bits(),
        }
    }

    pub fn cast(self, from: DType, to: DType, hardware: Hardware) -> Value {
        let value = Floats { dtype: from, hardware }.operand(self);
        let (low, high) = match value {
            Unknown => return Unknown,
            Int(value) if !is_float(to) => return Int(wrap(to, value)),
            Int(value) if to == DType::F32 => return Value::exactly((value as f32).into()),
            Int(value) => (value as f64, value as f64),
            Float(low, high) => (low, high),
        };
        if to == DType::Bool {
            let may_be_zero = low <= 0.0 && high >= 0.0;
            return if may_be_zero && low != high { Unknown } else { Value::truth(!may_be_zero) };
        }
        if !is_float(to) {
            let (least, greatest) = limits(to);
            let [low, high] = [low, high].map(|end| (end as i128).clamp(least, greatest));
            return if low == high { Int(low) } else { Unknown };
        }
        // The way to a 16-bit float may lead through `f32`, and so round twice.
        let first = if width(to) == 16 { DType::F32 } else { to };
        let twice = |end| round(to, round(first, end));
        let ends = [round(to, low), round(to, high), twice(low), twice(high)];
        Floats { dtype: to, hardware }.flushed(super::floats::hull(&ends))
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Int(value) => write!(f, "{value}"),
            Float(low, high) if low.to_bits() == high.to_bits() => write!(f, "{low:?}"),
            Float(low, high) => write!(f, "{low:?}..={high:?}"),
            Unknown => write!(f, "anything"),
        }
    }
}
