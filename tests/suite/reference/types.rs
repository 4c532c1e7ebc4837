//! The element types' ranges, and which type an op computes in.

use warpweft::DType::{self, *};

use super::Array;

const ORDER: [DType; 13] = [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64];

/// `jax.numpy.promote_types` of JAX 0.10.2 with 64-bit types on. Rows and columns are in `ORDER`.
const PROMOTIONS: [[DType; 13]; 13] = [
    [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64],
    [I8, I8, I16, I16, I32, I32, I64, I64, F64, F16, BF16, F32, F64],
    [U8, I16, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64],
    [I16, I16, I16, I16, I32, I32, I64, I64, F64, F16, BF16, F32, F64],
    [U16, I32, U16, I32, U16, I32, U32, I64, U64, F16, BF16, F32, F64],
    [I32, I32, I32, I32, I32, I32, I64, I64, F64, F16, BF16, F32, F64],
    [U32, I64, U32, I64, U32, I64, U32, I64, U64, F16, BF16, F32, F64],
    [I64, I64, I64, I64, I64, I64, I64, I64, F64, F16, BF16, F32, F64],
    [U64, F64, U64, F64, U64, F64, U64, F64, U64, F16, BF16, F32, F64],
    [F16, F16, F16, F16, F16, F16, F16, F16, F16, F16, F32, F32, F64],
    [BF16, BF16, BF16, BF16, BF16, BF16, BF16, BF16, BF16, F32, BF16, F32, F64],
    [F32, F32, F32, F32, F32, F32, F32, F32, F32, F32, F32, F32, F64],
    [F64, F64, F64, F64, F64, F64, F64, F64, F64, F64, F64, F64, F64],
];

pub fn promote(a: DType, b: DType) -> DType {
    let place = |dtype| ORDER.iter().position(|&known| known == dtype).expect("a known type");
    PROMOTIONS[place(a)][place(b)]
}

/// The type of two operands, either of which may be a plain number.
pub fn common(a: &Array, b: &Array) -> DType {
    let (tensor, number) = match (a.is_plain, b.is_plain) {
        (false, true) => (a.dtype, b.dtype),
        (true, false) => (b.dtype, a.dtype),
        _ => return promote(a.dtype, b.dtype),
    };
    if tensor == Bool || (is_float(number) && !is_float(tensor)) { number } else { tensor }
}

pub fn is_float(dtype: DType) -> bool {
    matches!(dtype, F16 | BF16 | F32 | F64)
}

pub fn is_signed(dtype: DType) -> bool {
    matches!(dtype, I8 | I16 | I32 | I64)
}

/// The bits that an element is stored in.
pub fn width(dtype: DType) -> u32 {
    match dtype {
        Bool | I8 | U8 => 8,
        I16 | U16 | F16 | BF16 => 16,
        I32 | U32 | F32 => 32,
        _ => 64,
    }
}

/// The least and greatest value of a type that is not a float.
pub fn limits(dtype: DType) -> (i128, i128) {
    let count = if dtype == Bool { 2 } else { 1i128 << width(dtype) };
    if is_signed(dtype) { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
}

/// The value of `dtype` that has the low bits of `value`. For `Bool`, whether it is not zero.
pub fn wrap(dtype: DType, value: i128) -> i128 {
    let spare = 128 - width(dtype);
    match dtype {
        Bool => (value != 0).into(),
        _ if is_signed(dtype) => value << spare >> spare,
        _ => ((value as u128) << spare >> spare) as i128,
    }
}

/// A float type's significant bits, and the exponent of its greatest power of two.
pub fn format(dtype: DType) -> (i32, i32) {
    match dtype {
        F16 => (11, 15),
        BF16 => (8, 127),
        F32 => (24, 127),
        _ => (53, 1023),
    }
}

pub fn smallest_normal(dtype: DType) -> f64 {
    f64::from_bits(((1024 - format(dtype).1) as u64) << 52)
}

/// What a float function gives for `dtype`.
pub fn inexact(dtype: DType) -> DType {
    match dtype {
        I64 | U64 => F64,
        _ => promote(dtype, if is_float(dtype) { dtype } else { F32 }),
    }
}

/// The type that sums are taken in.
pub fn accumulator(dtype: DType) -> DType {
    match dtype {
        Bool | I8 | I16 => I32,
        U8 | U16 => U32,
        F16 | BF16 => F32,
        _ => dtype,
    }
}
