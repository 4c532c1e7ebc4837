// Finds where each row's run ends among the sorted indices, by bisection.
//
// Dispatch: an invocation for each row.

@group(0) @binding(1) var<storage, read> sorted: array<u32>;
@group(0) @binding(2) var<storage, read_write> ends: array<u32>;

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let row = group_number(group, groups) * LANES + lane;
    if row >= params.items {
        return;
    }
    var low = 0u;
    var high = params.count;
    while low < high {
        let middle = (low + high) / 2u;
        if sorted[middle] <= row {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    ends[row] = low;
}
