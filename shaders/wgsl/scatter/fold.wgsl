// Folds each run of sorted updates into its row of the output, through a tree of totals.
//
// Needs:    Number, and combine for two of them.
// Layout:   sorted holds the indices in order, and order the position of each.
//           Level 0 of the tree is the updates in that order, and each node
//           above covers FAN below. tree holds levels 1 and up, one after
//           another, each as [nodes, outer * inner]. Only a node that lies
//           within one run is computed, and only those are read.
// Dispatch: one for each params.level from 1 up, with an invocation for each of
//           its totals. Then one at level 0, with one for each output element.
// Numerics: an element is made of fewer than 2 * FAN nodes from each level, in
//           an order that the indices fix.

@group(0) @binding(1) var<storage, read> updates: array<Number>;
@group(0) @binding(2) var<storage, read> sorted: array<u32>;
@group(0) @binding(3) var<storage, read> order: array<u32>;
@group(0) @binding(4) var<storage, read> ends: array<u32>;
@group(0) @binding(5) var<storage, read_write> tree: array<Number>;
@group(0) @binding(6) var<storage, read_write> output: array<Number>;

const FAN_BITS = 4u;
const FAN = 1u << FAN_BITS;

// The nodes in the tree's buffer before a level.
fn nodes_before(level: u32) -> u32 {
    var nodes = 0u;
    for (var below = 1u; below < level; below++) {
        nodes += params.count >> (FAN_BITS * below);
    }
    return nodes;
}

// Folds nodes first..end of a level, which are not empty, at one outer and inner position.
fn fold_nodes(level: u32, first: u32, end: u32, outer: u32, inner: u32) -> Number {
    let before = nodes_before(level);
    var total: Number;
    for (var node = first; node < end; node++) {
        var term: Number;
        if level == 0u {
            let at = position_of(outer, order[node], inner, params.count);
            term = updates[at & params.update_mask];
        } else {
            term = tree[position_of(before + node, outer, inner, params.outer)];
        }
        if node == first {
            total = term;
        } else {
            total = combine(total, term);
        }
    }
    return total;
}

fn build_node(at: u32) {
    let place = coordinates(at, params.outer);
    let node = place.x;
    let bits = FAN_BITS * params.level;
    if sorted[node << bits] == sorted[((node + 1u) << bits) - 1u] {
        let total = fold_nodes(params.level - 1u, node * FAN, (node + 1u) * FAN, place.y, place.z);
        tree[nodes_before(params.level) * params.outer * params.inner + at] = total;
    }
}

fn fold_run(at: u32) {
    let place = coordinates(at, params.length);
    var low = select(ends[max(place.y, 1u) - 1u], 0u, place.y == 0u);
    var high = ends[place.y];
    if low == high {
        return;
    }
    var total = output[at];
    for (var level = 0u; low < high; level++) {
        // What lies between the ragged ends is whole nodes of the next level.
        let whole_low = min((low + FAN - 1u) / FAN * FAN, high);
        let whole_high = max(high / FAN * FAN, whole_low);
        if low < whole_low {
            total = combine(total, fold_nodes(level, low, whole_low, place.x, place.z));
        }
        if whole_high < high {
            total = combine(total, fold_nodes(level, whole_high, high, place.x, place.z));
        }
        low = whole_low / FAN;
        high = whole_high / FAN;
    }
    output[at] = total;
}

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let at = group_number(group, groups) * LANES + lane;
    if at >= params.items {
        return;
    }
    if params.level == 0u {
        fold_run(at);
    } else {
        build_node(at);
    }
}
