// A convolution as a batch of matrix products: [m filters, k] by [k, n columns].
//
// Needs:    TRANSPOSED; load_lhs and load_rhs, which read the weights and the
//           input; a function for each vector of sizes, whose x is the last axis.
// Layout:   a batch is one phase of one group. A column is one image and one
//           output of that phase, and k counts channels and the phase's taps.
// Edges:    coordinates wrap, so one comparison finds the padding on both sides.

const NOWHERE = 0xffffffffu;

// The outputs that are a stride apart in a transposed convolution, or else all of them.
struct Phase {
    group: u32,
    first_output: vec3<u32>,
    first_tap: vec3<u32>,
    taps: vec3<u32>,
    // Where the first output takes the first tap from.
    origin: vec3<u32>,
}

// The coordinates of an index in a row-major box, and in w how many whole boxes come before it.
fn unravel(index: u32, lengths: vec3<u32>) -> vec4<u32> {
    let row = index / lengths.x;
    let plane = row / lengths.y;
    let boxes = plane / lengths.z;
    return vec4(vec3(index, row, plane) - vec3(row, plane, boxes) * lengths, boxes);
}

fn phase_of(batch: u32) -> Phase {
    if !TRANSPOSED {
        return Phase(batch, vec3(0u), vec3(0u), taps(), vec3(0u) - before());
    }
    // Solves first * dilation = reach, modulo the stride.
    let number = unravel(batch, phases());
    let reach = number.xyz + before();
    let divisor = phases() / period();
    let first = reach / divisor % period() * period_inverse() % period();
    let count = (taps() + period() - 1u - first) / period();
    let origin = reach / phases() - first * dilation() / phases();
    return Phase(number.w, number.xyz, first, select(vec3(0u), count, reach % divisor == vec3(0u)), origin);
}

fn batch_depth(batch: u32) -> u32 {
    let count = phase_of(batch).taps;
    return params.channels * count.x * count.y * count.z;
}

// A tap is the phase's own, with its channel in w.
fn weight_offset(phase: Phase, tap: vec4<u32>) -> u32 {
    let own = phase.first_tap + tap.xyz * period();
    return params.weight_offset + phase.group * params.weight_group_stride
        + tap.w * params.weight_channel_stride + dot(own, weight_strides());
}

// Four columns: the coordinates of their first taps, and the positions of those in the input.
struct Patches {
    x: vec4<u32>,
    y: vec4<u32>,
    z: vec4<u32>,
    at: vec4<u32>,
}

fn patches_of(phase: Phase, columns: vec4<u32>) -> Patches {
    let row = columns / phase_outputs().x;
    let plane = row / phase_outputs().y;
    let image = plane / phase_outputs().z;
    let x = phase.origin.x + columns % phase_outputs().x * output_step().x;
    let y = phase.origin.y + row % phase_outputs().y * output_step().y;
    let z = phase.origin.z + plane % phase_outputs().z * output_step().z;
    let first = params.input_offset + phase.group * params.input_group_stride;
    let within = x * input_strides().x + y * input_strides().y + z * input_strides().z;
    return Patches(x, y, z, first + image * params.input_image_stride + within);
}

// The same patches, moved on to a tap.
fn at_tap(patches: Patches, tap: vec4<u32>) -> Patches {
    let moved = tap.xyz * tap_step();
    let offset = tap.w * params.input_channel_stride + dot(moved, input_strides());
    return Patches(patches.x + moved.x, patches.y + moved.y, patches.z + moved.z, patches.at + offset);
}

fn is_inside(patches: Patches) -> vec4<bool> {
    return (patches.x < vec4(inputs().x)) & (patches.y < vec4(inputs().y)) & (patches.z < vec4(inputs().z));
}

// Padding reads position 0 and drops it, so that no load waits behind a branch.
fn input_or_zero(at: u32, inside: bool) -> Number {
    return select(Number(), load_rhs(select(0u, at, inside)), inside);
}

// A result's row-major index. A phase's last outputs may be past the end, and NOWHERE.
fn result_index(batch: u32, filter_number: u32, column: u32) -> u32 {
    let each = outputs().x * outputs().y * outputs().z;
    if !TRANSPOSED {
        let image = column / each;
        return ((image * params.group_count + batch) * params.m + filter_number) * each + column % each;
    }
    let phase = unravel(batch, phases());
    let own = unravel(column, phase_outputs());
    let place = phase.xyz + own.xyz * phases();
    let first = ((own.w * params.group_count + phase.w) * params.m + filter_number) * each;
    let index = first + (place.z * outputs().y + place.y) * outputs().x + place.x;
    return select(NOWHERE, index, all(place < outputs()));
}

