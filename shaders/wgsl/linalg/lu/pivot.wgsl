// Choosing a pivot, and dividing by it.

struct Candidate {
    size: Real,
    row: u32,
}

const NO_CANDIDATE = Candidate(Real(), 0xffffffffu);

fn candidate(value: Scalar, row: u32) -> Candidate {
    return Candidate(sum_of_parts(value), row);
}

// The larger, or the first of equals.
fn better(a: Candidate, b: Candidate) -> Candidate {
    let is_b = exceeds(b.size, a.size) | (!exceeds(a.size, b.size) & (b.row < a.row));
    return Candidate(select(a.size, b.size, is_b), select(a.row, b.row, is_b));
}

// A GPU's x / x need not be 1, and a repeated row should cancel exactly.
fn multiplier(value: Scalar, pivot: Scalar) -> Scalar {
    let ratio = select(divide(value, pivot), from_real(Real(1)), all(value == pivot));
    return select(ratio, value, larger_part(pivot) == Real());
}
