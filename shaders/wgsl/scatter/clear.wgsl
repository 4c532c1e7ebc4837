// Zeroes the table of keys.
//
// Dispatch: an invocation for each cell.

@group(0) @binding(1) var<storage, read_write> table: array<u32>;

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let at = group_number(group, groups) * LANES + lane;
    if at < params.items {
        table[at] = 0u;
    }
}
