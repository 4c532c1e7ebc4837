// Merges each two neighbouring runs of a row, through workgroup memory so that
// all reads and writes of the buffers are coalesced.
//
// Needs:    THREADS and EACH; a kind of key, a kind of item, tile.wgsl and
//           windows.wgsl; splits, as find_splits.wgsl leaves them.
// Dispatch: a workgroup for each window.

@group(0) @binding(1) var<storage, read> splits: array<vec2<u32>>;

const TABLES = 1;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group_id: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    let group = group_id.y * groups.x + group_id.x;
    if group >= params.rows * params.windows_in_row {
        return;
    }
    let window = window_of(group);
    let taken = splits[group];
    let count = window.end - window.first;
    let from_left = taken.y - taken.x;
    let left = window.runs.left + taken.x;
    let right = window.runs.right + window.first - taken.x;
    for (var i = 0u; i < EACH; i++) {
        let slot = i * THREADS + local;
        if slot < count {
            let at = select(right + slot - from_left, left + slot, slot < from_left);
            put_item(slot, read_item(at, 0u, false));
        }
    }
    merge_in_tile(Runs(0u, from_left, from_left, count - from_left), local * EACH, count);
    workgroupBarrier();
    for (var i = 0u; i < EACH; i++) {
        let slot = i * THREADS + local;
        if slot < count {
            write_item(window.destination + slot, slot);
        }
    }
}
