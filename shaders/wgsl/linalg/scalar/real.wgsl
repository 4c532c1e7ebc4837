// Scalar, for real matrices. complex.wgsl declares the same names.
//
// Scalars of either kind add and subtract, and multiply by a Real, with the operators.

alias Scalar = Real;

fn from_real(x: Real) -> Scalar { return x; }
fn real_part(a: Scalar) -> Real { return a; }
fn imaginary_part(a: Scalar) -> Real { return Real(); }
fn conjugate(a: Scalar) -> Scalar { return a; }
fn times(a: Scalar, b: Scalar) -> Scalar { return a * b; }
fn over_real(a: Scalar, b: Real) -> Scalar { return quotient(a, b); }
fn squared_modulus(a: Scalar) -> Real { return a * a; }
fn larger_part(a: Scalar) -> Real { return abs(a); }
fn sum_of_parts(a: Scalar) -> Real { return abs(a); }

// By its bits, so NaN is not zero.
fn is_zero(a: Scalar) -> bool { return !exceeds(a, Real()); }

// No step of these two overflows or underflows unless the result does.
fn modulus(a: Scalar) -> Real { return abs(a); }
fn divide(a: Scalar, b: Scalar) -> Scalar { return quotient(a, b); }

// a * two_to_the(n), which stays ahead of whatever is done with it.
fn scaled(a: Scalar, n: i32) -> Scalar { return hidden(a * two_to_the(n)); }
