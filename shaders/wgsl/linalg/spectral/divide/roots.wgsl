// Solves each core's secular equation, which has one root above each pole.
//
// Needs:    tree.wgsl; DIGITS.
// Dispatch: `lanes` invocations a slot, a power of two, which share the terms of the sum.
// Edges:    a slot with no root sums no terms, so all invocations reach every barrier.
// Numerics: bisects the offset's exponent and then its significand, so it cannot fail.

@group(0) @binding(1) var<storage, read_write> slots: array<Slot>;

// No root is nearer to a pole.
const LEAST_OFFSET = Real(SPACING * LEAST_Z * LEAST_Z / 64.0);
// The last root is no further above the last pole.
const MOST_OFFSET = Real(2.0);
const EXPONENT_HALVINGS = 8u;

var<workgroup> parts: array<Real, 64>;

// The secular function times |offset|, which keeps its terms in range. It rises through each root.
fn secular(node: Node, terms: u32, at: Root, local: u32) -> Real {
    let lane = local % params.lanes;
    var part = Real();
    for (var rank = lane; rank < terms; rank += params.lanes) {
        let apart = difference_and_sum(pole_of(node, rank), at);
        let z = slots[node.first + rank].z;
        part += hidden(abs(at.offset) / apart.x) * hidden(z * z / apart.y);
    }
    parts[local] = part;
    workgroupBarrier();
    var total = abs(at.offset);
    for (var other = 0u; other < params.lanes; other++) {
        total += parts[local - lane + other];
    }
    workgroupBarrier();
    return total;
}

@compute @workgroup_size(64)
fn main(
    @builtin(global_invocation_id) id: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    let item = invocation_index(id, groups) / params.lanes;
    let slot = min(item, params.items - 1u);
    let node = node_of(slot);
    let has_root = slot != node.last;
    let terms = select(0u, node.last - node.first, has_root);
    let rank = slot - node.first;

    // The sign halfway to the next pole tells which of the two is nearer.
    let below = pole_of(node, rank);
    var most = MOST_OFFSET;
    if rank + 1u < terms {
        most = gap(pole_of(node, rank + 1u), below) * 0.5;
    }
    let halfway = secular(node, terms, Root(below, most), local);
    let is_from_above = (rank + 1u < terms) & (halfway < Real());
    let origin_rank = rank + u32(is_from_above);
    let origin = pole_of(node, origin_rank);
    let direction = select(ONE, -ONE, is_from_above);

    var least = LEAST_OFFSET;
    for (var turn = 0u; turn < EXPONENT_HALVINGS + DIGITS; turn++) {
        let middle = select((least + most) * 0.5, hidden(sqrt(least)) * sqrt(most), turn < EXPONENT_HALVINGS);
        if direction * secular(node, terms, Root(origin, direction * middle), local) < Real() {
            least = middle;
        } else {
            most = middle;
        }
    }
    if has_root & (local % params.lanes == 0u) {
        slots[slot].origin = origin_rank;
        slots[slot].offset = direction * most;
        slots[slot].value = root_height(Root(origin, direction * most));
    }
}
