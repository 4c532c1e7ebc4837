//! Logarithms.

use std::f64::consts::{LOG2_E, LOG10_E};

use super::{Float, Quad, choose, polynomial};
use crate::simd::Isa;

/// `(e, ln m)` with `x = m·2ᵉ` and √½ ≤ m < √2, for a positive finite `x`.
#[inline(always)]
fn reduce<S: Isa, T: Float>(x: Quad<T>) -> (Quad<T>, Quad<T>) {
    let (lift, lift_exponent) = ((1u64 << T::MANTISSA_BITS) as f64, f64::from(T::MANTISSA_BITS));
    let (e, rest) = reduce_normal::<S, T>(each!(|x| choose(x < T::MIN_NORMAL, x * T::of(lift), x)));
    (each!(|x, e| e - choose(x < T::MIN_NORMAL, T::of(lift_exponent), T::ZERO)), rest)
}

#[inline(always)]
fn reduce_normal<S: Isa, T: Float>(x: Quad<T>) -> (Quad<T>, Quad<T>) {
    let parts = each!(|x| x.split());
    // ln(1 + f) = 2 atanh(s), and 2s = f − s·f keeps the leading term exact.
    let f = each!(|parts| parts.0 - T::ONE);
    let s = each!(|f, parts| f / (parts.0 + T::ONE));
    let z = each!(|s| s * s);
    let series = polynomial::<S, T>(z, T::LOG_SERIES);
    let series = each!(|series, z, f| series.times_plus::<S>(z, -f));
    (each!(|parts| parts.1), each!(|series, s, f| series.times_plus::<S>(s, f)))
}

/// `value`, unless `x` is zero, negative, infinite or NaN.
#[inline(always)]
fn with_special_cases<T: Float>(x: Quad<T>, value: Quad<T>) -> Quad<T> {
    let special =
        each!(|x| choose(x == T::ZERO, T::LEAST, choose(x < T::ZERO, T::of(f64::NAN), x)));
    each!(|x, value, special| choose((x > T::ZERO) & (x < T::GREATEST), value, special))
}

/// `e·unit + rest`, for a unit in two parts.
#[inline(always)]
fn combine<S: Isa, T: Float>(e: Quad<T>, [high, low]: [T; 2], rest: Quad<T>) -> Quad<T> {
    let rest = each!(|e, rest| e.times_plus::<S>(low, rest));
    each!(|e, rest| e.times_plus::<S>(high, rest))
}

/// [`log`] of positive normal numbers.
#[inline(always)]
pub fn normal_log<S: Isa, T: Float>(x: Quad<T>) -> Quad<T> {
    let (e, rest) = reduce_normal::<S, T>(x);
    combine::<S, T>(e, T::LN_2, rest)
}

#[inline(always)]
pub fn log<S: Isa, T: Float>(x: Quad<T>) -> Quad<T> {
    let (e, rest) = reduce::<S, T>(x);
    with_special_cases(x, combine::<S, T>(e, T::LN_2, rest))
}

#[inline(always)]
pub fn log2<S: Isa, T: Float>(x: Quad<T>) -> Quad<T> {
    let (e, rest) = reduce::<S, T>(x);
    with_special_cases(x, each!(|e, rest| rest.times_plus::<S>(T::of(LOG2_E), e)))
}

#[inline(always)]
pub fn log10<S: Isa, T: Float>(x: Quad<T>) -> Quad<T> {
    let (e, rest) = reduce::<S, T>(x);
    with_special_cases(x, combine::<S, T>(e, T::LOG10_2, each!(|rest| rest * T::of(LOG10_E))))
}

#[inline(always)]
pub fn log1p<S: Isa, T: Float>(x: Quad<T>) -> Quad<T> {
    let sum = each!(|x| T::ONE + x);
    let (e, rest) = reduce::<S, T>(sum);
    // Adds what rounding took from the sum, times the logarithm's slope there.
    let rest = each!(|rest, x, sum| rest + (x - (sum - T::ONE)) / sum);
    let value = with_special_cases(sum, combine::<S, T>(e, T::LN_2, rest));
    each!(|x, sum, value| choose(sum == T::ONE, x, value))
}
