//! Questions about element types, under the array API standard's names.

use warpweft_core::integer_range;

use crate::ops::bad_argument;
use crate::scope::site_of;
use crate::{DType, ErrorKind, Result, bf16, f16};

/// A family of types, for [`isdtype`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DTypeKind {
    /// `bool`
    Bool,
    /// `i8` to `i64`
    SignedInteger,
    /// `u8` to `u64`
    UnsignedInteger,
    /// Integers of either sign.
    Integral,
    /// `f16`, `bf16`, `f32` and `f64`
    RealFloating,
    /// `complex64` and `complex128`
    ComplexFloating,
    /// All but `bool`.
    Numeric,
}

/// The limits of a float type, from [`finfo`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FloatInfo {
    /// The bits in one value.
    pub bits: usize,
    /// The distance from 1 to the next value.
    pub eps: f64,
    /// The greatest finite value.
    pub max: f64,
    /// The least finite value.
    pub min: f64,
    /// The least positive value that has full precision.
    pub smallest_normal: f64,
    /// The real type that these describe.
    pub dtype: DType,
}

/// The limits of an integer type, from [`iinfo`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IntegerInfo {
    /// The bits in one value.
    pub bits: usize,
    /// The greatest value.
    pub max: u64,
    /// The least value.
    pub min: i64,
    /// The type that these describe.
    pub dtype: DType,
}

/// Whether a type is of this kind.
///
/// ```
/// # use warpweft::*;
/// assert!(isdtype(DType::U8, DTypeKind::Integral) && !isdtype(DType::Bool, DTypeKind::Numeric));
/// ```
pub fn isdtype(dtype: DType, kind: DTypeKind) -> bool {
    match kind {
        DTypeKind::Bool => dtype == DType::Bool,
        DTypeKind::SignedInteger => dtype.is_signed_integer(),
        DTypeKind::UnsignedInteger => dtype.is_unsigned_integer(),
        DTypeKind::Integral => dtype.is_integer(),
        DTypeKind::RealFloating => dtype.is_float(),
        DTypeKind::ComplexFloating => dtype.is_complex(),
        DTypeKind::Numeric => dtype != DType::Bool,
    }
}

/// Whether a cast is safe by NumPy's rule: it keeps every value, or takes a 64-bit integer to
/// double precision.
///
/// ```
/// # use warpweft::*;
/// assert!(can_cast(DType::I16, DType::F32) && !can_cast(DType::I32, DType::F32));
/// ```
pub fn can_cast(from: DType, to: DType) -> bool {
    match from.is_integer() && to.real().is_float() {
        true => from.size() < to.real().size() || to.real() == DType::F64,
        false => from.promote(to) == to,
    }
}

/// The type that these promote to, or `None` for none.
pub(crate) fn common(dtypes: impl IntoIterator<Item = DType>) -> Option<DType> {
    // Floats go first, so that no pair of integers widens the result on the way.
    let (floats, others): (Vec<_>, Vec<_>) =
        dtypes.into_iter().partition(|dtype| dtype.real().is_float());
    floats.into_iter().chain(others).reduce(DType::promote)
}

/// The type of an op on tensors of these types.
///
/// ```
/// # use warpweft::*;
/// assert_eq!(result_type([DType::U8, DType::I8])?, DType::I16);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
#[doc(alias = "promote_types")]
pub fn result_type(dtypes: impl IntoIterator<Item = DType>) -> Result<DType> {
    let site = site_of("result_type");
    common(dtypes).ok_or_else(|| {
        site.blame(bad_argument("dtypes", format_args!("empty"), "at least one type"))
    })
}

/// The limits of a float type, or of each part of a complex one.
///
/// ```
/// # use warpweft::*;
/// assert_eq!(finfo(DType::F16)?.max, 65504.0);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn finfo(dtype: DType) -> Result<FloatInfo> {
    let dtype = dtype.real();
    let [eps, max, smallest_normal] = match dtype {
        DType::F16 => [f16::EPSILON, f16::MAX, f16::MIN_POSITIVE].map(f64::from),
        DType::BF16 => [bf16::EPSILON, bf16::MAX, bf16::MIN_POSITIVE].map(f64::from),
        DType::F32 => [f32::EPSILON, f32::MAX, f32::MIN_POSITIVE].map(f64::from),
        DType::F64 => [f64::EPSILON, f64::MAX, f64::MIN_POSITIVE],
        _ => {
            let needed = "a float or complex type";
            return Err(site_of("finfo").blame(ErrorKind::DType { dtype, needed }.into()));
        }
    };
    Ok(FloatInfo { bits: 8 * dtype.size(), eps, max, min: -max, smallest_normal, dtype })
}

/// The limits of an integer type.
///
/// ```
/// # use warpweft::*;
/// assert_eq!(iinfo(DType::I8)?.min, -128);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn iinfo(dtype: DType) -> Result<IntegerInfo> {
    if !dtype.is_integer() {
        let needed = "an integer type";
        return Err(site_of("iinfo").blame(ErrorKind::DType { dtype, needed }.into()));
    }
    let (min, max) = integer_range(dtype);
    Ok(IntegerInfo { bits: 8 * dtype.size(), max: max as u64, min: min as i64, dtype })
}
