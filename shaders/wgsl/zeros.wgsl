// Fills a buffer with zeros.
//
// Layout:   cleared is padded to a whole number of quads.
// Dispatch: an invocation for each quad.

struct Params { quads: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> cleared: array<vec4<u32>>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let quad = id.y * groups.x * 256u + id.x;
    if quad < params.quads {
        cleared[quad] = vec4(0u);
    }
}
