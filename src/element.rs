//! The Rust types that a tensor's elements go in and come out as.

use half::{bf16, f16};
use warpweft_core::Number;

use crate::{Complex, DType};
pub(crate) use sealed::Internal;

/// A Rust type that is one of the [`DType`]s.
///
/// ```
/// # use warpweft::{Complex, Element, Tensor};
/// fn diagonal<T: Element>(value: T::Real) -> Tensor {
///     Tensor::eye(2) * Tensor::from(T::from_real(value))
/// }
/// assert_eq!(diagonal::<Complex<f32>>(3.0).sum(..).item::<Complex<f32>>()?, Complex::new(6.0, 0.0));
/// assert_eq!((f32::EXTENT, Complex::<f32>::EXTENT), (1, 2));
/// # Ok::<(), warpweft::Error>(())
/// ```
pub trait Element:
    sealed::Sealed + Copy + PartialEq + std::fmt::Debug + Send + Sync + 'static
{
    /// Which one it is.
    const DTYPE: DType;

    /// How many values of [`Self::Real`] make one: 2 for a complex type, and else 1.
    const EXTENT: usize = Self::DTYPE.extent();

    /// The type of each part of a complex type. Any other type is its own.
    type Real: Element<Real = Self::Real>;

    /// The element with this real part and no imaginary part.
    fn from_real(real: Self::Real) -> Self;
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
    ($kind:ident: $($type:ty => $dtype:ident),*) => {
        $(elements!($type, $dtype, $type, |value| Number::$kind(value.into()));)*
    };
    ($type:ty, $dtype:ident, $real:ty, |$value:ident| $number:expr) => {
        impl Element for $type {
            const DTYPE: DType = DType::$dtype;
            type Real = $real;

            fn from_real(real: $real) -> Self {
                real.into()
            }
        }

        impl sealed::Sealed for $type {
            type Bits = Self;

            fn from_stored(bits: Self, _: Internal) -> Self {
                bits
            }

            fn to_number(self, _: Internal) -> Number {
                let $value = self;
                $number
            }
        }
    };
}

elements!(Int: i8 => I8, u8 => U8, i16 => I16, u16 => U16, i32 => I32, u32 => U32, i64 => I64, u64 => U64);
elements!(Float: f16 => F16, bf16 => BF16, f32 => F32, f64 => F64);
elements!(Complex<f32>, Complex64, f32, |z| Number::Complex(z.re.into(), z.im.into()));
elements!(Complex<f64>, Complex128, f64, |z| Number::Complex(z.re, z.im));

impl Element for bool {
    const DTYPE: DType = DType::Bool;
    type Real = bool;

    fn from_real(real: bool) -> bool {
        real
    }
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
