// 64-bit integers as pairs of words: x is the low one and y the high one.
//
// Domain:   every pair of operands, with the rules of the 32-bit operations.
//           Functions that end in _64 serve both signs.
// Numerics: conversions to f32 round to nearest even; those from it saturate.

fn is_negative(a: vec2<u32>) -> bool {
    return a.y >= 0x80000000u;
}

fn bool_from_64(a: vec2<u32>) -> bool {
    return (a.x | a.y) != 0u;
}

fn sign_extend(x: i32) -> vec2<u32> {
    return bitcast<vec2<u32>>(vec2(x, x >> 31u));
}

fn add_64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    let low = a.x + b.x;
    return vec2(low, a.y + b.y + u32(low < a.x));
}

fn sub_64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return vec2(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

fn neg_64(a: vec2<u32>) -> vec2<u32> {
    return sub_64(vec2(0u), a);
}

fn abs_i64(a: vec2<u32>) -> vec2<u32> {
    return select(a, neg_64(a), is_negative(a));
}

// All 64 bits of a * b.
fn wide_product(a: u32, b: u32) -> vec2<u32> {
    let inner = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let outer = (a & 0xffffu) * (b >> 16u) + (inner & 0xffffu);
    return vec2(a * b, (a >> 16u) * (b >> 16u) + (inner >> 16u) + (outer >> 16u));
}

fn mul_64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return wide_product(a.x, b.x) + vec2(0u, a.x * b.y + a.y * b.x);
}

fn eq_64(a: vec2<u32>, b: vec2<u32>) -> bool {
    return all(a == b);
}

fn lt_u64(a: vec2<u32>, b: vec2<u32>) -> bool {
    return select(a.y < b.y, a.x < b.x, a.y == b.y);
}

fn lt_i64(a: vec2<u32>, b: vec2<u32>) -> bool {
    return lt_u64(a ^ vec2(0u, 0x80000000u), b ^ vec2(0u, 0x80000000u));
}

fn le_u64(a: vec2<u32>, b: vec2<u32>) -> bool {
    return !lt_u64(b, a);
}

fn le_i64(a: vec2<u32>, b: vec2<u32>) -> bool {
    return !lt_i64(b, a);
}

fn min_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return select(a, b, lt_u64(b, a));
}

fn min_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return select(a, b, lt_i64(b, a));
}

fn max_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return select(a, b, lt_u64(a, b));
}

fn max_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return select(a, b, lt_i64(a, b));
}

// Any count is safe in these two: the words' own shifts give 0 from 32 up.
fn shift_left(a: vec2<u32>, count: u32) -> vec2<u32> {
    let carried = shr_u32(a.x, 32u - count) | shl_u32(a.x, count - 32u);
    return vec2(shl_u32(a.x, count), shl_u32(a.y, count) | carried);
}

fn shift_right(a: vec2<u32>, count: u32) -> vec2<u32> {
    let carried = shl_u32(a.y, 32u - count) | shr_u32(a.y, count - 32u);
    return vec2(shr_u32(a.x, count) | carried, shr_u32(a.y, count));
}

fn shl_64(a: vec2<u32>, count: vec2<u32>) -> vec2<u32> {
    return shift_left(a, select(count.x, 64u, count.y != 0u));
}

fn shr_u64(a: vec2<u32>, count: vec2<u32>) -> vec2<u32> {
    return shift_right(a, select(count.x, 64u, count.y != 0u));
}

fn shr_i64(a: vec2<u32>, count: vec2<u32>) -> vec2<u32> {
    let fill = vec2(select(0u, 0xffffffffu, is_negative(a)));
    return shr_u64(a ^ fill, count) ^ fill;
}

fn leading_zeros(a: vec2<u32>) -> u32 {
    return select(countLeadingZeros(a.y), 32u + countLeadingZeros(a.x), a.y == 0u);
}

// The quotient in xy and the remainder in zw. Long division, a turn for each bit of the quotient.
fn divide_u64(a: vec2<u32>, b: vec2<u32>) -> vec4<u32> {
    if (a.y | b.y) == 0u || !bool_from_64(b) {
        return vec4(div_u32(a.x, b.x), 0u, rem_u32(a.x, b.x), 0u);
    }
    let gap = i32(leading_zeros(b)) - i32(leading_zeros(a));
    var divisor = shift_left(b, bitcast<u32>(gap));
    var quotient = vec2(0u);
    var rest = a;
    for (var bit = gap; bit >= 0; bit--) {
        let fits = le_u64(divisor, rest);
        rest = select(rest, sub_64(rest, divisor), fits);
        quotient = add_64(quotient, quotient) | vec2(u32(fits), 0u);
        divisor = vec2((divisor.x >> 1u) | (divisor.y << 31u), divisor.y >> 1u);
    }
    return vec4(quotient, rest);
}

fn div_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return divide_u64(a, b).xy;
}

fn rem_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return divide_u64(a, b).zw;
}

fn div_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    let size = div_u64(abs_i64(a), abs_i64(b));
    return select(size, neg_64(size), is_negative(a ^ b));
}

fn rem_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    let size = rem_u64(abs_i64(a), abs_i64(b));
    return select(size, neg_64(size), is_negative(a));
}

fn pow_u64(base: vec2<u32>, exponent: vec2<u32>) -> vec2<u32> {
    var result = vec2(1u, 0u);
    var square = base;
    for (var rest = exponent; bool_from_64(rest); rest = shift_right(rest, 1u)) {
        result = select(result, mul_64(result, square), (rest.x & 1u) != 0u);
        square = mul_64(square, square);
    }
    return result;
}

fn pow_i64(base: vec2<u32>, exponent: vec2<u32>) -> vec2<u32> {
    let vanishes = is_negative(exponent) & !eq_64(abs_i64(base), vec2(1u, 0u));
    return select(pow_u64(base, abs_i64(exponent)), vec2(0u), vanishes);
}

fn f32_from_u64(a: vec2<u32>) -> f32 {
    let zeros = leading_zeros(a);
    let top = shift_left(a, zeros);
    let rounded = shift_rounding((top.y >> 1u) | u32(((top.y & 1u) | top.x) != 0u), 7u);
    return bitcast<f32>(select(rounded + ((189u - zeros) << 23u), 0u, zeros == 64u));
}

fn f32_from_i64(a: vec2<u32>) -> f32 {
    return bitcast<f32>(bitcast<u32>(f32_from_u64(abs_i64(a))) | (a.y & 0x80000000u));
}

fn u64_from_f32(x: f32) -> vec2<u32> {
    let bits = bitcast<u32>(x);
    let size = shift_right(vec2(0u, (bits << 8u) | 0x80000000u), 190u - (bits >> 23u));
    return select(select(size, vec2(0xffffffffu), bits >= 0x5f800000u), vec2(0u), bits > 0x7f800000u);
}

// The i64 nearest to the number with this magnitude and sign.
fn saturate_to_i64(size: vec2<u32>, negative: bool) -> vec2<u32> {
    let limit = select(vec2(0xffffffffu, 0x7fffffffu), vec2(0u, 0x80000000u), negative);
    return select(select(size, neg_64(size), negative), limit, is_negative(size));
}

fn i64_from_f32(x: f32) -> vec2<u32> {
    return saturate_to_i64(u64_from_f32(abs_f32(x)), sign_bit(x) != 0u);
}
