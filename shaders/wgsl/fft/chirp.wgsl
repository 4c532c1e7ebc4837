// The chirp of Bluestein's algorithm: exp(-pi i * j^2 / points) for |j| < points.
//
// Needs:    roots.wgsl.
// Layout:   `padded` entries, with negative j wrapped to the end and zeros between.
// Dispatch: an invocation for each entry.
// Numerics: j^2 is reduced modulo 2 * points exactly, for points up to 2^28.

struct Params {
    points: u32,
    padded: u32,
    // pi / (4 * points).
    unit: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> chirp: array<vec2<f32>>;

// a * b modulo `order`, for a < order and b <= 2^14. A float finds so small a
// quotient to within 1, and the remainder is then exact although products wrap.
fn product_modulo(a: u32, b: u32, order: u32) -> u32 {
    let quotient = u32(f32(a) * f32(b) / f32(order) + 0.5);
    let rest = a * b - quotient * order;
    return select(rest, rest + order, bitcast<i32>(rest) < 0);
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let entry = id.y * groups.x * 256u + id.x;
    if entry >= params.padded {
        return;
    }
    let j = min(entry, params.padded - entry);
    var value = vec2(0.0);
    if j < params.points {
        let order = 2u * params.points;
        let high = product_modulo(product_modulo(j, j >> 14u, order), 1u << 14u, order);
        let square = (high + product_modulo(j, j & 0x3fffu, order)) % order;
        value = root_of_unity(square, order, params.unit);
    }
    chirp[entry] = value;
}
