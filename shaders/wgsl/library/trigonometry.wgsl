// Sine, cosine and inverse tangent of f32.
//
// Domain:   every f32. The sine or cosine of infinity is NaN.
// Numerics: the GPU's own sin and cos are bounded only within pi of 0, and
//           only absolutely, so they are not used.

// An angle of `quarters` * pi/2 + `rest`, where `rest` is within about pi/4 of 0.
struct Angle {
    quarters: u32,
    rest: f32,
}

// The bits of 2/pi, after a word of zeros that stands for those before the point.
const TWO_OVER_PI = array<u32, 8>(
    0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu,
);

fn two_over_pi_at(bit: u32) -> u32 {
    let word = bit >> 5u;
    let shift = bit & 31u;
    return (TWO_OVER_PI[word] << shift) | ((TWO_OVER_PI[word + 1u] >> 1u) >> (31u - shift));
}

// Payne and Hanek's reduction, for angles from 512 up. It multiplies, in
// integers, by the 96 bits of 2/pi that matter at this exponent.
fn reduce_large_angle(bits: u32) -> Angle {
    let significand = (bits & 0x007fffffu) | 0x00800000u;
    let first = max(bits >> 23u, 120u) - 120u;
    var turns = wide_product(significand, two_over_pi_at(first + 32u));
    turns = add_64(turns, vec2(wide_product(significand, two_over_pi_at(first + 64u)).y, 0u));
    turns.y += significand * two_over_pi_at(first);
    let fraction = vec2(turns.x << 2u, (turns.y << 2u) | (turns.x >> 30u));
    let size = abs_i64(fraction);
    let rest = (f32(size.y) + f32(size.x) * 0x1p-32f) * (1.57079632679 * 0x1p-32);
    return Angle((turns.y + 0x20000000u) >> 30u, select(rest, -rest, is_negative(fraction)));
}

// Reduces |x|. Small angles lose pi/2 in parts of 15 bits, whose products are exact.
fn reduce_angle(x: f32) -> Angle {
    if magnitude_bits(x) >= 0x44000000u {
        return reduce_large_angle(magnitude_bits(x));
    }
    let k = round(abs(x) * 0.636619772);
    var rest = opaque_f32(abs(x) - k * 0x1.922p+0f);
    rest = opaque_f32(rest + k * 0x1.2afp-18f);
    rest = opaque_f32(rest - k * 0x1.0b48p-34f);
    return Angle(u32(k), rest + k * 0x1.ee59dap-50f);
}

// sin(|x| + ahead * pi/2), by Taylor series.
fn sine_ahead(x: f32, ahead: u32) -> f32 {
    let angle = reduce_angle(x);
    let quarters = angle.quarters + ahead;
    let z = angle.rest * angle.rest;
    let odd = -1.0 / 6.0 + z * (1.0 / 120.0 + z * (-1.0 / 5040.0 + z * (1.0 / 362880.0)));
    let even = 1.0 / 24.0 + z * (-1.0 / 720.0 + z * (1.0 / 40320.0 + z * (-1.0 / 3628800.0)));
    let sine = angle.rest + angle.rest * z * odd;
    let result = select(sine, 1.0 + z * (z * even - 0.5), (quarters & 1u) != 0u);
    let signed = bitcast<f32>(bitcast<u32>(result) ^ ((quarters & 2u) << 30u));
    return select(signed, nan_f32(), magnitude_bits(x) >= 0x7f800000u);
}

fn sin_f32(x: f32) -> f32 {
    return select(bitcast<f32>(bitcast<u32>(sine_ahead(x, 0u)) ^ sign_bit(x)), x, tiny_or_nan(x));
}

fn cos_f32(x: f32) -> f32 {
    return sine_ahead(x, 1u);
}

// Measures from the nearest multiple of pi/4, where a least-squares fit holds.
fn atan_f32(x: f32) -> f32 {
    let size = min(abs(x), 1e30);
    let middle = select(vec3(size, 1.0, 0.0), vec3(size - 1.0, size + 1.0, 1.0), size > 0.414213562);
    let ratio = select(middle, vec3(-1.0, size, 2.0), size > 2.41421356);
    let t = ratio.x / ratio.y;
    let z = t * t;
    let tail = -0.142430467 + z * (0.105906369 + z * -0.0607094214);
    let small = t * z * (-0.333333146 + z * (0.199984412 + z * tail)) - ratio.z * 2.18556950e-8;
    let result = ratio.z * 0.785398185 + opaque_f32(t + small);
    return select(copy_sign(result, x), x, tiny_or_nan(x));
}
