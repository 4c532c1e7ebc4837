// Real, in single precision. double.wgsl declares the same names.
//
// Needs:    params.zero, which is 0 but unknown to the compiler.

alias Real = f32;

const MAX_EXPONENT = 127i;

fn real_nan() -> Real { return nan_f32(); }
fn is_nan(x: Real) -> bool { return isnan_f32(x); }
fn quotient(a: Real, b: Real) -> Real { return div_f32(a, b); }
fn root(x: Real) -> Real { return sqrt_f32(x); }

// The floor of log2(|x|): -MAX_EXPONENT for 0 or a subnormal, and over MAX_EXPONENT if not finite.
fn exponent_of(x: Real) -> i32 { return i32(magnitude_bits(x) >> 23u) - MAX_EXPONENT; }

// n is clamped, so that the result and its reciprocal are both normal.
fn two_to_the(n: i32) -> Real {
    return bitcast<f32>(u32(clamp(n, 1 - MAX_EXPONENT, MAX_EXPONENT - 1) + MAX_EXPONENT) << 23u);
}

// Whether |a| > |b|, where NaN is the largest of all.
fn exceeds(a: Real, b: Real) -> bool { return magnitude_bits(a) > magnitude_bits(b); }

// Returns x, but no compiler can regroup arithmetic across it.
fn hidden(x: Real) -> Real { return opaque_f32(x); }
