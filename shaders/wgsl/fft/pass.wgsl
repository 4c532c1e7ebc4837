// One Stockham pass of a forward FFT: transforms of `span` points, each done in
// workgroup memory by several radix stages.
//
// Needs:    roots.wgsl and butterflies.wgsl; Source and Sink, the buffers'
//           elements; widen and narrow, from and to those; a table by table.wgsl;
//           TILE, a multiple of 2,048.
// Layout:   buffers are [outer, length, inner]. A line has `rest` columns: column
//           j reads positions j + row * rest. With j = block * done + k, its bin f
//           goes to (block * span + f) * done + k, so the last pass ends in order.
// Dispatch: a workgroup for each 2^column_bits columns, which with their `span`
//           rows fit the tile. Columns are numbered along inner, j, then outer.
// Edges:    columns past the end are neither read nor written. Positions past a
//           line's end read as 0, or are dropped.

struct Params {
    span: u32,
    radices: u32,
    rest: u32,
    // The product of the earlier passes' spans.
    done: u32,
    inner: u32,
    columns: u32,
    column_bits: u32,
    // The length of the transforms that this pass starts on, and pi / 2 over it.
    order: u32,
    unit: f32,
    // The source's first element, its lines' length, and the positions that are not padding.
    source_start: u32,
    source_length: u32,
    source_points: u32,
    source_is_half: u32,
    source_is_weighted: u32,
    // -1 to conjugate what is read.
    source_sign: f32,
    source_walk: u32,
    sink_start: u32,
    sink_length: u32,
    sink_is_weighted: u32,
    sink_real_scale: f32,
    sink_imaginary_scale: f32,
    sink_walk: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<Source>;
@group(0) @binding(2) var<storage, read> table: array<vec2<f32>>;
// Bluestein's factors for each position. The sink's multiply the result's conjugate.
@group(0) @binding(3) var<storage, read> source_weights: array<vec2<f32>>;
@group(0) @binding(4) var<storage, read> sink_weights: array<vec2<f32>>;
@group(0) @binding(5) var<storage, read_write> sink: array<Sink>;

// Rows of columns.
var<workgroup> tile: array<vec2<f32>, TILE>;

// The xor spreads steps of any power of two over the banks.
fn swizzled(index: u32) -> u32 {
    return index ^ (((index >> 4u) ^ (index >> 8u)) & 15u);
}

fn tile_slot(row: u32, column: u32) -> u32 {
    return swizzled((row << params.column_bits) + column);
}

// The first row and column (x and y) that an invocation copies, and its steps in each.
struct Walk {
    first: vec2<u32>,
    stride: vec2<u32>,
}

// Neighbouring invocations follow whichever way is contiguous. The low bit of
// `code` is set for down the rows, and the rest is log2 of how many go that way.
fn plan_walk(local: u32, code: u32) -> Walk {
    let bits = code >> 1u;
    let first = vec2(local & ((1u << bits) - 1u), local >> bits);
    let stride = vec2(1u << bits, 256u >> bits);
    let is_down = (code & 1u) != 0u;
    return Walk(select(first.yx, first, is_down), select(stride.yx, stride, is_down));
}

struct Column {
    outer: u32,
    j: u32,
    within: u32,
}

fn locate(column: u32) -> Column {
    let across = column / params.inner;
    let outer = across / params.rest;
    return Column(outer, across - outer * params.rest, column - across * params.inner);
}

fn fetch(origin: u32, position: u32) -> vec2<f32> {
    let points = params.source_points;
    let is_half = params.source_is_half != 0u;
    let is_mirrored = is_half && 2u * position > points;
    let index = select(position, points - position, is_mirrored);
    if position >= points || index >= params.source_length {
        return vec2(0.0);
    }
    let value = widen(source[origin + index * params.inner]);
    let imaginary = value.y * select(params.source_sign, -params.source_sign, is_mirrored);
    return vec2(value.x, select(imaginary, 0.0, is_half && (index == 0u || 2u * index == points)));
}

fn deposit(row: u32, column: u32, position: u32, fetched: vec2<f32>) {
    if row < params.span {
        var value = fetched;
        if params.source_is_weighted != 0u {
            value = times(value, source_weights[position]);
        }
        tile[tile_slot(row, column)] = value;
    }
}

fn load_tile(local: u32, first: u32, count: u32) {
    let walk = plan_walk(local, params.source_walk);
    for (var column = walk.first.y; column < count; column += walk.stride.y) {
        let at = locate(first + column);
        let origin = params.source_start + at.outer * params.source_length * params.inner + at.within;
        // Four loads are in flight at once, to hide memory's latency.
        for (var row = walk.first.x; row < params.span; row += 4u * walk.stride.x) {
            let rows = row + vec4(0u, 1u, 2u, 3u) * walk.stride.x;
            let positions = at.j + min(rows, vec4(params.span)) * params.rest;
            let x = fetch(origin, positions.x);
            let y = fetch(origin, positions.y);
            let z = fetch(origin, positions.z);
            let w = fetch(origin, positions.w);
            deposit(rows.x, column, positions.x, x);
            deposit(rows.y, column, positions.y, y);
            deposit(rows.z, column, positions.z, z);
            deposit(rows.w, column, positions.w, w);
        }
    }
}

fn butterfly(index: u32, radix: u32, part: u32) -> Butterfly {
    let stride = part << params.column_bits;
    let within = index % stride;
    return Butterfly((index - within) * radix + within, stride, within >> params.column_bits, part);
}

// Decimation in frequency: splits each block of radix * part rows into parts.
// The choice is outside the loops, as a software adapter walks every branch.
fn run_stage(local: u32, radix: u32, part: u32) {
    let count = (params.span / radix) << params.column_bits;
    switch radix {
        case 2u: { for (var i = local; i < count; i += 256u) { radix_2(butterfly(i, 2u, part)); } }
        case 3u: { for (var i = local; i < count; i += 256u) { radix_3(butterfly(i, 3u, part)); } }
        case 4u: { for (var i = local; i < count; i += 256u) { radix_4(butterfly(i, 4u, part)); } }
        case 5u: { for (var i = local; i < count; i += 256u) { radix_5(butterfly(i, 5u, part)); } }
        case 7u: { for (var i = local; i < count; i += 256u) { radix_7(butterfly(i, 7u, part)); } }
        default: {
            for (var lap = 0u; lap < TILE / 2048u; lap++) {
                let i = lap * 256u + local;
                if i < count { radix_8(butterfly(i, 8u, part)); }
            }
        }
    }
}

fn store_tile(local: u32, first: u32, count: u32) {
    let walk = plan_walk(local, params.sink_walk);
    let scale = vec2(params.sink_real_scale, params.sink_imaginary_scale);
    for (var column = walk.first.y; column < count; column += walk.stride.y) {
        let at = locate(first + column);
        let origin = params.sink_start + at.outer * params.sink_length * params.inner + at.within;
        let block = at.j / params.done;
        let first_position = at.j + block * params.done * (params.span - 1u);
        for (var bin = walk.first.x; bin < params.span; bin += walk.stride.x) {
            let position = first_position + bin * params.done;
            if position >= params.sink_length {
                break;
            }
            var value = tile[tile_slot(u32(table[params.span + bin].x), column)];
            if params.order > params.span {
                value = times(value, root_of_unity(block * bin, params.order, params.unit));
            }
            if params.sink_is_weighted != 0u {
                value = times(vec2(value.x, -value.y), sink_weights[position]);
            }
            sink[origin + position * params.inner] = narrow(value * scale);
        }
    }
}

@compute @workgroup_size(256)
fn main(
    @builtin(local_invocation_index) local: u32,
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
) {
    let first = min((group.y * groups.x + group.x) << params.column_bits, params.columns);
    let count = min(params.columns - first, 1u << params.column_bits);
    load_tile(local, first, count);
    workgroupBarrier();
    var part = params.span;
    for (var radices = params.radices; radices != 0u; radices >>= 4u) {
        part /= radices & 15u;
        run_stage(local, radices & 15u, part);
        workgroupBarrier();
    }
    store_tile(local, first, count);
}
