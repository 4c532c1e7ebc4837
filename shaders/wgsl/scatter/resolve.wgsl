// Writes the output from base and the table of keys.
//
// Layout:   the table has a cell for each word of the output, or for LAST one
//           for each row. params.inner counts words.
// Dispatch: an invocation for each word of the output.

@group(0) @binding(1) var<storage, read> base: array<u32>;
@group(0) @binding(2) var<storage, read> updates: array<u32>;
@group(0) @binding(3) var<storage, read> table: array<u32>;
@group(0) @binding(4) var<storage, read_write> output: array<u32>;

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
    var bits = base[at & params.base_mask];
    if params.way == LAST {
        let place = coordinates(at, params.length);
        let winner = table[place.y];
        if winner != 0u {
            let update = position_of(place.x, winner - 1u, place.z, params.count);
            bits = updates[update & params.update_mask];
        }
    } else if table[at] != 0u {
        bits = bits_of(merged(key_of(bits), table[at]));
    }
    output[at] = bits;
}
