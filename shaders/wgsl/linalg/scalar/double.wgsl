// Real, in double precision. single.wgsl explains these names.

alias Real = f64;

const MAX_EXPONENT = 1023i;

fn real_nan() -> Real { return nan_f64(); }
fn is_nan(x: Real) -> bool { return isnan_f64(x); }
fn quotient(a: Real, b: Real) -> Real { return a / b; }
fn root(x: Real) -> Real { return sqrt(x); }
fn exponent_of(x: Real) -> i32 { return i32(magnitude_f64(x) >> 52u) - MAX_EXPONENT; }

fn two_to_the(n: i32) -> Real {
    let biased = u32(clamp(n, 1 - MAX_EXPONENT, MAX_EXPONENT - 1) + MAX_EXPONENT);
    return f64_from_words(vec2(0u, biased << 20u));
}

fn exceeds(a: Real, b: Real) -> bool { return magnitude_f64(a) > magnitude_f64(b); }
fn hidden(x: Real) -> Real { return opaque_f64(x); }
