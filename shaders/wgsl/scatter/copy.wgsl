// Starts the output as a copy of base.
//
// Dispatch: an invocation for each word of the output.

@group(0) @binding(1) var<storage, read> base: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let at = group_number(group, groups) * LANES + lane;
    if at < params.items {
        output[at] = base[at & params.base_mask];
    }
}
