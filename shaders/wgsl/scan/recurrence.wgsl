// Some steps of y = factor * y + value, as one step of the same form.
//
// Needs: Value, with plus; Factor, with to_factor, multiply and from_factor; factors.

struct Part {
    factor: Factor,
    value: Value,
}

fn to_part(value: Value, at: u32) -> Part {
    return Part(to_factor(factors[at]), value);
}

fn join(earlier: Part, later: Part) -> Part {
    let carried = from_factor(multiply(later.factor, to_factor(earlier.value)));
    return Part(multiply(earlier.factor, later.factor), plus(carried, later.value));
}

fn from_part(part: Part) -> Value {
    return part.value;
}
