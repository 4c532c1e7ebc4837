// The plane rotations that make a 2 x 2 block diagonal.
//
// Needs:    Scalar; ULP.
// Numerics: a rotation is applied as a correction to the identity, so a small one
//           stays unitary even where division and square root are a few ULP off.

const ONE = Real(1.0);
// The square of anything that a rotation is found from is at least this.
const LEAST_SQUARE = Real(ULP * ULP * ULP * ULP);

// [[a, b], [c, d]]
struct Block { a: Scalar, b: Scalar, c: Scalar, d: Scalar }

// [[1 - versine, sine], [-conjugate(sine), 1 - versine]]. All zeros is the identity.
struct Rotation { sine: Scalar, versine: Real }

fn rotation_of(cosine: Real, sine: Scalar) -> Rotation {
    return Rotation(sine, squared_modulus(sine) / (ONE + cosine));
}

fn adjoint(m: Block) -> Block {
    return Block(conjugate(m.a), conjugate(m.c), conjugate(m.b), conjugate(m.d));
}

// m times the rotation.
fn rotate_columns(m: Block, by: Rotation) -> Block {
    return Block(
        m.a - (m.a * by.versine + times(m.b, conjugate(by.sine))),
        m.b - (m.b * by.versine - times(m.a, by.sine)),
        m.c - (m.c * by.versine + times(m.d, conjugate(by.sine))),
        m.d - (m.d * by.versine - times(m.c, by.sine)),
    );
}

// The rotation's adjoint times m.
fn rotate_rows(m: Block, by: Rotation) -> Block {
    return adjoint(rotate_columns(adjoint(m), by));
}

// x / |x|, or 1 if x is too small to matter.
fn phase_of(x: Scalar) -> Scalar {
    let size = modulus(x);
    if size < LEAST_SQUARE {
        return from_real(ONE);
    }
    return over_real(x, size);
}

// The tangent of the smaller angle that makes [[first, off], [conjugate(off), second]] diagonal.
fn jacobi_tangent(first: Real, second: Real, off: Scalar) -> Scalar {
    if squared_modulus(off) < LEAST_SQUARE {
        return Scalar();
    }
    let half_gap = (second - first) * 0.5;
    let reach = abs(half_gap) + sqrt(half_gap * half_gap + squared_modulus(off));
    return off / select(reach, -reach, half_gap < Real());
}

fn rotation_from_tangent(tangent: Scalar) -> Rotation {
    let cosine = ONE / sqrt(ONE + squared_modulus(tangent));
    return rotation_of(cosine, tangent * cosine);
}

// A block is left * diag(first, second) * adjoint(right).
struct Diagonalised { left: Rotation, right: Rotation, first: Scalar, second: Scalar }

// m.c is not read.
fn diagonalise_hermitian(m: Block) -> Diagonalised {
    let tangent = jacobi_tangent(real_part(m.a), real_part(m.d), m.b);
    let both = rotation_from_tangent(tangent);
    let moved = real_part(times(conjugate(tangent), m.b));
    return Diagonalised(both, both, from_real(real_part(m.a) - moved), from_real(real_part(m.d) + moved));
}

fn squared_columns(m: Block) -> vec2<Real> {
    return vec2(squared_modulus(m.a) + squared_modulus(m.c), squared_modulus(m.b) + squared_modulus(m.d));
}

// The right rotation makes the columns orthogonal. The left one then turns the longer column
// onto its axis, since the shorter may be only rounding error. m is not all zeros.
fn diagonalise_general(m: Block) -> Diagonalised {
    let largest = max(max(larger_part(m.a), larger_part(m.b)), max(larger_part(m.c), larger_part(m.d)));
    let shift = -exponent_of(largest);
    let unit = Block(scaled(m.a, shift), scaled(m.b, shift), scaled(m.c, shift), scaled(m.d, shift));
    let before = squared_columns(unit);
    let overlap = times(conjugate(unit.a), unit.b) + times(conjugate(unit.c), unit.d);
    let right = rotation_from_tangent(jacobi_tangent(before.x, before.y, overlap));

    let turned = rotate_columns(unit, right);
    let after = squared_columns(turned);
    let on_axis = select(conjugate(turned.d), turned.a, after.x >= after.y);
    let off_axis = select(turned.b, -conjugate(turned.c), after.x >= after.y);
    let size = sqrt(max(after.x, after.y));
    let left = rotation_of(modulus(on_axis) / size, times(off_axis, phase_of(on_axis)) / size);
    let diagonal = rotate_rows(turned, left);
    return Diagonalised(left, right, scaled(diagonal.a, -shift), scaled(diagonal.d, -shift));
}
