// The 32-bit integer operations that WGSL defines differently, or not at all.
//
// Domain:   every pair of operands. Results wrap, and x / 0 and x % 0 are 0.
// Numerics: signed division goes through magnitudes, as drivers get signed % wrong.

fn magnitude_i32(x: i32) -> u32 {
    return bitcast<u32>(abs_i32(x));
}

fn neg_i32(x: i32) -> i32 {
    return bitcast<i32>(0u - bitcast<u32>(x));
}

fn neg_u32(x: u32) -> u32 {
    return 0u - x;
}

fn abs_i32(x: i32) -> i32 {
    return select(x, neg_i32(x), x < 0);
}

fn div_u32(a: u32, b: u32) -> u32 {
    return select(a / max(b, 1u), 0u, b == 0u);
}

fn rem_u32(a: u32, b: u32) -> u32 {
    return a % max(b, 1u);
}

fn div_i32(a: i32, b: i32) -> i32 {
    let size = bitcast<i32>(div_u32(magnitude_i32(a), magnitude_i32(b)));
    return select(size, neg_i32(size), (a ^ b) < 0);
}

fn rem_i32(a: i32, b: i32) -> i32 {
    let size = bitcast<i32>(rem_u32(magnitude_i32(a), magnitude_i32(b)));
    return select(size, neg_i32(size), a < 0);
}

fn pow_u32(base: u32, exponent: u32) -> u32 {
    var result = 1u;
    var square = base;
    for (var rest = exponent; rest != 0u; rest >>= 1u) {
        result *= select(1u, square, (rest & 1u) != 0u);
        square *= square;
    }
    return result;
}

fn pow_i32(base: i32, exponent: i32) -> i32 {
    let result = bitcast<i32>(pow_u32(bitcast<u32>(base), magnitude_i32(exponent)));
    return select(result, 0, (exponent < 0) & (magnitude_i32(base) != 1u));
}

fn shl_u32(x: u32, count: u32) -> u32 {
    return select(0u, x << (count & 31u), count < 32u);
}

fn shr_u32(x: u32, count: u32) -> u32 {
    return select(0u, x >> (count & 31u), count < 32u);
}

fn shl_i32(x: i32, count: i32) -> i32 {
    return bitcast<i32>(shl_u32(bitcast<u32>(x), bitcast<u32>(count)));
}

fn shr_i32(x: i32, count: i32) -> i32 {
    return x >> min(bitcast<u32>(count), 31u);
}
