// Updates the output in place, by the table of keys.
//
// Layout:   the table has a cell for each word of the output. For LAST it has one
//           for each row, or is not used. params.inner counts words.
// Dispatch: an invocation for each word of the output, or for LAST of the updates.

@group(0) @binding(1) var<storage, read> indices: array<u32>;
@group(0) @binding(2) var<storage, read> updates: array<u32>;
@group(0) @binding(3) var<storage, read> table: array<u32>;
@group(0) @binding(4) var<storage, read_write> output: array<u32>;

// Whether no later update has the same index.
fn is_last(update: u32, index: u32) -> bool {
    if params.has_table != 0u {
        return table[index] == update + 1u;
    }
    var is_repeated = false;
    for (var later = update + 1u; later < params.count; later++) {
        is_repeated = is_repeated || indices[later] == index;
    }
    return !is_repeated;
}

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let at = group_number(group, groups) * LANES + lane;
    if at >= params.items {
        return;
    }
    if params.way == LAST {
        let place = coordinates(at, params.count);
        let index = indices[place.y];
        if index < params.length && is_last(place.y, index) {
            let cell = position_of(place.x, index, place.z, params.length);
            output[cell] = updates[at & params.update_mask];
        }
    } else if table[at] != 0u {
        output[at] = bits_of(merged(key_of(output[at]), table[at]));
    }
}
