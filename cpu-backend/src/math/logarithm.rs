//! Logarithms.

use std::f64::consts::{LOG2_E, LOG10_E};

use super::{Float, choose, polynomial};
use crate::simd::Isa;

/// `(e, ln m)` with `x = m·2ᵉ` and √½ ≤ m < √2, for a positive finite `x`.
#[inline(always)]
fn reduce<S: Isa, T: Float>(x: T) -> (T, T) {
    let is_subnormal = x < T::MIN_NORMAL;
    let (m, e) = choose(is_subnormal, x * T::of((1u64 << T::MANTISSA_BITS) as f64), x).split();
    let e = e - choose(is_subnormal, T::of(T::MANTISSA_BITS.into()), T::ZERO);
    // ln(1 + f) = 2 atanh(s), and 2s = f − s·f keeps the leading term exact.
    let f = m - T::ONE;
    let s = f / (m + T::ONE);
    let z = s * s;
    (e, polynomial::<S, T>(z, T::LOG_SERIES).times_plus::<S>(z, -f).times_plus::<S>(s, f))
}

/// `value`, unless `x` is zero, negative, infinite or NaN.
#[inline(always)]
fn with_special_cases<T: Float>(x: T, value: T) -> T {
    let value = choose(x < T::GREATEST, value, x);
    choose(x <= T::ZERO, choose(x == T::ZERO, T::LEAST, T::of(f64::NAN)), value)
}

/// `e·unit + rest`, for a unit in two parts.
#[inline(always)]
fn combine<S: Isa, T: Float>(e: T, [high, low]: [T; 2], rest: T) -> T {
    e.times_plus::<S>(high, e.times_plus::<S>(low, rest))
}

#[inline(always)]
pub fn log<S: Isa, T: Float>(x: T) -> T {
    let (e, rest) = reduce::<S, T>(x);
    with_special_cases(x, combine::<S, T>(e, T::LN_2, rest))
}

#[inline(always)]
pub fn log2<S: Isa, T: Float>(x: T) -> T {
    let (e, rest) = reduce::<S, T>(x);
    with_special_cases(x, rest.times_plus::<S>(T::of(LOG2_E), e))
}

#[inline(always)]
pub fn log10<S: Isa, T: Float>(x: T) -> T {
    let (e, rest) = reduce::<S, T>(x);
    with_special_cases(x, combine::<S, T>(e, T::LOG10_2, rest * T::of(LOG10_E)))
}

#[inline(always)]
pub fn log1p<S: Isa, T: Float>(x: T) -> T {
    let sum = T::ONE + x;
    let (e, rest) = reduce::<S, T>(sum);
    // What rounding took from the sum, times the logarithm's slope there.
    let lost = (x - (sum - T::ONE)) / sum;
    choose(sum == T::ONE, x, with_special_cases(sum, combine::<S, T>(e, T::LN_2, rest + lost)))
}
