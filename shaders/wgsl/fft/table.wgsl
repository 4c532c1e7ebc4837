// The table that pass.wgsl needs for transforms of `span` points.
//
// Needs:    roots.wgsl.
// Layout:   a stage that splits blocks of `size` into parts of `part` has its
//           twiddles at [part, size), so the stages share the first `span`
//           entries. Entry span + f holds, in x, the row where bin f ends up.
// Dispatch: an invocation for each of `span`.

struct Params {
    span: u32,
    // The stages' radices, four bits each, from the low end.
    radices: u32,
    // pi / (2 * span).
    unit: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> table: array<vec2<f32>>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let entry = id.x;
    if entry >= params.span {
        return;
    }
    var size = params.span;
    var power = 0u;
    var digits = entry;
    var row = 0u;
    for (var radices = params.radices; radices != 0u; radices >>= 4u) {
        let radix = radices & 15u;
        let part = size / radix;
        if entry >= part && entry < size {
            power = (entry / part) * (entry % part) * (params.span / size);
        }
        row += (digits % radix) * part;
        digits /= radix;
        size = part;
    }
    table[entry] = root_of_unity(power, params.span, params.unit);
    table[params.span + entry] = vec2(f32(row), 0.0);
}
