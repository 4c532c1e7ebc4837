// Finds what scales each core's vectors to unit length.
//
// Needs:    tree.wgsl.
// Dispatch: an invocation a slot.

@group(0) @binding(1) var<storage, read_write> slots: array<Slot>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let slot = invocation_index(id, groups);
    let node = node_of(slot);
    if (slot >= params.items) | (slot == node.last) {
        return;
    }
    let at = root_of(node, slot - node.first);
    var squares = vec2<Real>();
    for (var rank = 0u; rank < node.last - node.first; rank++) {
        let entries = core_entries(node, rank, at);
        squares += entries * entries;
    }
    slots[slot].left_scale = ONE / sqrt(squares.x);
    slots[slot].right_scale = ONE / sqrt(squares.y);
}
