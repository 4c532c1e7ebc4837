// Replaces each core's z by the one for which the computed roots are exact, by Loewner's formula.
// Vectors made from that are orthogonal, however close the roots are.
//
// Needs:    tree.wgsl.
// Dispatch: an invocation a slot.
// Numerics: each root is paired with the pole next to it, so every factor is between 0 and 1.

@group(0) @binding(1) var<storage, read_write> slots: array<Slot>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let slot = invocation_index(id, groups);
    let node = node_of(slot);
    if (slot >= params.items) | (slot == node.last) {
        return;
    }
    let rank = slot - node.first;
    let top = node.last - node.first - 1u;
    let pole = pole_of(node, rank);
    let from_top = difference_and_sum(pole, root_of(node, top));
    var square = -from_top.x * from_top.y;
    for (var other = 0u; other < top; other++) {
        let apart = difference_and_sum(pole, root_of(node, other));
        let partner = pole_of(node, other + u32(other >= rank));
        square *= hidden(apart.x / gap(pole, partner)) * hidden(apart.y / (height(pole) + height(partner)));
    }
    slots[slot].z = select(sqrt(square), -sqrt(square), slots[slot].z < Real());
}
