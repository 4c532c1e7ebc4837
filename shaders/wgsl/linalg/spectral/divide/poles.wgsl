// Builds each node's core: sorts its children's singular values, and finds z.
//
// Needs:    tree.wgsl.
// Layout:   vectors is [batch, slots, slots], with the children's right vectors as columns.
// Dispatch: an invocation a slot.
// Edges:    a rotation joins the children's null vectors into the pole at 0, which has rank 0,
//           and the node's own null vector. A node of one slot has only that.

@group(0) @binding(1) var<storage, read> vectors: array<Real>;
@group(0) @binding(2) var<storage, read_write> slots: array<Slot>;

// The hinge row times the child's vector in `slot`.
fn z_of(node: Node, slot: u32) -> Real {
    let hinge = node.middle - 1u;
    let is_first_child = slot < node.middle;
    let entry = select(slots[hinge].beside, slots[hinge].diagonal, is_first_child);
    if params.has_leaves != 0u {
        return entry;
    }
    let row = select(node.middle, hinge, is_first_child);
    return entry * vectors[row * params.slots + slot % params.slots];
}

fn rank_of(node: Node, slot: u32) -> u32 {
    let value = slots[slot].value;
    var rank = 1u;
    for (var other = node.first; other < node.last; other++) {
        let rival = slots[other].value;
        let is_lower = (rival < value) | ((rival == value) & (other < slot));
        rank += u32(is_lower & (other != node.middle - 1u));
    }
    return rank;
}

fn set_column(node: Node, rank: u32, pole: Real, z: Real) {
    slots[node.first + rank].pole = pole;
    slots[node.first + rank].z = select(z, LEAST_Z, abs(z) < LEAST_Z);
}

fn set_shares(slot: u32, rank: u32, share: Real, null_share: Real) {
    slots[slot].rank = rank;
    slots[slot].share = share;
    slots[slot].null_share = null_share;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let slot = invocation_index(id, groups);
    if slot >= params.items {
        return;
    }
    let node = node_of(slot);
    let hinge = node.middle - 1u;
    if node.first == node.last {
        set_shares(slot, 0u, Real(), ONE);
    } else if slot == hinge {
        let both = vec2(z_of(node, hinge), z_of(node, node.last));
        let size = sqrt(both.x * both.x + both.y * both.y);
        let turn = select(both / max(size, LEAST_Z), vec2(ONE, Real()), size < LEAST_Z);
        set_column(node, 0u, Real(), size);
        set_shares(hinge, 0u, turn.x, -turn.y);
        set_shares(node.last, 0u, turn.y, turn.x);
    } else if slot != node.last {
        let rank = rank_of(node, slot);
        set_column(node, rank, slots[slot].value, z_of(node, slot));
        set_shares(slot, rank, ONE, Real());
    }
}
