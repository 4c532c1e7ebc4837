// Exponentials of f32, and the functions made of them.
//
// Domain:   every f32. Special values give what C's functions give.
// Numerics: only +, * and / come from the GPU, whose own exp loses a bit each
//           time the argument doubles. Subnormal results may be flushed.

// 2^k, for k from -126 to 127.
fn power_of_two(k: i32) -> f32 {
    return bitcast<f32>(u32(k + 127) << 23u);
}

// x * 2^k, for k from -252 to 254.
fn scale_by(x: f32, k: i32) -> f32 {
    let first = k >> 1u;
    return opaque_f32(x * power_of_two(first)) * power_of_two(k - first);
}

// e^r - 1, for |r| up to 0.35, by its Taylor series.
fn expm1_near_zero(r: f32) -> f32 {
    let tail = 1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0 + r * (1.0 / 5040.0)));
    return r + r * r * (0.5 + r * (1.0 / 6.0 + r * tail));
}

// Splits e^x as 2^k (1 + rest), for |x| up to 128.
struct Exponential {
    // The bits of 2^k, wrapped around if k is out of range.
    scale: u32,
    rest: f32,
}

// Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits, where a GPU's own rounding
// and conversion are among its slowest instructions. 127 more makes it a biased exponent. The first
// part of ln 2 has 12 bits, so its product is exact. SwiftShader multiplies faster than it shifts.
fn split_exponential(x: f32) -> Exponential {
    let shifted = opaque_f32(x * 1.44269504 + 12583039.0);
    let k = opaque_f32(shifted - 12583039.0);
    let reduced = opaque_f32(x - k * 0.693115234375) - k * 3.19461849e-5;
    return Exponential(bitcast<u32>(shifted) * 0x800000u, expm1_near_zero(reduced));
}

// The last factor, 2 or 2^-32, is left to a product, which can overflow and underflow.
fn exp_f32(x: f32) -> f32 {
    let parts = split_exponential(at_most(at_least(x, -105.0), 89.0));
    let last = select(0x40000000u, 0x2f800000u, x < 0.0);
    let others = bitcast<f32>(bitcast<u32>(1.0 + parts.rest) + parts.scale - last);
    return select(others * bitcast<f32>(last), x, isnan_f32(x));
}

// Half of e^x - 1, for x from -20 to 89. The whole of 2^128 would overflow.
fn half_expm1(x: f32) -> f32 {
    let parts = split_exponential(x);
    let scale = bitcast<f32>(parts.scale - 0x800000u);
    return scale * parts.rest + opaque_f32(scale - 0.5);
}

// Whether x is NaN, or so small that a function with slope 1 at 0 rounds to x.
fn tiny_or_nan(x: f32) -> bool {
    return magnitude_bits(x) - 0x33000000u > 0x4c800000u;
}

fn expm1_f32(x: f32) -> f32 {
    let half = half_expm1(at_most(at_least(x, -20.0), 89.0));
    return select(2.0 * opaque_f32(half), x, tiny_or_nan(x));
}

// It rounds to 1 from where `grown` is 2^25, and even a rough division is exact for that.
fn tanh_f32(x: f32) -> f32 {
    let grown = at_most(half_expm1(2.0 * at_most(abs_f32(x), 10.0)), 33554432.0);
    let size = at_most(grown / (grown + 1.0), 1.0);
    return select(bitcast<f32>(bitcast<u32>(size) | sign_bit(x)), x, tiny_or_nan(x));
}

// Least-squares fits of erf(x) / x - 1 below 1, and of log(erfc(x)) from 1 to 4.
fn erf_f32(x: f32) -> f32 {
    let size = at_most(abs_f32(x), 4.0);
    let z = size * size;
    let near_tail = -0.0268543288 + z * (0.00518931194 + z * (-0.000801885499 + z * 7.88249711e-5));
    let excess = 0.128379166 + z * (-0.376126269 + z * (0.112835975 + z * near_tail));
    // The second form rounds better, but a GPU may flush its product to 0.
    let near = select(size * 1.12837917, size + size * excess, size > 1e-20);
    let t = size - 1.0;
    let far_tail = -0.0415030535 + t * (0.00989525301 + t * (-0.00182963569 + t * 0.00018655171));
    let far = 1.0 - exp_f32(-1.84960552 + t * (-2.63896686 + t * (-0.843117797 + t * far_tail)));
    let result = select(select(far, 1.0, size >= 4.0), near, size < 1.0);
    return select(copy_sign(result, x), x, isnan_f32(x));
}
