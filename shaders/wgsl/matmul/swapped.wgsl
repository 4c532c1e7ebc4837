// How tiles.wgsl multiplies large tiles on a software adapter that has subgroups. Loads take most of
// the time there, so an invocation makes 6 of its 16 and gets the rest from its neighbours.
//
// Needs:    operands.wgsl; HALVES of 2; subgroups of at least 8 that follow the
//           order of the invocations' indices, as a CPU's vectors do.

// Exchanges bits 2 and 4, so that each eight neighbours take two rows by four columns.
fn arranged(in_group: u32) -> u32 {
    return (in_group & ~20u) | ((in_group & 4u) << 2u) | ((in_group & 16u) >> 2u);
}

// What an invocation multiplies at one step of k.
struct Edges {
    top: vec4<Number>,
    bottom: vec4<Number>,
    left: vec4<Number>,
    right: vec4<Number>,
}

// Past the end, they are zeros.
fn gather_edges(lhs_lines: vec2<u32>, rhs_lines: vec4<u32>, loads_right: bool, wanted: u32, end: u32) -> Edges {
    let k = min(wanted, end - 1u);
    let at = lhs_lines + lhs_depth(k);
    let own_lhs = select(vec2<Number>(), vec2(load_lhs(at.x), load_lhs(at.y)), k == wanted);
    let own_rhs = select(vec4<Number>(), read_rhs(rhs_lines, k), k == wanted);
    let other_rhs = subgroupShuffleXor(own_rhs, 4u);
    return Edges(
        vec4(quadBroadcast(own_lhs, 0u), quadBroadcast(own_lhs, 1u)),
        vec4(quadBroadcast(own_lhs, 2u), quadBroadcast(own_lhs, 3u)),
        select(own_rhs, other_rhs, loads_right),
        select(other_rhs, own_rhs, loads_right),
    );
}

fn tile_sums(local: u32, batch: u32, origins: vec2<u32>, first_row: u32, first_column: u32, start: u32, end: u32) -> Blocks {
    let loads_right = (local & 16u) != 0u;
    let rows = lines_from(first_row + (local >> 4u) + 32u * (local & 3u), 1u);
    let columns = lines_from(first_column + (local & 15u) + select(0u, 64u / EXTENT, loads_right), EXTENT);
    let lhs_lines = line_starts(rows, params.m, origins.x, params.lhs_stride).xy;
    let rhs_lines = line_starts(columns, params.n, origins.y, params.rhs_stride);

    var top_left: Block;
    var top_right: Block;
    var bottom_left: Block;
    var bottom_right: Block;
    // Two steps a turn, which halves what it costs to carry 64 sums round the loop.
    for (var k = start; k < end; k += 2u) {
        let a = gather_edges(lhs_lines, rhs_lines, loads_right, k, end);
        let b = gather_edges(lhs_lines, rhs_lines, loads_right, k + 1u, end);
        top_left = add_outer(add_outer(top_left, a.top, a.left), b.top, b.left);
        top_right = add_outer(add_outer(top_right, a.top, a.right), b.top, b.right);
        bottom_left = add_outer(add_outer(bottom_left, a.bottom, a.left), b.bottom, b.left);
        bottom_right = add_outer(add_outer(bottom_right, a.bottom, a.right), b.bottom, b.right);
    }
    return blocks_of(top_left, top_right, bottom_left, bottom_right);
}

