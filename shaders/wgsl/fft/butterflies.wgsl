// Forward transforms of 2 to 8 points, in place in workgroup memory.
//
// Needs:    tile, swizzled and table from pass.wgsl; roots.wgsl.

struct Butterfly {
    // Where its first point is in the tile, and the step to the next.
    first: u32,
    stride: u32,
    // Its position in its part of the block, and that part's length.
    offset: u32,
    part: u32,
}

fn point(b: Butterfly, index: u32) -> vec2<f32> {
    return tile[swizzled(b.first + index * b.stride)];
}

fn put_first(b: Butterfly, value: vec2<f32>) {
    tile[swizzled(b.first)] = value;
}

fn put(b: Butterfly, index: u32, value: vec2<f32>) {
    tile[swizzled(b.first + index * b.stride)] = times(value, table[index * b.part + b.offset]);
}

// z times -i.
fn turn(z: vec2<f32>) -> vec2<f32> {
    return vec2(z.y, -z.x);
}

// Bins `index` and `radix - index`, from their sums over cosines and over sines.
fn put_mirrored(b: Butterfly, index: u32, radix: u32, cosines: vec2<f32>, sines: vec2<f32>) {
    put(b, index, cosines + turn(sines));
    put(b, radix - index, cosines - turn(sines));
}

// The sum of two points, and their difference.
fn paired(b: Butterfly, low: u32, high: u32) -> mat2x2<f32> {
    let x = point(b, low);
    let y = point(b, high);
    return mat2x2(x + y, x - y);
}

fn four_points(x0: vec2<f32>, x1: vec2<f32>, x2: vec2<f32>, x3: vec2<f32>) -> mat4x2<f32> {
    let even = x0 + x2;
    let odd = x1 + x3;
    let near = x0 - x2;
    let far = turn(x1 - x3);
    return mat4x2(even + odd, near + far, even - odd, near - far);
}

fn radix_2(b: Butterfly) {
    let p = paired(b, 0u, 1u);
    put_first(b, p[0]);
    put(b, 1u, p[1]);
}

fn radix_3(b: Butterfly) {
    let x = point(b, 0u);
    let p = paired(b, 1u, 2u);
    put_first(b, x + p[0]);
    put_mirrored(b, 1u, 3u, x - 0.5 * p[0], 0.866025404 * p[1]);
}

fn radix_4(b: Butterfly) {
    let bins = four_points(point(b, 0u), point(b, 1u), point(b, 2u), point(b, 3u));
    put_first(b, bins[0]);
    put(b, 1u, bins[1]);
    put(b, 2u, bins[2]);
    put(b, 3u, bins[3]);
}

fn radix_5(b: Butterfly) {
    let c = vec2<f32>(0.309016994, -0.809016994);
    let s = vec2<f32>(0.951056516, 0.587785252);
    let x = point(b, 0u);
    let p = paired(b, 1u, 4u);
    let q = paired(b, 2u, 3u);
    put_first(b, x + p[0] + q[0]);
    put_mirrored(b, 1u, 5u, x + c.x * p[0] + c.y * q[0], s.x * p[1] + s.y * q[1]);
    put_mirrored(b, 2u, 5u, x + c.y * p[0] + c.x * q[0], s.y * p[1] - s.x * q[1]);
}

fn radix_7(b: Butterfly) {
    let c = vec3<f32>(0.623489802, -0.222520934, -0.900968868);
    let s = vec3<f32>(0.781831482, 0.974927912, 0.433883739);
    let x = point(b, 0u);
    let p = paired(b, 1u, 6u);
    let q = paired(b, 2u, 5u);
    let r = paired(b, 3u, 4u);
    let sums = mat3x2(p[0], q[0], r[0]);
    let differences = mat3x2(p[1], q[1], r[1]);
    put_first(b, x + p[0] + q[0] + r[0]);
    put_mirrored(b, 1u, 7u, x + sums * c, differences * s);
    put_mirrored(b, 2u, 7u, x + sums * c.yzx, differences * vec3(s.y, -s.z, -s.x));
    put_mirrored(b, 3u, 7u, x + sums * c.zxy, differences * vec3(s.z, -s.x, s.y));
}

fn radix_8(b: Butterfly) {
    let p = paired(b, 0u, 4u);
    let q = paired(b, 1u, 5u);
    let r = paired(b, 2u, 6u);
    let s = paired(b, 3u, 7u);
    let even = four_points(p[0], q[0], r[0], s[0]);
    let eighth = (q[1] + turn(q[1])) * 0.707106781;
    let three_eighths = (turn(s[1]) - s[1]) * 0.707106781;
    let odd = four_points(p[1], eighth, turn(r[1]), three_eighths);
    put_first(b, even[0]);
    put(b, 1u, odd[0]);
    put(b, 2u, even[1]);
    put(b, 3u, odd[1]);
    put(b, 4u, even[2]);
    put(b, 5u, odd[2]);
    put(b, 6u, even[3]);
    put(b, 7u, odd[3]);
}
