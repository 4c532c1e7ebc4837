// Words as keys, which combine by atomicAdd or atomicMax and for which 0 changes nothing.
//
// Numerics: params.flip makes the wanted extreme the greatest key. NaN beats all.

const ADD = 0u;
const EXTREME = 1u;
const LAST = 2u;

// Makes a float's bits rise as an i32 does. It is its own inverse.
fn in_rising_order(bits: u32) -> u32 {
    return bits ^ select(0u, 0x7fffffffu, params.is_float != 0u && bits >= 0x80000000u);
}

fn key_of(bits: u32) -> u32 {
    let is_nan = params.is_float != 0u && (bits & 0x7fffffffu) > 0x7f800000u;
    return select(in_rising_order(bits) ^ params.flip, 0xffffffffu, is_nan);
}

fn bits_of(key: u32) -> u32 {
    return in_rising_order(key ^ params.flip);
}

fn merged(a: u32, b: u32) -> u32 {
    return select(max(a, b), a + b, params.way == ADD);
}
