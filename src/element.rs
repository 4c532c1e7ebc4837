//! The Rust types that a tensor's elements go in and come out as.

use half::{bf16, f16};
use warpweft_core::Number;

use crate::DType;
pub(crate) use sealed::Internal;

/// A Rust type that is one of the [`DType`]s.
pub trait Element:
    sealed::Sealed + Copy + PartialEq + std::fmt::Debug + Send + Sync + 'static
{
    /// Which one it is.
    const DTYPE: DType;
}

pub(crate) mod sealed {
    /// Other crates cannot make one, so they cannot call what takes it.
    pub struct Internal;

    pub trait Sealed: bytemuck::NoUninit {
        /// A type of the same size for which every bit pattern is valid.
        type Bits: bytemuck::Pod;

        fn from_stored(bits: Self::Bits, _: Internal) -> Self;
        fn to_number(self, _: Internal) -> warpweft_core::Number;
    }
}

macro_rules! elements {
    ($kind:ident: $($type:ty => $dtype:ident),*) => {$(
        impl Element for $type {
            const DTYPE: DType = DType::$dtype;
        }

        impl sealed::Sealed for $type {
            type Bits = Self;

            fn from_stored(bits: Self, _: Internal) -> Self {
                bits
            }

            fn to_number(self, _: Internal) -> Number {
                Number::$kind(self.into())
            }
        }
    )*};
}

elements!(Int: i8 => I8, u8 => U8, i16 => I16, u16 => U16, i32 => I32, u32 => U32, i64 => I64, u64 => U64);
elements!(Float: f16 => F16, bf16 => BF16, f32 => F32, f64 => F64);

impl Element for bool {
    const DTYPE: DType = DType::Bool;
}

impl sealed::Sealed for bool {
    type Bits = u8;

    fn from_stored(bits: u8, _: Internal) -> bool {
        bits != 0
    }

    fn to_number(self, _: Internal) -> Number {
        Number::Bool(self)
    }
}
