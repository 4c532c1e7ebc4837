// Numbers of about 44 bits, each the sum of an f32 and what rounding to it lost.
//
// Needs:    params.zero.
// Numerics: needs no fused multiply-add, and holds if the compiler makes one.

// a + b, exactly.
fn pair_of_sum(a: f32, b: f32) -> vec2<f32> {
    let sum = opaque_f32(a + b);
    let taken = opaque_f32(sum - a);
    return vec2(sum, opaque_f32(opaque_f32(a - opaque_f32(sum - taken)) + opaque_f32(b - taken)));
}

// a * b, exactly.
fn pair_of_product(a: f32, b: f32) -> vec2<f32> {
    let product = opaque_f32(a * b);
    let a_high = leading_half(a);
    let b_high = leading_half(b);
    let a_low = opaque_f32(a - a_high);
    let b_low = opaque_f32(b - b_high);
    let upper = opaque_f32(opaque_f32(a_high * b_high - product) + a_high * b_low);
    return vec2(product, opaque_f32(opaque_f32(upper + a_low * b_high) + a_low * b_low));
}

// sum + a * b
fn add_pair_product(sum: vec2<f32>, a: vec2<f32>, b: vec2<f32>) -> vec2<f32> {
    let product = pair_of_product(a.x, b.x);
    let leading = pair_of_sum(sum.x, product.x);
    let rest = leading.y + sum.y + product.y + a.x * b.y + a.y * b.x;
    return pair_of_sum(leading.x, opaque_f32(rest));
}
