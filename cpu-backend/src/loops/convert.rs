//! Loops that convert between registers, and between registers and narrow elements.

use warpweft_core::DType;
use warpweft_core::kernel::Register;

use super::LoopFn;
use crate::math::narrow::{narrow_bf16, narrow_f16, widen_bf16, widen_f16};
use crate::simd::SimdLevel;

/// From an element type to its register type, unless they are the same.
pub fn widen(level: SimdLevel, dtype: DType) -> Option<LoopFn> {
    Some(match dtype {
        DType::I8 => map!(level, |x: i8| -> i32 { x.into() }),
        DType::U8 => map!(level, |x: u8| -> u32 { x.into() }),
        DType::I16 => map!(level, |x: i16| -> i32 { x.into() }),
        DType::U16 => map!(level, |x: u16| -> u32 { x.into() }),
        DType::F16 => map!(level, |x: u16| -> f32 { widen_f16(x) }),
        DType::BF16 => map!(level, |x: u16| -> f32 { widen_bf16(x) }),
        _ => return None,
    })
}

/// To an element type from its register type, unless they are the same.
pub fn narrow(level: SimdLevel, dtype: DType) -> Option<LoopFn> {
    Some(match dtype {
        DType::I8 | DType::U8 => map!(level, |x: u32| -> u8 { x as u8 }),
        DType::I16 | DType::U16 => map!(level, |x: u32| -> u16 { x as u16 }),
        DType::F16 => map!(level, |x: f32| -> u16 { narrow_f16(x) }),
        DType::BF16 => map!(level, |x: f32| -> u16 { narrow_bf16(x) }),
        _ => return None,
    })
}

/// Rust's `as`, or a test against zero. `None` if the bits stay as they are.
pub fn cast(level: SimdLevel, from: Register, to: Register) -> Option<LoopFn> {
    use Register::*;
    macro_rules! casts {
        ($sources:tt => $target:ty) => {
            for_register!(from, T in $sources => map!(level, |x: T| -> $target { x as $target }))
        };
    }
    match to {
        Bool => for_register!(from, T in [I32 U32 I64 U64 F32 F64] => {
            map!(level, |x: T| -> u8 { (x != 0 as T).into() })
        }),
        I32 if from == F32 => Some(map!(level, |x: f32| -> i32 { saturate(x) })),
        I32 if from == F64 => casts!([F64] => i32),
        U32 if from == F32 => Some(map!(level, |x: f32| -> u32 { saturate_unsigned(x) })),
        U32 if from == F64 => casts!([F64] => u32),
        I32 | U32 => casts!([Bool I64 U64] => u32),
        I64 if from.dtype().is_float() => casts!([F32 F64] => i64),
        U64 if from.dtype().is_float() => casts!([F32 F64] => u64),
        I64 | U64 => casts!([Bool I32 U32] => u64),
        F32 => casts!([Bool I32 U32 I64 U64 F64] => f32),
        F64 => casts!([Bool I32 U32 I64 U64 F32] => f64),
    }
}

/// `x as i32`, in a form that x86 vectorises.
#[inline(always)]
fn saturate(x: f32) -> i32 {
    let fits = x.abs() < 2_147_483_648.0;
    // SAFETY: the value is finite, and within the range of `i32`.
    let truncated = unsafe { (if fits { x } else { 0.0 }).to_int_unchecked() };
    let limit = if x < 0.0 { i32::MIN } else { i32::MAX };
    if fits | x.is_nan() { truncated } else { limit }
}

/// `x as u32`, in a form that x86 vectorises.
#[inline(always)]
fn saturate_unsigned(x: f32) -> u32 {
    const HALF: f32 = 2_147_483_648.0;
    let x = if x > 0.0 { x } else { 0.0 };
    let fits = x < HALF;
    // SAFETY: the value is finite, and within the range of `i32`.
    let truncated: i32 = unsafe { (if fits { x } else { 0.0 }).to_int_unchecked() };
    // From 2³¹, the significand and its leading 1 are the integer's top 24 bits.
    let large = if x < 2.0 * HALF { x.to_bits() << 8 | 1 << 31 } else { u32::MAX };
    if fits { truncated as u32 } else { large }
}
