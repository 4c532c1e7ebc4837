//! eˣ and the functions that are built on it.

use std::f64::consts::{LN_2, LOG2_E};

use super::{Float, Quad, at_most, choose, log, polynomial};
use crate::simd::{Isa, Number};

/// `(n + ROUNDER, r)` with `x = n·ln 2 + r` and |r| ≤ ln 2 / 2.
#[inline(always)]
fn reduce<S: Isa, T: Float>(x: Quad<T>) -> (Quad<T>, Quad<T>) {
    let rounded = each!(|x| x.times_plus::<S>(T::of(LOG2_E), T::ROUNDER));
    let n = each!(|rounded| rounded - T::ROUNDER);
    let r = each!(|n, x| n.times_plus::<S>(-T::LN_2[0], x));
    (rounded, each!(|n, r| n.times_plus::<S>(-T::LN_2[1], r)))
}

/// `(n + ROUNDER, eʳ)`, with `n` and `r` as in [`reduce`].
#[inline(always)]
fn reduced_exp<S: Isa, T: Float>(x: Quad<T>) -> (Quad<T>, Quad<T>) {
    let (rounded, r) = reduce::<S, T>(x);
    let series = polynomial::<S, T>(r, T::EXP_SERIES);
    let series = each!(|series, r| series.times_plus::<S>(r, T::ONE));
    (rounded, each!(|series, r| series.times_plus::<S>(r, T::ONE)))
}

/// Where |x| is less, even an `f32` eˣ is normal.
pub const MODERATE: f64 = 87.0;

/// [`exp`] for |x| < [`MODERATE`].
#[inline(always)]
pub fn moderate_exp<S: Isa, T: Float>(x: Quad<T>) -> Quad<T> {
    let (rounded, near_one) = reduced_exp::<S, T>(x);
    each!(|near_one, rounded| near_one.scaled(rounded))
}

#[inline(always)]
pub fn exp<S: Isa, T: Float>(x: Quad<T>) -> Quad<T> {
    let (rounded, near_one) = reduced_exp::<S, T>(each!(|x| at_most(x, T::EXP_RANGE[1])));
    each!(|x, near_one, rounded| {
        // Scaling in two steps reaches infinity and the subnormals.
        let [first, second] = T::powers_of_two(rounded);
        choose(x < T::EXP_RANGE[0], T::ZERO, near_one * first * second)
    })
}

#[inline(always)]
pub fn expm1<S: Isa, T: Float>(x: Quad<T>) -> Quad<T> {
    // Beyond this, either the 1 or the power is too small to count.
    let limit = T::of(50.0);
    let clamped = each!(|x| -at_most(-at_most(x, T::EXP_RANGE[1]), limit));
    let (rounded, r) = reduce::<S, T>(clamped);
    let series = polynomial::<S, T>(r, T::EXP_SERIES);
    let small = each!(|series, r| series.times_plus::<S>(r * r, r));
    each!(|x, rounded, small| {
        let [first, second] = T::powers_of_two(rounded);
        let moderate = (first * second).times_plus::<S>(small, first * second - T::ONE);
        choose(x > limit, (small + T::ONE) * first * second, moderate).with_sign_of(x)
    })
}

/// With |x| = n·ln 2 / 2 + r, this is the addition formula for tanh(r) and
/// tanh(n·ln 2 / 2) = (2ⁿ − 1) / (2ⁿ + 1).
#[inline(always)]
pub fn tanh<S: Isa, T: Float>(x: Quad<T>) -> Quad<T> {
    let a = each!(|x| at_most(x.with_sign_of(T::ONE), T::of(20.0)));
    let rounded = each!(|a| a.times_plus::<S>(T::of(2.0 * LOG2_E), T::ROUNDER));
    // One part of ln 2 is enough, because the function flattens as `n` grows.
    let r = each!(|a, rounded| (rounded - T::ROUNDER).times_plus::<S>(T::of(-0.5 * LN_2), a));
    let z = each!(|r| r * r);
    let series = polynomial::<S, T>(z, T::TANH_SERIES);
    let t = each!(|series, z, r| series.times_plus::<S>(z * r, r));
    each!(|x, rounded, t| {
        let (below, above) = (T::power_of_two(rounded) - T::ONE, T::power_of_two(rounded) + T::ONE);
        (t.times_plus::<S>(above, below) / t.times_plus::<S>(below, above)).with_sign_of(x)
    })
}

/// erf(x) / x − 1 in x², for |x| ≤ 1.
const ERF_SERIES: &[f32] =
    &[0.128_379_12, -0.376_123_22, 0.112_801_455, -0.026_710_276, 0.004_916_276, -0.000_562_592_35];
/// log₂ erfc(1 + t) for 0 ≤ t ≤ 3, weighted by erfc.
const ERFC_EXPONENT: &[f32] =
    &[-2.668_417, -3.807_201_9, -1.216_632_6, -0.058_805_864, 0.012_543_332, -0.001_466_663_6];
/// 2ʳ for |r| ≤ ½.
#[allow(clippy::approx_constant, reason = "the fit moves it from ln 2")]
const EXP2_SERIES: &[f32] =
    &[1.0, 0.693_147, 0.240_222_47, 0.055_507_112, 0.009_671_294, 0.001_326_940_7];

#[inline(always)]
pub fn erf<S: Isa>(x: Quad<f32>) -> Quad<f32> {
    let a = each!(|x| at_most(x.abs(), 4.0));
    let exponent = polynomial::<S, f32>(each!(|a| a - 1.0), ERFC_EXPONENT);
    let rounded = each!(|exponent| exponent + f32::ROUNDER);
    let rest = each!(|exponent, rounded| exponent - (rounded - f32::ROUNDER));
    let power = polynomial::<S, f32>(rest, EXP2_SERIES);
    let near_one =
        each!(|power, rounded| (-power).times_plus::<S>(f32::power_of_two(rounded), 1.0));
    let series = polynomial::<S, f32>(each!(|a| a * a), ERF_SERIES);
    let near_zero = each!(|series, a| series.times_plus::<S>(a, a));
    each!(|x, a, near_one, near_zero| choose(a > 1.0, near_one, near_zero).copysign(x))
}

/// C's `powf`. Working in `f64` keeps a result that `f32` can hold exact.
#[inline(always)]
pub fn pow<S: Isa>(base: Quad<f32>, exponent: Quad<f32>) -> Quad<f32> {
    let logarithm = log::<S, f64>(each!(|base| base.abs().into()));
    let magnitude = exp::<S, f64>(each!(|exponent, logarithm| f64::from(exponent) * logarithm));
    each!(|base, exponent, magnitude| signed_power(base, exponent, magnitude as f32))
}

#[inline(always)]
fn signed_power(base: f32, exponent: f32, magnitude: f32) -> f32 {
    let is_integer = exponent.trunc() == exponent;
    let is_odd = is_integer & ((0.5 * exponent).trunc() != 0.5 * exponent);
    let is_one = (exponent == 0.0) | (base == 1.0) | ((base == -1.0) & is_integer);
    let magnitude = choose(is_one, 1.0, magnitude);
    let has_no_root = (base < 0.0) & (base > f32::NEG_INFINITY) & !is_integer;
    choose(has_no_root, f32::NAN, choose(is_odd, magnitude.copysign(base), magnitude))
}
