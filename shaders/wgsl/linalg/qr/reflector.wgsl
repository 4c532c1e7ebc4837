// The Householder reflection H = I - tau v vᴴ for which Hᴴ clears a column below its head.
//
// Needs:    tile, an array of Scalars that holds the column.
// Numerics: the column is scaled by a power of two first, so no square underflows
//           unless it is negligible. With nothing to clear, H is the identity.

// A sum of squares, in units of 4 ^ exponent.
struct Squares {
    sum: Real,
    exponent: i32,
}

fn scale_of(size: Real) -> i32 {
    return clamp(exponent_of(size), 1 - MAX_EXPONENT, MAX_EXPONENT - 1);
}

fn squares_in_tile(first: u32, end: u32, stride: u32) -> Squares {
    var exponent = scale_of(Real());
    for (var at = first; at < end; at += stride) {
        exponent = max(exponent, scale_of(larger_part(tile[at])));
    }
    var sum = Real();
    for (var at = first; at < end; at += stride) {
        sum += squared_modulus(scaled(tile[at], -exponent));
    }
    return Squares(sum, exponent);
}

// The sum in units that are no smaller than its own.
fn sum_in_units(squares: Squares, exponent: i32) -> Real {
    return squares.sum * two_to_the(2 * (squares.exponent - exponent));
}

struct Reflector {
    tau: Scalar,
    // What the head becomes.
    diagonal: Scalar,
    // v is 1 at the head. Below, it is the scaled column times this.
    factor: Scalar,
    exponent: i32,
}

fn reflector_for(head: Scalar, tail: Squares) -> Reflector {
    if tail.sum == Real() {
        return Reflector(Scalar(), head, Scalar(), 0);
    }
    let exponent = max(tail.exponent, scale_of(larger_part(head)));
    let alpha = scaled(head, -exponent);
    let norm = root(squared_modulus(alpha) + sum_in_units(tail, exponent));
    // With this sign, nothing cancels.
    let beta = select(-norm, norm, real_part(alpha) < Real());
    let gap = alpha - from_real(beta);
    let diagonal = from_real(beta * two_to_the(exponent));
    return Reflector(over_real(gap, -beta), diagonal, divide(from_real(Real(1)), gap), exponent);
}

fn vector_entry(reflector: Reflector, value: Scalar) -> Scalar {
    return times(scaled(value, -reflector.exponent), reflector.factor);
}
