// How tiles.wgsl multiplies large tiles on a software adapter that has subgroups. Loads take most of
// the time there, so an invocation makes half of them and swaps with two neighbours for the rest.
//
// Needs:    operands.wgsl; HALVES of 2; subgroups that follow the order of the
//           invocations' indices, as a CPU's vectors do.

// Exchanges bits 1 and 4, so that each four neighbours take two rows by two columns.
fn arranged(in_group: u32) -> u32 {
    return (in_group & ~18u) | ((in_group & 2u) << 3u) | ((in_group & 16u) >> 3u);
}

fn tile_sums(local: u32, batch: u32, origins: vec2<u32>, first_row: u32, first_column: u32, start: u32, end: u32) -> Blocks {
    let loads_bottom = (local & 1u) != 0u;
    let loads_right = (local & 16u) != 0u;
    let rows = lines_from(first_row + (local >> 4u) + select(0u, 64u, loads_bottom), 1u);
    let columns = lines_from(first_column + (local & 15u) + select(0u, 64u / EXTENT, loads_right), EXTENT);
    let lhs_lines = line_starts(rows, params.m, origins.x, params.lhs_stride);
    let rhs_lines = line_starts(columns, params.n, origins.y, params.rhs_stride);

    var top_left: Block;
    var top_right: Block;
    var bottom_left: Block;
    var bottom_right: Block;
    for (var k = start; k < end; k++) {
        let own_lhs = read_lhs(lhs_lines, k);
        let own_rhs = read_rhs(rhs_lines, k);
        let other_lhs = subgroupShuffleXor(own_lhs, 1u);
        let other_rhs = subgroupShuffleXor(own_rhs, 2u);
        let top = select(own_lhs, other_lhs, loads_bottom);
        let bottom = select(other_lhs, own_lhs, loads_bottom);
        let left = select(own_rhs, other_rhs, loads_right);
        let right = select(other_rhs, own_rhs, loads_right);
        top_left = add_outer(top_left, top, left);
        top_right = add_outer(top_right, top, right);
        bottom_left = add_outer(bottom_left, bottom, left);
        bottom_right = add_outer(bottom_right, bottom, right);
    }
    return blocks_of(top_left, top_right, bottom_left, bottom_right);
}

