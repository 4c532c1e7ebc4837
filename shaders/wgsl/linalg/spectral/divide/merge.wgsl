// Multiplies the children's vectors by the cores', which are made as they are needed.
//
// Needs:    tree.wgsl.
// Layout:   children is [batch, slots, slots], and only each child's own block is used. A node
//           has a left vector fewer than slots, so its last is a column of the identity.
// Dispatch: a workgroup for each tile of 64 by 64 results. An invocation sums 4 by 4 of them,
//           16 apart each way. A tile sums only over the children that it meets.

@group(0) @binding(1) var<storage, read> slots: array<Slot>;
@group(0) @binding(2) var<storage, read> children: array<Real>;
@group(0) @binding(3) var<storage, read_write> merged: array<Real>;

const APART = vec4(0u, 16u, 32u, 48u);

var<workgroup> child_quads: array<vec4<Real>, 256>;
var<workgroup> core_quads: array<vec4<Real>, 256>;

// The first and last slots of the child that holds a slot.
fn child_of(slot: u32) -> vec2<u32> {
    let node = node_of(slot);
    return select(vec2(node.middle, node.last), vec2(node.first, node.middle - 1u), slot < node.middle);
}

fn child_entry(row: u32, child: vec2<u32>, slot: u32, base: u32) -> Real {
    if (slot < child.x) | (slot > child.y) {
        return Real();
    }
    return select(children[row * params.slots + slot - base], ONE, params.has_leaves != 0u);
}

// How much of the child's vector in `slot` goes into the node's vector in `column`.
fn core_entry(node: Node, slot: u32, column: u32) -> Real {
    let is_left = params.is_left != 0u;
    if (slot < node.first) | (slot > node.last) {
        return Real();
    }
    if column == node.last {
        return select(slots[slot].null_share, select(Real(), ONE, slot == column), is_left);
    }
    let entries = core_entries(node, slots[slot].rank, root_of(node, column - node.first));
    if is_left {
        return select(entries.x * slots[column].left_scale, Real(), slot == node.last);
    }
    return entries.y * slots[column].right_scale * slots[slot].share;
}

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    let group = id.y * groups.x + id.x;
    let tiles = (params.kept + 63u) / 64u;
    let matrix = group / (tiles * tiles);
    let base = matrix * params.slots;
    let top = group / tiles % tiles * 64u;
    let left = group % tiles * 64u;
    let edge = params.kept - 1u;
    let first = max(child_of(base + top).x, node_of(base + left).first);
    let last = min(child_of(base + min(top + 63u, edge)).y, node_of(base + min(left + 63u, edge)).last);
    if (base >= params.items) | (first > last) {
        return;
    }

    // Lines past the edge repeat the last, and their sums are dropped.
    let major = local / 16u;
    let minor = local % 16u;
    let rows = base + min(top + major + APART, vec4(edge));
    let columns = base + min(left + minor + APART, vec4(edge));
    let homes = array(child_of(rows.x), child_of(rows.y), child_of(rows.z), child_of(rows.w));
    let nodes = array(node_of(columns.x), node_of(columns.y), node_of(columns.z), node_of(columns.w));

    var sums = array<vec4<Real>, 4>();
    for (var start = first; start <= last; start += 16u) {
        child_quads[local] = vec4(
            child_entry(rows.x, homes[0], start + minor, base),
            child_entry(rows.y, homes[1], start + minor, base),
            child_entry(rows.z, homes[2], start + minor, base),
            child_entry(rows.w, homes[3], start + minor, base),
        );
        core_quads[local] = vec4(
            core_entry(nodes[0], start + major, columns.x),
            core_entry(nodes[1], start + major, columns.y),
            core_entry(nodes[2], start + major, columns.z),
            core_entry(nodes[3], start + major, columns.w),
        );
        workgroupBarrier();
        for (var depth = 0u; depth < 16u; depth++) {
            let down = child_quads[16u * major + depth];
            let across = core_quads[16u * depth + minor];
            sums[0] += down.x * across;
            sums[1] += down.y * across;
            sums[2] += down.z * across;
            sums[3] += down.w * across;
        }
        workgroupBarrier();
    }

    // Only this copy is indexed at run time, so the sums stay in registers.
    var results = sums;
    for (var item = 0u; item < 16u; item++) {
        let row = top + major + 16u * (item / 4u);
        let column = left + minor + 16u * (item % 4u);
        if max(row, column) <= edge {
            let within = row * params.row_stride + column * params.column_stride;
            let at = params.start + matrix * params.batch_stride + within;
            merged[at] = results[item / 4u][item % 4u];
            if params.is_complex != 0u {
                merged[at + 1u] = Real();
            }
        }
    }
}
