// Logarithms and powers of f32.
//
// Domain:   every f32, subnormals too. Special values give what C's functions give.
// Numerics: the GPU's own log has only an absolute bound near 1, and its pow
//           is undefined for a negative base, so neither is used.

// |x| as (m, e), where |x| = m * 2^e and m is between sqrt(1/2) and sqrt(2).
fn split_exponent(x: f32) -> vec2<f32> {
    let bits = signed_magnitude(x);
    let subnormal = bits < 0x00800000;
    let normal = select(bits, bitcast<i32>(f32(bits)), subnormal);
    // e stays in the exponent's place, which saves two shifts.
    let exponent = (normal - 0x3f3504f3) & -0x00800000;
    let e = f32(exponent) * 0x1p-23f - select(0.0, 149.0, subnormal);
    return vec2(bitcast<f32>(normal - exponent), opaque_f32(e));
}

// log(m) = 2 atanh(s) for s = (m - 1) / (m + 1), arranged so that s only corrects m - 1.
fn log_near_one(m: f32) -> f32 {
    let f = opaque_f32(m - 1.0);
    let s = f / (2.0 + f);
    let z = s * s;
    let series = z * (2.0 / 3.0 + z * (2.0 / 5.0 + z * (2.0 / 7.0 + z * (2.0 / 9.0))));
    let half_square = 0.5 * f * f;
    return f - opaque_f32(half_square - s * (half_square + series));
}

// `usual` if x is positive and finite, and otherwise what any logarithm of x is.
fn log_or_special(usual: f32, x: f32) -> f32 {
    let bits = bitcast<u32>(x);
    let not_zero = select(x, nan_f32(), bits > 0x80000000u);
    let special = select(not_zero, f32_from_bits(0xff800000u), magnitude_bits(x) == 0u);
    return select(special, usual, bits - 1u < 0x7f7fffffu);
}

fn log_f32(x: f32) -> f32 {
    let parts = split_exponent(x);
    let low = opaque_f32(log_near_one(parts.x) + parts.y * 3.19461849e-5);
    return log_or_special(parts.y * 0.693115234375 + low, x);
}

fn log2_f32(x: f32) -> f32 {
    let parts = split_exponent(x);
    return log_or_special(parts.y + log_near_one(parts.x) * 1.44269504, x);
}

fn log10_f32(x: f32) -> f32 {
    let parts = split_exponent(x);
    let low = opaque_f32(log_near_one(parts.x) * 0.434294482 + parts.y * 4.60503898e-6);
    return log_or_special(parts.y * 0.301025390625 + low, x);
}

// Adds back, to first order, what rounding 1 + x lost.
fn log1p_f32(x: f32) -> f32 {
    let sum = opaque_f32(1.0 + x);
    let lost = (x - opaque_f32(sum - 1.0)) / sum;
    let correction = select(0.0, lost, bitcast<u32>(sum) - 1u < 0x4b000000u);
    return select(log_f32(sum) + correction, x, tiny_or_nan(x));
}

// The leading 12 bits of x. The product of two such numbers is exact.
fn leading_half(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) & 0xfffff000u);
}

// log2(|x|) to about 30 bits, as the sum of a 12-bit part and a correction.
fn log2_extended(x: f32) -> vec2<f32> {
    let parts = split_exponent(x);
    let above = opaque_f32(parts.x - 1.0);
    let reciprocal = 1.0 / (parts.x + 1.0);
    let s_high = leading_half(above * reciprocal);
    let below_high = leading_half(parts.x + 1.0);
    let below_low = opaque_f32(parts.x - opaque_f32(below_high - 1.0));
    let s_low = reciprocal * (opaque_f32(above - s_high * below_high) - s_high * below_low);
    let s = s_high + s_low;
    let z = s * s;
    let series = 1.0 / 3.0 + z * (1.0 / 5.0 + z * (1.0 / 7.0 + z * (1.0 / 9.0 + z * (1.0 / 11.0))));
    let exact = opaque_f32(2.8857421875 * s_high);
    let rest = opaque_f32(2.88539008 * (s_low + s * z * series) - 0.000352105722 * s_high);
    let high = leading_half(parts.y + exact + rest);
    return vec2(high, rest - opaque_f32(opaque_f32(high - parts.y) - exact));
}

// |x|^y, for finite x other than 0.
fn pow_magnitude(x: f32, y: f32) -> f32 {
    let logarithm = log2_extended(x);
    let power = clamp(y, -1e12, 1e12);
    let power_high = leading_half(power);
    let high = opaque_f32(power_high * logarithm.x);
    let low = opaque_f32(opaque_f32(power - power_high) * logarithm.x + power * logarithm.y);
    let k = round(clamp(high + low, -160.0, 160.0));
    let fraction = clamp(opaque_f32(high - k) + low, -1.0, 1.0);
    return scale_by(1.0 + expm1_near_zero(fraction * 0.693147181), i32(k));
}

fn pow_f32(x: f32, y: f32) -> f32 {
    let x_bits = magnitude_bits(x);
    let y_bits = magnitude_bits(y);
    let extreme = x_bits - 1u >= 0x7f7fffffu;
    let limit = select(0.0, infinity_f32(), (x_bits == 0u) == (sign_bit(y) != 0u));
    let size = select(pow_magnitude(x, y), limit, extreme);
    let even = y_bits >= 0x4b800000u;
    let whole = even | ((y_bits >= 0x3f800000u) & (trunc(y) == y));
    let odd = whole & !even & ((i32(y) & 1) != 0);
    var result = bitcast<f32>(bitcast<u32>(size) | select(0u, sign_bit(x), odd));
    // Users expect these two to be exact.
    result = select(result, x, bitcast<u32>(y) == 0x3f800000u);
    result = select(result, x * x, bitcast<u32>(y) == 0x40000000u);
    let undefined = unordered_f32(x, y) | ((sign_bit(x) != 0u) & !extreme & !whole);
    let one = (y_bits == 0u) | (bitcast<u32>(x) == 0x3f800000u);
    return select(select(result, nan_f32(), undefined), 1.0, one);
}
