//! The loop for each unary and binary primitive and register type.
//!
//! Float arithmetic is not here, but in [`chain`](super::chain). `None` means
//! that the primitive is not defined for the type.

use std::marker::PhantomData;

use warpweft_core::kernel::Register;
use warpweft_core::{BinaryOp, UnaryOp};

use super::{Call, LoopFn};
use crate::math;
use crate::simd::{Isa, Loop, Number, SimdLevel};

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
        (<$isa:ident> |$x:ident| $body:expr) => {
            for_register!(register, T in [F32 F64] => map!(level, <$isa> |$x: T| -> T { $body }))
        };
    }
    macro_rules! by_width {
        ($single:expr, $double:path) => {
            match register {
                Register::F32 => Some($single),
                Register::F64 => Some(scalar_map!(|x: f64| -> f64 { $double(x) })),
                _ => None,
            }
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
        UnaryOp::Floor => floats!(<S> |x| x.floor()),
        UnaryOp::Ceil => floats!(<S> |x| x.ceil()),
        UnaryOp::Trunc => floats!(<S> |x| x.trunc()),
        UnaryOp::Round => floats!(<S> |x| x.round_ties_even()),
        UnaryOp::Sqrt => None,
        UnaryOp::Exp => floats!(<S> |x| math::exp::<S, T>(x)),
        UnaryOp::Expm1 => floats!(<S> |x| math::expm1::<S, T>(x)),
        UnaryOp::Log => floats!(<S> |x| math::log::<S, T>(x)),
        UnaryOp::Log1p => floats!(<S> |x| math::log1p::<S, T>(x)),
        UnaryOp::Log2 => floats!(<S> |x| math::log2::<S, T>(x)),
        UnaryOp::Log10 => floats!(<S> |x| math::log10::<S, T>(x)),
        UnaryOp::Tanh => floats!(<S> |x| math::tanh::<S, T>(x)),
        UnaryOp::Sin => by_width!(level.compile::<Periodic<Sine>>(), libm::sin),
        UnaryOp::Cos => by_width!(level.compile::<Periodic<Cosine>>(), libm::cos),
        UnaryOp::Atan => {
            by_width!(map!(level, <S> |x: f32| -> f32 { math::atan::<S>(x) }), libm::atan)
        }
        UnaryOp::Erf => {
            by_width!(map!(level, <S> |x: f32| -> f32 { math::erf::<S>(x) }), libm::erf)
        }
    }
}

pub fn binary(level: SimdLevel, op: BinaryOp, register: Register) -> Option<LoopFn> {
    macro_rules! vector {
        ($register:expr, $types:tt, |$a:ident, $b:ident| -> $output:ty $body:block) => {
            for_register!($register, T in $types => map!(level, |$a: T, $b: T| -> $output $body))
        };
    }
    macro_rules! integers {
        (|$a:ident, $b:ident| $body:expr) => {
            for_register!(register, T in [I32 U32 I64 U64] => {
                scalar_map!(|$a: T, $b: T| -> T { $body })
            })
        };
    }
    let bits = unsigned(register);
    match (op, register) {
        (BinaryOp::Rem, Register::F32) => {
            Some(scalar_map!(|a: f32, b: f32| -> f32 { libm::fmodf(a, b) }))
        }
        (BinaryOp::Rem, Register::F64) => {
            Some(scalar_map!(|a: f64, b: f64| -> f64 { libm::fmod(a, b) }))
        }
        (BinaryOp::Pow, Register::F32) => {
            Some(map!(level, <S> |a: f32, b: f32| -> f32 { math::pow::<S>(a, b) }))
        }
        (BinaryOp::Pow, Register::F64) => {
            Some(scalar_map!(|a: f64, b: f64| -> f64 { libm::pow(a, b) }))
        }
        (BinaryOp::Add, _) => vector!(bits, [U32 U64], |a, b| -> T { a.wrapping_add(b) }),
        (BinaryOp::Sub, _) => vector!(bits, [U32 U64], |a, b| -> T { a.wrapping_sub(b) }),
        (BinaryOp::Mul, _) => vector!(bits, [U32 U64], |a, b| -> T { a.wrapping_mul(b) }),
        (BinaryOp::Div, _) => integers!(|a, b| if b == 0 { 0 } else { a.wrapping_div(b) }),
        (BinaryOp::Rem, _) => integers!(|a, b| a.checked_rem(b).unwrap_or(0)),
        (BinaryOp::Pow, _) => integers!(|a, b| integer_power(a.into(), b.into()) as T),
        (BinaryOp::Min, _) => {
            vector!(register, [I32 U32 I64 U64 F32 F64], |a, b| -> T { a.lesser(b) })
        }
        (BinaryOp::Max, _) => {
            vector!(register, [I32 U32 I64 U64 F32 F64], |a, b| -> T { a.greater(b) })
        }
        (BinaryOp::And, _) => vector!(bits, [Bool U32 U64], |a, b| -> T { a & b }),
        (BinaryOp::Or, _) => vector!(bits, [Bool U32 U64], |a, b| -> T { a | b }),
        (BinaryOp::Xor, _) => vector!(bits, [Bool U32 U64], |a, b| -> T { a ^ b }),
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

define_map!(Sine, S, |x: f32| -> f32 { math::sin::<S>(x) });
define_map!(Cosine, S, |x: f32| -> f32 { math::cos::<S>(x) });

trait LongReduction: Loop {
    const OF_HUGE: fn(f32) -> f32;
}

impl LongReduction for Sine {
    const OF_HUGE: fn(f32) -> f32 = libm::sinf;
}

impl LongReduction for Cosine {
    const OF_HUGE: fn(f32) -> f32 = libm::cosf;
}

/// Runs the vectorised function, then redoes the lanes that were too large for it.
struct Periodic<F>(PhantomData<F>);

impl<F: LongReduction> Loop for Periodic<F> {
    #[inline(always)]
    unsafe fn run<S: Isa>(simd: S, call: &Call<'_>) {
        // SAFETY: the caller vouches for the slots.
        unsafe { F::run(simd, call) };
        for line in 0..call.lines {
            // SAFETY: as above.
            let (output, input): (&mut [f32], &[f32]) = unsafe {
                (call.operand(0).write(line, call.lanes), call.operand(1).read(line, call.lanes))
            };
            if input.iter().fold(false, |any, &x| any | math::needs_long_reduction(x)) {
                for (y, &x) in output.iter_mut().zip(input) {
                    if math::needs_long_reduction(x) {
                        *y = F::OF_HUGE(x);
                    }
                }
            }
        }
    }
}
