//! The loop for each unary and binary primitive and register type.
//!
//! Float arithmetic is in [`chain`](super::chain), logic on booleans in [`bytes`](super::bytes),
//! and the vectorised transcendentals are in [`function`](super::function).

use warpweft_core::kernel::Register;
use warpweft_core::{BinaryOp, UnaryOp};

use super::LoopFn;
use crate::simd::{Number, SimdLevel};

/// The unsigned type of the same size, for work that ignores the sign.
fn unsigned(register: Register) -> Register {
    match register {
        Register::I32 => Register::U32,
        Register::I64 => Register::U64,
        other => other,
    }
}

pub fn unary(level: SimdLevel, op: UnaryOp, register: Register) -> Option<LoopFn> {
    macro_rules! floats {
        ($method:ident) => {
            for_register!(register, T in [F32 F64] => map!(level, |x: T| -> T { x.$method() }))
        };
    }
    match op {
        UnaryOp::Neg => for_register!(unsigned(register), T in [U32 U64] => {
            map!(level, |x: T| -> T { x.wrapping_neg() })
        }),
        UnaryOp::Abs => for_register!(register, T in [I32 I64] => {
            map!(level, |x: T| -> T { x.wrapping_abs() })
        }),
        UnaryOp::Not if register == Register::Bool => Some(map!(level, |x: u8| -> u8 { x ^ 1 })),
        UnaryOp::Not => for_register!(unsigned(register), T in [U32 U64] => {
            map!(level, |x: T| -> T { !x })
        }),
        UnaryOp::IsNan => for_register!(register, T in [F32 F64] => {
            map!(level, |x: T| -> u8 { x.is_nan().into() })
        }),
        UnaryOp::Floor => floats!(floor),
        UnaryOp::Ceil => floats!(ceil),
        UnaryOp::Trunc => floats!(trunc),
        UnaryOp::Round => floats!(round_ties_even),
        _ => None,
    }
}

pub fn binary(level: SimdLevel, op: BinaryOp, register: Register) -> Option<LoopFn> {
    macro_rules! vector {
        ($register:expr, $types:tt, |$a:ident, $b:ident| -> $output:ty $body:block) => {
            for_register!($register, T in $types => map!(level, |$a: T, $b: T| -> $output $body))
        };
    }
    macro_rules! integers {
        ($types:tt, |$a:ident, $b:ident| $body:expr) => {
            for_register!(register, T in $types => {
                scalar_map!(|$a: T, $b: T| -> T { $body })
            })
        };
    }
    let bits = unsigned(register);
    match (op, register) {
        (BinaryOp::Rem | BinaryOp::Pow, Register::F32 | Register::F64) => {
            super::function::binary(level, op, register)
        }
        (BinaryOp::Add, _) => vector!(bits, [U32 U64], |a, b| -> T { a.wrapping_add(b) }),
        (BinaryOp::Sub, _) => vector!(bits, [U32 U64], |a, b| -> T { a.wrapping_sub(b) }),
        (BinaryOp::Mul, _) => vector!(bits, [U32 U64], |a, b| -> T { a.wrapping_mul(b) }),
        (BinaryOp::Div, _) => {
            integers!([U32 I64 U64], |a, b| if b == 0 { 0 } else { a.wrapping_div(b) })
        }
        (BinaryOp::Rem, _) => integers!([U32 I64 U64], |a, b| a.checked_rem(b).unwrap_or(0)),
        (BinaryOp::Pow, _) => {
            integers!([I32 U32 I64 U64], |a, b| integer_power(a.into(), b.into()) as T)
        }
        (BinaryOp::Min, _) => {
            vector!(register, [I32 U32 I64 U64], |a, b| -> T { a.lesser(b) })
        }
        (BinaryOp::Max, _) => {
            vector!(register, [I32 U32 I64 U64], |a, b| -> T { a.greater(b) })
        }
        (BinaryOp::And, _) => vector!(bits, [U32 U64], |a, b| -> T { a & b }),
        (BinaryOp::Or, _) => vector!(bits, [U32 U64], |a, b| -> T { a | b }),
        (BinaryOp::Xor, _) => vector!(bits, [U32 U64], |a, b| -> T { a ^ b }),
        // Read as unsigned, a negative count is out of range too.
        (BinaryOp::Shl, _) => vector!(bits, [U32 U64], |a, b| -> T {
            if b < T::BITS as T { a.wrapping_shl(b as u32) } else { 0 }
        }),
        (BinaryOp::Shr, Register::U32 | Register::U64) => vector!(bits, [U32 U64], |a, b| -> T {
            if b < T::BITS as T { a.wrapping_shr(b as u32) } else { 0 }
        }),
        (BinaryOp::Shr, _) => vector!(register, [I32 I64], |a, b| -> T {
            a.wrapping_shr(b.cast_unsigned().min((T::BITS - 1) as _) as u32)
        }),
        (BinaryOp::Philox, _) => (register == Register::U64).then(|| super::random::philox(level)),
        (BinaryOp::Eq, _) => vector!(bits, [U32 U64 F32 F64], |a, b| -> u8 { (a == b).into() }),
        (BinaryOp::Lt, _) => {
            vector!(register, [I32 U32 I64 U64 F32 F64], |a, b| -> u8 { (a < b).into() })
        }
        (BinaryOp::Le, _) => {
            vector!(register, [I32 U32 I64 U64 F32 F64], |a, b| -> u8 { (a <= b).into() })
        }
    }
}

/// Takes the condition, the value if it holds, and the value if not.
pub fn select(level: SimdLevel, register: Register) -> Option<LoopFn> {
    let bits = match register {
        Register::F32 => Register::U32,
        Register::F64 => Register::U64,
        other => unsigned(other),
    };
    for_register!(bits, T in [Bool U32 U64] => map!(level, |condition: u8, a: T, b: T| -> T {
        std::hint::select_unpredictable(condition != 0, a, b)
    }))
}

/// Turns `i32` divisors into the factors that [`divide_by_factor`] takes. Only floats have a
/// vector division, and a broadcast divisor needs just one.
pub fn factor_of_divisor(level: SimdLevel) -> LoopFn {
    /// More than rounding can take from a whole quotient, but too little to make another whole.
    const MARGIN: f64 = 1.0 / (1u64 << 40) as f64;
    map!(level, |b: i32| -> f64 { if b == 0 { 0.0 } else { (1.0 + MARGIN) / f64::from(b) } })
}

/// Takes the `i32` dividend and the factor, and for a remainder the divisor too.
pub fn divide_by_factor(level: SimdLevel, is_remainder: bool) -> LoopFn {
    match is_remainder {
        false => map!(level, |a: i32, factor: f64| -> i32 { quotient(a, factor) }),
        true => map!(level, |a: i32, factor: f64, b: i32| -> i32 {
            if b == 0 { 0 } else { a.wrapping_sub(quotient(a, factor).wrapping_mul(b)) }
        }),
    }
}

/// Rounded towards zero. That of the least integer and −1 wraps.
#[inline(always)]
fn quotient(a: i32, factor: f64) -> i32 {
    const LEAST: f64 = i32::MIN as f64;
    let ratio = f64::from(a) * factor;
    // SAFETY: the ratio is finite, and no more than a fraction below the range of `i32`.
    unsafe { (if ratio < -LEAST { ratio } else { LEAST }).to_int_unchecked() }
}

/// The low 64 bits of the power, rounded towards zero.
fn integer_power(base: i128, exponent: i128) -> u64 {
    if exponent < 0 && base.abs() != 1 {
        return 0;
    }
    let (mut square, mut bits, mut power) = (base as u64, exponent.unsigned_abs() as u64, 1u64);
    while bits != 0 {
        if bits & 1 == 1 {
            power = power.wrapping_mul(square);
        }
        square = square.wrapping_mul(square);
        bits >>= 1;
    }
    power
}
