// Finds how much of its left run has been merged at both ends of each window.
// Inside the merge, a whole workgroup would wait on each of these searches.
//
// Needs:    THREADS; a kind of key, merge_path.wgsl and windows.wgsl.
// Dispatch: two invocations for each window.

@group(0) @binding(1) var<storage, read> keys: array<Key>;
@group(0) @binding(2) var<storage, read_write> splits: array<u32>;

fn key_at(at: u32) -> Key {
    return keys[at];
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group_id: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    let at = (group_id.y * groups.x + group_id.x) * THREADS + local;
    if at / 2u < params.rows * params.windows_in_row {
        let window = window_of(at / 2u);
        splits[at] = taken_from_left(window.runs, select(window.first, window.end, at % 2u == 1u));
    }
}
