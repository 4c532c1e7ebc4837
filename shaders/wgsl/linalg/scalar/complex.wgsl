// Scalar, for complex matrices. real.wgsl explains these names.

alias Scalar = vec2<Real>;

fn from_real(x: Real) -> Scalar { return Scalar(x, Real()); }
fn real_part(a: Scalar) -> Real { return a.x; }
fn imaginary_part(a: Scalar) -> Real { return a.y; }
fn conjugate(a: Scalar) -> Scalar { return Scalar(a.x, -a.y); }
fn times(a: Scalar, b: Scalar) -> Scalar { return a.x * b + a.y * Scalar(-b.y, b.x); }
fn over_real(a: Scalar, b: Real) -> Scalar { return Scalar(quotient(a.x, b), quotient(a.y, b)); }
fn squared_modulus(a: Scalar) -> Real { return a.x * a.x + a.y * a.y; }
fn larger_part(a: Scalar) -> Real { return abs(select(a.x, a.y, exceeds(a.y, a.x))); }
fn sum_of_parts(a: Scalar) -> Real { return abs(a.x) + abs(a.y); }
fn is_zero(a: Scalar) -> bool { return !exceeds(larger_part(a), Real()); }

fn modulus(a: Scalar) -> Real {
    let exponent = exponent_of(larger_part(a));
    return root(squared_modulus(scaled(a, -exponent))) * two_to_the(exponent);
}

fn divide(a: Scalar, b: Scalar) -> Scalar {
    let exponent = exponent_of(larger_part(b));
    let near_one = scaled(b, -exponent);
    return over_real(times(scaled(a, -exponent), conjugate(near_one)), squared_modulus(near_one));
}

fn scaled(a: Scalar, n: i32) -> Scalar {
    let product = a * two_to_the(n);
    return Scalar(hidden(product.x), hidden(product.y));
}
