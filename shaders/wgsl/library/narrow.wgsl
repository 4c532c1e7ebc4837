// Elements of 8 and 16 bits. An unpack function reads the low bits of a word and
// ignores the rest. A pack function clears the rest.
//
// Numerics: floats round to nearest even, overflow to infinity and keep their
//           subnormals, none of which the built-in pack2x16float promises.

fn unpack_bool(word: u32) -> bool {
    return (word & 0xffu) != 0u;
}

fn unpack_u8(word: u32) -> u32 {
    return word & 0xffu;
}

fn unpack_i8(word: u32) -> i32 {
    return bitcast<i32>(word << 24u) >> 24u;
}

fn unpack_u16(word: u32) -> u32 {
    return word & 0xffffu;
}

fn unpack_i16(word: u32) -> i32 {
    return bitcast<i32>(word << 16u) >> 16u;
}

fn unpack_bf16(word: u32) -> f32 {
    return bitcast<f32>(word << 16u);
}

fn unpack_f16(word: u32) -> f32 {
    let size = word & 0x7fffu;
    let normal = (size << 13u) + select(0x38000000u, 0x70000000u, size >= 0x7c00u);
    let bits = select(normal, bitcast<u32>(f32(size) * 0x1p-24f), size < 0x0400u);
    return bitcast<f32>(bits | ((word & 0x8000u) << 16u));
}

fn pack_bool(x: bool) -> u32 {
    return u32(x);
}

fn pack_u8(x: u32) -> u32 {
    return x & 0xffu;
}

fn pack_i8(x: i32) -> u32 {
    return bitcast<u32>(x) & 0xffu;
}

fn pack_u16(x: u32) -> u32 {
    return x & 0xffffu;
}

fn pack_i16(x: i32) -> u32 {
    return bitcast<u32>(x) & 0xffffu;
}

// bits / 2^count, rounded to nearest even. The count is from 1 to 31.
fn shift_rounding(bits: u32, count: u32) -> u32 {
    return (bits + (1u << (count - 1u)) - 1u + ((bits >> count) & 1u)) >> count;
}

fn pack_bf16(x: f32) -> u32 {
    let size = magnitude_bits(x);
    let nan = max(size >> 16u, 0x7f81u);
    return select(shift_rounding(size, 16u), nan, isnan_f32(x)) | (sign_bit(x) >> 16u);
}

fn pack_f16(x: f32) -> u32 {
    let size = magnitude_bits(x);
    let normal = min(shift_rounding(size - 0x38000000u, 13u), 0x7c00u);
    let count = 126u - clamp(size >> 23u, 100u, 112u);
    let subnormal = shift_rounding((size & 0x007fffffu) | 0x00800000u, count);
    let nan = max((size >> 13u) & 0x7fffu, 0x7c01u);
    let number = select(normal, subnormal, size < 0x38800000u);
    return select(number, nan, isnan_f32(x)) | (sign_bit(x) >> 16u);
}
