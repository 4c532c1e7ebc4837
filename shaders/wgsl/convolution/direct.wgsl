// A convolution with few filters in each group, for which tiles would be mostly empty.
//
// Needs:    geometry.wgsl; FILTERS, 1 or 4; plus and times, on two Numbers;
//           finish_result, which takes each result with its row-major index;
//           partials, an array<Number>.
// Dispatch: an invocation for FILTERS filters by four columns, in each part of k.
//           Neighbours take neighbouring columns, so loads coalesce, and the
//           cache serves the taps that overlap. With several parts, sums go to
//           partials, and a second dispatch, in which parts_to_add is set and
//           part_length is 0, adds them up.
// Edges:    filters and columns past the end repeat the last, and are dropped.
// Numerics: adds along k in order, then the parts in order.

alias Four = array<Number, 4>;

fn add_scaled(sums: Four, weight: Number, values: Four) -> Four {
    return Four(
        plus(sums[0], times(weight, values[0])),
        plus(sums[1], times(weight, values[1])),
        plus(sums[2], times(weight, values[2])),
        plus(sums[3], times(weight, values[3])),
    );
}

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    let invocation = (id.y * groups.x + id.x) * 256u + local;
    if invocation >= params.invocations {
        return;
    }
    let place = unravel(invocation, vec3(params.lanes, params.filter_blocks, params.batches));
    let first_filter = place.y * FILTERS;
    let batch = place.z;
    let part = place.w;
    let phase = phase_of(batch);
    let columns = place.x + params.lanes * vec4(0u, 1u, 2u, 3u);
    let patches = patches_of(phase, min(columns, vec4(params.n - 1u)));
    let filters = min(first_filter + vec4(0u, 1u, 2u, 3u), vec4(params.m - 1u)) * params.lhs_stride;

    var first: Four;
    var second: Four;
    var third: Four;
    var fourth: Four;
    var k = part * params.part_length;
    let end = min(k + params.part_length, batch_depth(batch));
    while k < end {
        let tap = unravel(k, phase.taps);
        let row_end = min(end, k + phase.taps.x - tap.x);
        var moved = at_tap(patches, tap);
        var weights = filters + weight_offset(phase, tap);
        for (; k < row_end; k++) {
            let inside = is_inside(moved);
            let values = Four(
                input_or_zero(moved.at.x, inside.x),
                input_or_zero(moved.at.y, inside.y),
                input_or_zero(moved.at.z, inside.z),
                input_or_zero(moved.at.w, inside.w),
            );
            first = add_scaled(first, load_lhs(weights.x), values);
            if FILTERS == 4u {
                second = add_scaled(second, load_lhs(weights.y), values);
                third = add_scaled(third, load_lhs(weights.z), values);
                fourth = add_scaled(fourth, load_lhs(weights.w), values);
            }
            moved = at_tap(moved, vec4(1u, 0u, 0u, 0u));
            weights += period().x * weight_strides().x;
        }
    }

    // The sums move up a place at each turn. Indexing them could take them out of registers.
    for (var item = 0u; item < 4u * FILTERS; item++) {
        let filter_number = first_filter + (item >> 2u);
        let column = place.x + params.lanes * (item & 3u);
        let index = result_index(batch, filter_number, column);
        var sum = first[0];
        first = Four(first[1], first[2], first[3], second[0]);
        second = Four(second[1], second[2], second[3], third[0]);
        third = Four(third[1], third[2], third[3], fourth[0]);
        fourth = Four(fourth[1], fourth[2], fourth[3], sum);
        if (filter_number < params.m) & (column < params.n) & (index != NOWHERE) {
            for (var other = 0u; other < params.parts_to_add; other++) {
                sum = plus(sum, partials[other * params.results + index]);
            }
            if params.parts == 1u {
                finish_result(index, sum);
            } else {
                partials[part * params.results + index] = sum;
            }
        }
    }
}
