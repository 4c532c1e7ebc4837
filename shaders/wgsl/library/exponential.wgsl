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

// x - k ln 2. The first part of ln 2 has 12 bits, so its product is exact.
fn less_ln2(x: f32, k: f32) -> f32 {
    return opaque_f32(x - k * 0.693115234375) - k * 3.19461849e-5;
}

fn exp_f32(x: f32) -> f32 {
    let bounded = clamp(x, -105.0, 89.0);
    let k = round(bounded * 1.44269504);
    return select(scale_by(1.0 + expm1_near_zero(less_ln2(bounded, k)), i32(k)), x, isnan_f32(x));
}

// e^x - 1, for x from -20 to 89. It works in halves, as 2^128 would overflow.
fn expm1_bounded(x: f32) -> f32 {
    let k = round(x * 1.44269504);
    let near = expm1_near_zero(less_ln2(x, k));
    let scale = power_of_two(i32(k) - 1);
    return 2.0 * opaque_f32(scale * near + opaque_f32(scale - 0.5));
}

// Whether x is NaN, or so small that a function with slope 1 at 0 rounds to x.
fn tiny_or_nan(x: f32) -> bool {
    return magnitude_bits(x) - 0x33000000u > 0x4c800000u;
}

fn expm1_f32(x: f32) -> f32 {
    return select(expm1_bounded(clamp(x, -20.0, 89.0)), x, tiny_or_nan(x));
}

fn tanh_f32(x: f32) -> f32 {
    let size = min(abs(x), 9.1);
    let grown = expm1_bounded(2.0 * size);
    let result = select(min(grown / (grown + 2.0), 1.0), 1.0, size > 9.0);
    return select(copy_sign(result, x), x, tiny_or_nan(x));
}

// Least-squares fits of erf(x) / x - 1 below 1, and of log(erfc(x)) from 1 to 4.
fn erf_f32(x: f32) -> f32 {
    let size = min(abs(x), 4.0);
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
