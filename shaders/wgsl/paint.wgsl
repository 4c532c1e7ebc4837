// Covers a render target with packed pixels, one for one.
//
// Layout: pixels is dense [height, width], red in the lowest byte, straight alpha.
// Draw:   three vertices and one instance, whose index is the width. That saves a
//         uniform buffer.
// Output: premultiplied alpha, as a canvas wants.

struct Corner {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat) width: u32,
}

@group(0) @binding(0) var<storage, read> pixels: array<u32>;

@vertex
fn cover(@builtin(vertex_index) vertex: u32, @builtin(instance_index) width: u32) -> Corner {
    let corner = vec2<f32>(vec2(vertex & 1u, vertex >> 1u)) * 4.0 - 1.0;
    return Corner(vec4(corner, 0.0, 1.0), width);
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4<f32> {
    let at = vec2<u32>(corner.position.xy);
    let colour = unpack4x8unorm(pixels[at.y * corner.width + at.x]);
    return vec4(colour.rgb * colour.a, colour.a);
}
