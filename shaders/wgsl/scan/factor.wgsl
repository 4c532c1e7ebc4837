// A product of floats, with an exponent of its own. The product of a part of a line
// can leave the floats' range where no running product does: after a zero, an
// overflow would give NaN.
//
// Needs: Value, with times and hidden, which stops reassociation; exponent_bits,
//        the biased exponent of its larger part; BIAS; two_to_the.

struct Factor {
    fraction: Value,
    exponent: i32,
}

// Zero, infinity and NaN stay what they are under any scale.
fn to_factor(value: Value) -> Factor {
    let exponent = clamp(exponent_bits(value) - BIAS, 1 - BIAS, BIAS - 1);
    return Factor(hidden(value * two_to_the(-exponent)), exponent);
}

fn multiply(a: Factor, b: Factor) -> Factor {
    let product = to_factor(hidden(times(a.fraction, b.fraction)));
    let exponent = a.exponent + b.exponent + product.exponent;
    return Factor(product.fraction, clamp(exponent, -0x20000000, 0x20000000));
}

fn from_factor(factor: Factor) -> Value {
    let exponent = clamp(factor.exponent, 2 - 2 * BIAS, 2 * BIAS);
    let half = exponent >> 1u;
    return hidden(hidden(factor.fraction * two_to_the(half)) * two_to_the(exponent - half));
}
