//! Float functions with no branches, so that loops over them vectorise.
//!
//! Each takes a [`Quad`] through its steps together. One value's steps depend on
//! each other, and a processor does not look far enough ahead to overlap them
//! with the next value's. The `f32` polynomials are minimax fits, and most `f64`
//! ones are Taylor series.

/// Four independent values, each of which becomes a vector.
pub type Quad<T> = [T; 4];

/// Evaluates an expression for each member of the named quads.
macro_rules! each {
    (|$($name:ident),+| $value:expr) => {
        [
            { $(let $name = $name[0];)+ $value },
            { $(let $name = $name[1];)+ $value },
            { $(let $name = $name[2];)+ $value },
            { $(let $name = $name[3];)+ $value },
        ]
    };
}

pub mod double;
mod exponential;
mod logarithm;
pub mod narrow;
mod trigonometric;

pub use exponential::{MODERATE, erf, exp, expm1, moderate_exp, pow, tanh};
pub use logarithm::{log, log1p, log2, log10, normal_log};
pub use trigonometric::{atan, cos, sin};

use crate::simd::{Isa, Real};

/// The bit layout and the constants of a float type.
pub trait Float: Real {
    const MANTISSA_BITS: u32;
    const MIN_NORMAL: Self;
    /// Adding it rounds a small number to an integer, which lands in the low bits.
    const ROUNDER: Self;
    /// ln 2 and log₁₀ 2, each in two parts. An exponent times the first is exact.
    const LN_2: [Self; 2];
    const LOG10_2: [Self; 2];
    /// eˣ is 0 below the first and infinite above the second.
    const EXP_RANGE: [Self; 2];
    /// (eʳ − 1 − r) / r² for |r| ≤ ln 2 / 2.
    const EXP_SERIES: &[Self];
    /// (2 atanh(s) / s − 2) / s² in s², for |s| ≤ 0.172.
    const LOG_SERIES: &[Self];
    /// (tanh(r) / r − 1) / r² in r², for |r| ≤ ln 2 / 4.
    const TANH_SERIES: &[Self];

    fn of(value: f64) -> Self;
    fn with_sign_of(self, other: Self) -> Self;
    fn truncated(self) -> Self;
    /// Two normal powers of two whose product is 2ⁿ, given `n + ROUNDER`.
    fn powers_of_two(rounded: Self) -> [Self; 2];
    /// 2ⁿ, which must be normal, given `n + ROUNDER`.
    fn power_of_two(rounded: Self) -> Self;
    /// `self·2ⁿ`, which must be normal, given `n + ROUNDER`.
    fn scaled(self, rounded: Self) -> Self;
    /// The sign, the exponent and the start of the mantissa.
    fn top_bits(self) -> u32;
    /// `(m, e)` with `self = m·2ᵉ` and √½ ≤ m < √2, for a positive normal number.
    fn split(self) -> (Self, Self);
}

macro_rules! bit_layout {
    ($float:ident, $bits:ty) => {
        const MANTISSA_BITS: u32 = $float::MANTISSA_DIGITS - 1;
        const MIN_NORMAL: Self = $float::MIN_POSITIVE;
        const ROUNDER: Self = ((3 as $bits) << (Self::MANTISSA_BITS - 1)) as $float;

        #[inline(always)]
        fn of(value: f64) -> Self {
            value as $float
        }

        #[inline(always)]
        fn with_sign_of(self, other: Self) -> Self {
            self.copysign(other)
        }

        #[inline(always)]
        fn truncated(self) -> Self {
            self.trunc()
        }

        #[inline(always)]
        fn powers_of_two(rounded: Self) -> [Self; 2] {
            // The shift to the exponent's place drops the bits of `ROUNDER`.
            let half = rounded.to_bits() >> 1;
            let rest = rounded.to_bits().wrapping_sub(half);
            [Self::power_of_two(Self::from_bits(half)), Self::power_of_two(Self::from_bits(rest))]
        }

        #[inline(always)]
        fn power_of_two(rounded: Self) -> Self {
            Self::scaled(1.0, rounded)
        }

        #[inline(always)]
        fn scaled(self, rounded: Self) -> Self {
            Self::from_bits(self.to_bits().wrapping_add(rounded.to_bits() << Self::MANTISSA_BITS))
        }

        #[inline(always)]
        fn top_bits(self) -> u32 {
            (self.to_bits() >> (<$bits>::BITS - 32)) as u32
        }

        #[inline(always)]
        fn split(self) -> (Self, Self) {
            let least = std::$float::consts::FRAC_1_SQRT_2.to_bits();
            let shifted = self.to_bits().wrapping_add(Self::to_bits(1.0) - least);
            let mantissa = (shifted & ((1 << Self::MANTISSA_BITS) - 1)).wrapping_add(least);
            // AVX2 cannot convert 64-bit integers, so the exponent goes through `ROUNDER`.
            let biased = Self::from_bits(Self::ROUNDER.to_bits() | shifted >> Self::MANTISSA_BITS);
            (Self::from_bits(mantissa), biased - (Self::ROUNDER + (Self::MAX_EXP - 1) as $float))
        }
    };
}

impl Float for f32 {
    bit_layout!(f32, u32);
    const LN_2: [f32; 2] = [2839.0 / 4096.0, 3.194_618_3e-5];
    const LOG10_2: [f32; 2] = [1233.0 / 4096.0, 4.605_039e-6];
    const EXP_RANGE: [f32; 2] = [-104.0, 89.0];
    const EXP_SERIES: &[f32] =
        &[0.499_999_97, 0.166_665_46, 0.041_667_435, 0.008_366_259, 0.001_387_064_6];
    const TANH_SERIES: &[f32] = &[-0.333_312_72, 0.131_105_62];
    const LOG_SERIES: &[f32] = &[0.666_667_76, 0.399_775_8, 0.298_709_18];
}

impl Float for f64 {
    bit_layout!(f64, u64);
    const LN_2: [f64; 2] = [2_977_044_471.0 / 4_294_967_296.0, 1.908_214_929_270_587_7e-10];
    const LOG10_2: [f64; 2] = [1_292_913_986.0 / 4_294_967_296.0, 1.145_110_089_802_183_8e-10];
    const EXP_RANGE: [f64; 2] = [-746.0, 710.0];
    const EXP_SERIES: &[f64] = &{
        let (mut series, mut k) = ([0.5; 12], 1);
        while k < series.len() {
            series[k] = series[k - 1] / (k + 2) as f64;
            k += 1;
        }
        series
    };
    const TANH_SERIES: &[f64] = &[
        -1.0 / 3.0,
        2.0 / 15.0,
        -17.0 / 315.0,
        62.0 / 2835.0,
        -1382.0 / 155_925.0,
        21_844.0 / 6_081_075.0,
        -929_569.0 / 638_512_875.0,
        6_404_582.0 / 10_854_718_875.0,
    ];
    const LOG_SERIES: &[f64] = &{
        let (mut series, mut k) = ([0.0; 10], 0);
        while k < series.len() {
            series[k] = 2.0 / (2 * k + 3) as f64;
            k += 1;
        }
        series
    };
}

/// C's `fmod`, but NaN where the quotient is too large to be exact. It needs multiply-add
/// to be one instruction.
#[inline(always)]
pub fn remainder<S: Isa, T: Float>(dividend: Quad<T>, divisor: Quad<T>) -> Quad<T> {
    each!(|dividend, divisor| {
        let (a, b) = (dividend.with_sign_of(T::ONE), divisor.with_sign_of(T::ONE));
        // Rounding can make this 1 too large, but never too small.
        let quotient = (a / b).truncated();
        let rest = quotient.times_plus::<S>(-b, a);
        let rest = choose(rest < T::ZERO, rest + b, rest).with_sign_of(dividend);
        choose(quotient < T::ROUNDER, rest, T::of(f64::NAN))
    })
}

/// The polynomial with these coefficients, lowest power first.
#[inline(always)]
fn polynomial<S: Isa, T: Real>(x: Quad<T>, coefficients: &[T]) -> Quad<T> {
    let mut power = coefficients.len() - 1;
    let mut value = [coefficients[power]; 4];
    while power > 0 {
        power -= 1;
        value = each!(|value, x| value.times_plus::<S>(x, coefficients[power]));
    }
    value
}

/// `x`, or `limit` if that is less. NaN stays.
#[inline(always)]
fn at_most<T: Real>(x: T, limit: T) -> T {
    if limit < x { limit } else { x }
}

#[inline(always)]
fn choose<T>(condition: bool, on_true: T, on_false: T) -> T {
    std::hint::select_unpredictable(condition, on_true, on_false)
}
