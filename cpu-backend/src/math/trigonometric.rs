//! Sine, cosine and inverse tangent of an `f32`.

use std::f64::consts::FRAC_2_PI;

use super::{Float, Quad, choose, polynomial};
use crate::simd::{Isa, Number};

/// π/2 in two parts. The first has 33 bits, so its product with 20 more is exact.
const HALF_PI: [f64; 2] = [6_746_518_852.0 / 4_294_967_296.0, 6.077_100_506_506_192e-11];
/// (sin(r) / r − 1) / r² in r², for |r| ≤ π/4.
const SIN_SERIES: &[f32] = &[-0.166_666_55, 0.008_332_191, -0.000_195_186];
/// cos(r) in r², for |r| ≤ π/4.
const COS_SERIES: &[f32] = &[1.0, -0.5, 0.041_666_646, -0.001_388_731_1, 2.443_255_3e-5];
/// (atan(t) / t − 1) / t² in t², for |t| ≤ 1.
const ATAN_SERIES: &[f32] = &[
    -0.333_331_53,
    0.199_937_69,
    -0.142_110_24,
    0.106_658_93,
    -0.075_519_934,
    0.043_209_426,
    -0.016_366_52,
    0.002_920_359_8,
];

/// sin(x + turns·π/2), but NaN beyond 2²⁰.
#[inline(always)]
fn shifted_sine<S: Isa>(x: Quad<f32>, turns: u32) -> Quad<f32> {
    let rounded = each!(|x| f64::from(x).times_plus::<S>(FRAC_2_PI, f64::ROUNDER));
    let n = each!(|rounded| rounded - f64::ROUNDER);
    let r = each!(|n, x| n.times_plus::<S>(-HALF_PI[0], x.into()));
    let r = each!(|n, r| n.times_plus::<S>(-HALF_PI[1], r) as f32);
    let z = each!(|r| r * r);
    let series = polynomial::<S, f32>(z, SIN_SERIES);
    let sine = each!(|series, z, r| series.times_plus::<S>(z * r, r).copysign(r));
    let cosine = polynomial::<S, f32>(z, COS_SERIES);
    each!(|x, rounded, sine, cosine| {
        let quadrant = (rounded.to_bits() as u32).wrapping_add(turns);
        let bits = choose(quadrant & 1 == 0, sine, cosine).to_bits() ^ (quadrant & 2) << 30;
        choose(x.abs() > 1_048_576.0, f32::NAN, f32::from_bits(bits))
    })
}

#[inline(always)]
pub fn sin<S: Isa>(x: Quad<f32>) -> Quad<f32> {
    shifted_sine::<S>(x, 0)
}

#[inline(always)]
pub fn cos<S: Isa>(x: Quad<f32>) -> Quad<f32> {
    shifted_sine::<S>(x, 1)
}

#[inline(always)]
pub fn atan<S: Isa>(x: Quad<f32>) -> Quad<f32> {
    let t = each!(|x| choose(x.abs() > 1.0, 1.0 / x.abs(), x.abs()));
    let z = each!(|t| t * t);
    let series = polynomial::<S, f32>(z, ATAN_SERIES);
    let angle = each!(|series, z, t| series.times_plus::<S>(z * t, t));
    each!(|x, angle| choose(x.abs() > 1.0, std::f32::consts::FRAC_PI_2 - angle, angle).copysign(x))
}
