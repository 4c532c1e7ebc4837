// What f64 needs beyond the operators.
//
// Needs:    f64, and u64 to reach its bits. Neither exists in a browser.
// Numerics: as for f32, NaN, infinity and the sign of zero go by bits.

fn words_of_f64(x: f64) -> vec2<u32> {
    let bits = bitcast<u64>(x);
    return vec2(u32(bits & 0xfffffffflu), u32(bits >> 32u));
}

fn f64_from_words(words: vec2<u32>) -> f64 {
    return bitcast<f64>(u64(words.x) | (u64(words.y) << 32u));
}

fn opaque_f64(x: f64) -> f64 {
    return f64_from_words(words_of_f64(x) ^ vec2(params.zero));
}

fn nan_f64() -> f64 {
    return f64_from_words(vec2(params.zero, 0x7ff80000u));
}

fn magnitude_f64(x: f64) -> u64 {
    return bitcast<u64>(x) & 0x7ffffffffffffffflu;
}

fn with_sign_of(magnitude: u64, signed: f64) -> f64 {
    return bitcast<f64>(magnitude | (bitcast<u64>(signed) & 0x8000000000000000lu));
}

fn isnan_f64(x: f64) -> bool {
    return magnitude_f64(x) > 0x7ff0000000000000lu;
}

fn unordered_f64(a: f64, b: f64) -> bool {
    return isnan_f64(a) | isnan_f64(b);
}

fn neg_f64(x: f64) -> f64 {
    return bitcast<f64>(bitcast<u64>(x) ^ 0x8000000000000000lu);
}

fn abs_f64(x: f64) -> f64 {
    return bitcast<f64>(magnitude_f64(x));
}

fn eq_f64(a: f64, b: f64) -> bool {
    return (a == b) & !unordered_f64(a, b);
}

fn lt_f64(a: f64, b: f64) -> bool {
    return (a < b) & !unordered_f64(a, b);
}

fn le_f64(a: f64, b: f64) -> bool {
    return (a <= b) & !unordered_f64(a, b);
}

fn min_f64(a: f64, b: f64) -> f64 {
    return select(select(a, b, b < a), nan_f64(), unordered_f64(a, b));
}

fn max_f64(a: f64, b: f64) -> f64 {
    return select(select(a, b, a < b), nan_f64(), unordered_f64(a, b));
}

// Adding 2^52 pushes the fraction out, rounding to nearest even.
fn round_f64(x: f64) -> f64 {
    let rounded = opaque_f64(abs_f64(x) + 4503599627370496.0lf) - 4503599627370496.0lf;
    return select(with_sign_of(magnitude_f64(rounded), x), x, magnitude_f64(x) >= 0x4330000000000000lu);
}

fn floor_f64(x: f64) -> f64 {
    let nearest = round_f64(x);
    return select(nearest, nearest - 1.0lf, lt_f64(x, nearest));
}

fn ceil_f64(x: f64) -> f64 {
    return neg_f64(floor_f64(neg_f64(x)));
}

fn trunc_f64(x: f64) -> f64 {
    return with_sign_of(magnitude_f64(floor_f64(abs_f64(x))), x);
}

fn bool_from_f64(x: f64) -> bool {
    return magnitude_f64(x) != 0lu;
}

fn f64_from_u64(a: vec2<u32>) -> f64 {
    return f64(a.y) * 4294967296.0lf + f64(a.x);
}

fn f64_from_i64(a: vec2<u32>) -> f64 {
    return f64(bitcast<i32>(a.y)) * 4294967296.0lf + f64(a.x);
}

fn u64_from_f64(x: f64) -> vec2<u32> {
    let words = words_of_f64(x);
    let size = shift_right(shift_left(words, 11u) | vec2(0u, 0x80000000u), 1086u - (words.y >> 20u));
    let bounded = select(size, vec2(0xffffffffu), words.y >= 0x43f00000u);
    return select(bounded, vec2(0u), is_negative(words) | isnan_f64(x));
}

fn i64_from_f64(x: f64) -> vec2<u32> {
    return saturate_to_i64(u64_from_f64(abs_f64(x)), is_negative(words_of_f64(x)));
}

fn u32_from_f64(x: f64) -> u32 {
    return min_u64(u64_from_f64(x), vec2(0xffffffffu, 0u)).x;
}

fn i32_from_f64(x: f64) -> i32 {
    let negative = is_negative(words_of_f64(x));
    let size = min(u32_from_f64(abs_f64(x)), 0x7fffffffu + u32(negative));
    return bitcast<i32>(select(size, 0u - size, negative));
}

// Rounds to odd, so that rounding again to 16 bits gives what rounding once would.
fn sticky_f32(x: f64) -> f32 {
    let nearest = f32(x);
    let size = abs_f64(f64(nearest));
    let toward_zero = bitcast<u32>(nearest) - u32(lt_f64(abs_f64(x), size));
    return bitcast<f32>(toward_zero | u32(!eq_f64(abs_f64(x), size)));
}
