//! eˣ and the functions that are built on it.

use std::f64::consts::LOG2_E;

use super::{Float, at_most, choose, log, polynomial};
use crate::simd::{Isa, Number};

/// `(n + ROUNDER, r)` with `x = n·ln 2 + r` and |r| ≤ ln 2 / 2.
#[inline(always)]
fn reduce<S: Isa, T: Float>(x: T) -> (T, T) {
    let rounded = x.times_plus::<S>(T::of(LOG2_E), T::ROUNDER);
    let n = rounded - T::ROUNDER;
    (rounded, n.times_plus::<S>(-T::LN_2[1], n.times_plus::<S>(-T::LN_2[0], x)))
}

#[inline(always)]
pub fn exp<S: Isa, T: Float>(x: T) -> T {
    let (rounded, r) = reduce::<S, T>(at_most(x, T::EXP_RANGE[1]));
    let series = polynomial::<S, T>(r, T::EXP_SERIES);
    let near_one = series.times_plus::<S>(r, T::ONE).times_plus::<S>(r, T::ONE);
    // Scaling in two steps reaches infinity and the subnormals.
    let [first, second] = T::powers_of_two(rounded);
    choose(x < T::EXP_RANGE[0], T::ZERO, near_one * first * second)
}

/// `(n + ROUNDER, eʳ − 1)`, with `n` and `r` as in [`reduce`].
#[inline(always)]
fn reduced_expm1<S: Isa, T: Float>(x: T) -> (T, T) {
    let (rounded, r) = reduce::<S, T>(x);
    (rounded, polynomial::<S, T>(r, T::EXP_SERIES).times_plus::<S>(r * r, r))
}

#[inline(always)]
pub fn expm1<S: Isa, T: Float>(x: T) -> T {
    let (rounded, small) =
        reduced_expm1::<S, T>(-at_most(-at_most(x, T::EXP_RANGE[1]), T::of(50.0)));
    let [first, second] = T::powers_of_two(rounded);
    let scale = first * second;
    let moderate = scale.times_plus::<S>(small, scale - T::ONE);
    let large = (small + T::ONE) * first * second;
    choose(x > T::of(50.0), large, moderate).with_sign_of(x)
}

#[inline(always)]
pub fn tanh<S: Isa, T: Float>(x: T) -> T {
    let a = at_most(x.with_sign_of(T::ONE), T::of(20.0));
    let (rounded, small) = reduced_expm1::<S, T>(a + a);
    let scale = T::power_of_two(rounded);
    let grown = scale.times_plus::<S>(small, scale - T::ONE);
    (grown / (grown + T::of(2.0))).with_sign_of(x)
}

/// erf(x) / x − 1 in x², for |x| ≤ 1.
const ERF_SERIES: &[f32] =
    &[0.128_379_12, -0.376_123_22, 0.112_801_455, -0.026_710_276, 0.004_916_276, -0.000_562_592_35];
/// log₂ erfc(1 + t) for 0 ≤ t ≤ 3, weighted by erfc.
const ERFC_EXPONENT: &[f32] =
    &[-2.668_417, -3.807_201_9, -1.216_632_6, -0.058_805_864, 0.012_543_332, -0.001_466_663_6];
/// 2ʳ for |r| ≤ ½.
const EXP2_SERIES: &[f32] =
    &[1.0, 0.693_147, 0.240_222_47, 0.055_507_112, 0.009_671_294, 0.001_326_940_7];

#[inline(always)]
pub fn erf<S: Isa>(x: f32) -> f32 {
    let a = at_most(x.abs(), 4.0);
    let near_zero = polynomial::<S, f32>(a * a, ERF_SERIES).times_plus::<S>(a, a);
    let exponent = polynomial::<S, f32>(a - 1.0, ERFC_EXPONENT);
    let rounded = exponent + f32::ROUNDER;
    let fraction = polynomial::<S, f32>(exponent - (rounded - f32::ROUNDER), EXP2_SERIES);
    let near_one = (-fraction).times_plus::<S>(f32::power_of_two(rounded), 1.0);
    choose(a > 1.0, near_one, near_zero).copysign(x)
}

/// C's `powf`. Working in `f64` keeps a result that `f32` can hold exact.
#[inline(always)]
pub fn pow<S: Isa>(base: f32, exponent: f32) -> f32 {
    let magnitude = exp::<S, f64>(f64::from(exponent) * log::<S, f64>(base.abs().into())) as f32;
    let is_integer = exponent.trunc() == exponent;
    let is_odd = is_integer & ((0.5 * exponent).trunc() != 0.5 * exponent);
    let magnitude = choose((exponent == 0.0) | (base == 1.0), 1.0, magnitude);
    let magnitude = choose((base == -1.0) & is_integer, 1.0, magnitude);
    let has_no_root = (base < 0.0) & (base > f32::NEG_INFINITY) & !is_integer;
    choose(has_no_root, f32::NAN, choose(is_odd, magnitude.copysign(base), magnitude))
}
