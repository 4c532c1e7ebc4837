// Roots of unity, for every shader of the FFT.
//
// Numerics: the phase is reduced in integers, so a root is right to about an
//           ulp of 1 at any order, and exact at each quarter of a turn.

fn times(a: vec2<f32>, b: vec2<f32>) -> vec2<f32> {
    return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// exp(-2 pi i * power / order), for power < order <= 2^30. `unit` is pi / (2 * order).
fn root_of_unity(power: u32, order: u32, unit: f32) -> vec2<f32> {
    let quadrant = u32(f32(power) * unit * 2.54647909 + 0.5);
    let x = f32(bitcast<i32>(4u * power - quadrant * order)) * unit;
    let z = x * x;
    let odd = -1.0 / 6.0 + z * (1.0 / 120.0 + z * (-1.0 / 5040.0 + z * (1.0 / 362880.0)));
    let even = 1.0 / 24.0 + z * (-1.0 / 720.0 + z * (1.0 / 40320.0 + z * (-1.0 / 3628800.0)));
    let near = vec2(1.0 + z * (z * even - 0.5), -(x + x * z * odd));
    let turned = select(near, vec2(near.y, -near.x), (quadrant & 1u) != 0u);
    return select(turned, -turned, (quadrant & 2u) != 0u);
}
