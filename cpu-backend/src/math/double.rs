//! The `f64` functions that need multiply-add to be one instruction.
//!
//! Each gives NaN for the few arguments that it cannot do accurately, and the caller
//! redoes those one at a time.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LOG2_E};

use super::{Float, Quad, at_most, choose, moderate_exp, polynomial};
use crate::simd::Isa;

/// What rounding takes from π/2.
const HALF_PI_REST: f64 = 6.123_233_995_736_766e-17;
/// (sin(r) / r − 1) / r² and (cos(r) − 1) / r², in r².
const SIN_SERIES: [f64; 8] = alternating_series(3);
const COS_SERIES: [f64; 8] = alternating_series(2);
/// (atan(t) / t − 1) / t² in t², for |t| ≤ ½.
const ATAN_SERIES: &[f64] = &[
    -0.333_333_333_333_329_9,
    0.199_999_999_999_044_33,
    -0.142_857_142_765_040_5,
    0.111_111_106_646_281_72,
    -0.090_908_963_644_378_98,
    0.076_920_756_958_000_57,
    -0.066_638_279_012_181_14,
    0.058_584_098_620_482_576,
    -0.051_224_739_339_514_734,
    0.041_877_529_669_855_1,
    -0.027_454_038_732_253_206,
    0.010_129_594_849_867_429,
];
/// erf(x) / x − 1 in x², for |x| ≤ 1.
const ERF_SERIES: &[f64] = &[
    0.128_379_167_095_512_56,
    -0.376_126_389_031_835_5,
    0.112_837_916_709_452_3,
    -0.026_866_170_643_272_406,
    0.005_223_977_607_393_087,
    -0.000_854_832_598_828_830_8,
    0.000_120_552_952_797_712_11,
    -1.492_474_390_669_698_8e-5,
    1.644_750_864_209_827_2e-6,
    -1.620_910_887_842_054e-7,
    1.372_269_512_518_122_1e-8,
    -7.800_679_523_902_226e-10,
];
/// ln erfc(1 + t) for 0 ≤ t ≤ 5, weighted by erfc.
const ERFC_EXPONENT: &[f64] = &[
    -1.849_605_509_933_248_5,
    -2.638_967_514_234_724,
    -0.843_107_256_362_225_9,
    -0.041_561_097_965_920_266,
    0.010_033_824_542_951_115,
    -0.001_977_897_177_497_679,
    0.000_237_299_967_854_361_87,
    2.634_184_773_715_644_8e-5,
    -2.728_735_562_578_292_6e-5,
    9.794_689_331_778_07e-6,
    -2.257_213_431_310_223e-6,
    2.979_225_791_079_528_6e-7,
    7.573_047_324_194_174e-9,
    -1.375_820_879_393_604_3e-8,
    3.184_442_421_576_958_5e-9,
    -3.610_166_622_126_734_7e-10,
    1.732_309_216_319_792_3e-11,
];

/// −1 / n!, 1 / (n + 2)!, and so on, for a `first` n of 2 or 3.
const fn alternating_series(first: usize) -> [f64; 8] {
    let (mut series, mut k) = ([-1.0 / (first * (first - 1)) as f64; 8], 1);
    while k < series.len() {
        let n = first + 2 * k;
        series[k] = -series[k - 1] / (n * (n - 1)) as f64;
        k += 1;
    }
    series
}

/// sin(x + turns·π/2), but NaN beyond 2³⁰ and within 2⁻²⁰ of a multiple of π/2 other than 0.
#[inline(always)]
pub fn shifted_sine<S: Isa>(x: Quad<f64>, turns: u64) -> Quad<f64> {
    let rounded = each!(|x| x.mul_add(FRAC_2_PI, f64::ROUNDER));
    let n = each!(|rounded| rounded - f64::ROUNDER);
    let rough = each!(|n, x| n.mul_add(-FRAC_PI_2, x));
    let r = each!(|n, rough| n.mul_add(-HALF_PI_REST, rough));
    let lost = each!(|n, rough, r| n.mul_add(-HALF_PI_REST, rough - r));
    let z = each!(|r| r * r);
    let series = polynomial::<S, f64>(z, &SIN_SERIES);
    let sine = each!(|series, z, r, lost| (r + series.mul_add(z * r, lost)).copysign(r));
    let series = polynomial::<S, f64>(z, &COS_SERIES);
    let cosine = each!(|series, z, r, lost| 1.0 + series.mul_add(z, -r * lost));
    each!(|x, n, z, rounded, sine, cosine| {
        let quadrant = rounded.to_bits().wrapping_add(turns);
        let bits = choose(quadrant & 1 == 0, sine, cosine).to_bits() ^ (quadrant & 2) << 62;
        let is_accurate = (x.abs() < 1_073_741_824.0) & ((n == 0.0) | (z > 1e-12));
        choose(is_accurate, f64::from_bits(bits), f64::NAN)
    })
}

/// Measures the angle from 0, π/4 or π/2, whichever leaves a tangent of at most ½.
#[inline(always)]
pub fn atan<S: Isa>(x: Quad<f64>) -> Quad<f64> {
    let a = each!(|x| x.abs());
    let pick = |a: f64, [small, middle, large]: [f64; 3]| {
        choose(a < 0.5, small, choose(a < 2.0, middle, large))
    };
    let t = each!(|a| pick(a, [a, a - 1.0, -1.0]) / pick(a, [1.0, a + 1.0, a]));
    let z = each!(|t| t * t);
    let series = polynomial::<S, f64>(z, ATAN_SERIES);
    each!(|x, a, t, z, series| {
        let base = pick(a, [0.0, FRAC_PI_4, FRAC_PI_2]);
        (base + (t + series.mul_add(z * t, base * (HALF_PI_REST / FRAC_PI_2)))).copysign(x)
    })
}

#[inline(always)]
pub fn erf<S: Isa>(x: Quad<f64>) -> Quad<f64> {
    let a = each!(|x| at_most(x.abs(), 6.0));
    let tail = moderate_exp::<S, f64>(polynomial::<S, f64>(each!(|a| a - 1.0), ERFC_EXPONENT));
    let series = polynomial::<S, f64>(each!(|a| a * a), ERF_SERIES);
    each!(|x, a, tail, series| choose(a > 1.0, 1.0 - tail, series.mul_add(a, a)).copysign(x))
}

/// The rounded sum, and what the rounding lost. `large` must be 0 or at least as large as `small`.
#[inline(always)]
fn exact_sum(large: f64, small: f64) -> (f64, f64) {
    let sum = large + small;
    (sum, (large - sum) + small)
}

/// For a positive normal base, an exponent within ±8, and a result that is far from overflow.
/// The logarithm is carried in two parts, so a result that `f64` can hold is exact.
#[inline(always)]
pub fn pow<S: Isa>(base: Quad<f64>, exponent: Quad<f64>) -> Quad<f64> {
    let [high_ln_2, low_ln_2] = f64::LN_2;
    // ln m = 2 atanh(s), where s = (m − 1) / (m + 1).
    let parts = each!(|base| base.split());
    let f = each!(|parts| parts.0 - 1.0);
    let inverse = each!(|parts| 1.0 / (parts.0 + 1.0));
    let s = each!(|f, inverse| f * inverse);
    let z = each!(|s| s * s);
    let series = polynomial::<S, f64>(z, f64::LOG_SERIES);
    let logarithm = each!(|parts, f, inverse, s, z, series| {
        let s_rest = s.mul_add(-f, s.mul_add(-2.0, f)) * inverse;
        let (of_mantissa, rest) = exact_sum(s + s, series * (z * s));
        let (sum, lost) = exact_sum(parts.1 * high_ln_2, of_mantissa);
        (sum, parts.1.mul_add(low_ln_2, s_rest.mul_add(z.mul_add(2.0, 2.0), rest + lost)))
    });
    let y = each!(|exponent, logarithm| exponent * logarithm.0);
    let rounded = each!(|y| y.mul_add(LOG2_E, f64::ROUNDER));
    let reduced = each!(|exponent, logarithm, y, rounded| {
        let n = rounded - f64::ROUNDER;
        let rest = exponent.mul_add(logarithm.1, exponent.mul_add(logarithm.0, -y));
        exact_sum(n.mul_add(-high_ln_2, y), n.mul_add(-low_ln_2, rest))
    });
    let series = polynomial::<S, f64>(each!(|reduced| reduced.0), f64::EXP_SERIES);
    each!(|base, exponent, y, rounded, reduced, series| {
        let ((r, r_rest), (linear, lost)) = (reduced, exact_sum(1.0, reduced.0));
        let near_one = linear + series.mul_add(r * r, r_rest.mul_add(linear, lost));
        let is_normal = (f64::MIN_POSITIVE..f64::INFINITY).contains(&base) & (y.abs() < 700.0);
        choose(is_normal & (exponent.abs() <= 8.0), near_one.scaled(rounded), f64::NAN)
    })
}
