// Zeroes the table of keys.
//
// Dispatch: an invocation for each cell. Or, if a cell is a row and the indices
//           are fewer, one for each index: no other cell will be read.

@group(0) @binding(1) var<storage, read> indices: array<u32>;
@group(0) @binding(2) var<storage, read_write> table: array<u32>;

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
    if params.items >= params.length {
        table[at] = 0u;
    } else if indices[at] < params.length {
        table[indices[at]] = 0u;
    }
}
