//! `f16` and `bf16` bits to and from `f32`, rounding to nearest even.
//!
//! Unlike the `half` crate's, these vectorise, and a round trip keeps every
//! NaN's bits, which a bitcast relies on.

use super::choose;

const F32_INFINITY: u32 = 0x7f80_0000;
/// The difference between the exponent biases, in an `f32`'s exponent field.
const REBIAS: u32 = (127 - 15) << 23;
/// The least normal `f16`, as the bits of an `f32`.
const F16_MIN_NORMAL: u32 = REBIAS + (1 << 23);

#[inline(always)]
pub fn widen_f16(bits: u16) -> f32 {
    let (sign, rest) = (u32::from(bits & 0x8000) << 16, u32::from(bits & 0x7fff));
    let normal = (rest << 13).wrapping_add(choose(rest >= 0x7c00, 2 * REBIAS, REBIAS));
    let subnormal = rest as i32 as f32 / 16_777_216.0;
    f32::from_bits(sign | choose(rest < 0x400, subnormal.to_bits(), normal))
}

#[inline(always)]
pub fn narrow_f16(value: f32) -> u16 {
    let (sign, rest) = (value.to_bits() >> 16 & 0x8000, value.abs().to_bits());
    let normal = (round_off(rest.wrapping_sub(REBIAS), 13)).min(0x7c00);
    // Floats next to ½ are as far apart as the subnormals, so the sum rounds.
    let subnormal = (value.abs() + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let payload = rest >> 13 & 0x3ff;
    let nan = 0x7c00 | choose(payload == 0, 0x200, payload);
    (sign | choose(rest > F32_INFINITY, nan, choose(rest < F16_MIN_NORMAL, subnormal, normal)))
        as u16
}

#[inline(always)]
pub fn widen_bf16(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

#[inline(always)]
pub fn narrow_bf16(value: f32) -> u16 {
    let top = value.to_bits() >> 16;
    let nan = choose(top & 0x7f == 0, top | 0x40, top);
    choose(value.is_nan(), nan, round_off(value.to_bits(), 16)) as u16
}

/// Drops the low `count` bits, rounding to nearest even.
#[inline(always)]
fn round_off(bits: u32, count: u32) -> u32 {
    bits.wrapping_add((1 << (count - 1)) - 1).wrapping_add(bits >> count & 1) >> count
}

#[cfg(test)]
mod tests {
    use half::{bf16, f16};

    use super::*;

    #[test]
    fn narrow_floats_convert_as_the_half_crate_does() {
        for bits in 0..=u16::MAX {
            let (wide, expected) = (widen_f16(bits), f16::from_bits(bits).to_f32());
            assert!(wide.to_bits() == expected.to_bits() || (wide.is_nan() && expected.is_nan()));
            assert_eq!((narrow_f16(wide), narrow_bf16(widen_bf16(bits))), (bits, bits));
        }
        // Every tie, and its two neighbours.
        for bits in (0..1u32 << 20).flat_map(|top| [top << 12, top << 12 | 1, top << 12 | 0xfff]) {
            let x = f32::from_bits(bits);
            if x.is_nan() {
                assert!(widen_f16(narrow_f16(x)).is_nan() && widen_bf16(narrow_bf16(x)).is_nan());
            } else {
                assert_eq!(narrow_f16(x), f16::from_f32(x).to_bits(), "{x:e}");
                assert_eq!(narrow_bf16(x), bf16::from_f32(x).to_bits(), "{x:e}");
            }
        }
    }
}
