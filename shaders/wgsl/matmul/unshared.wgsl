// How tiles.wgsl multiplies on a software adapter: each invocation loads its own
// lines, since workgroup memory is no faster there, and so it needs no barrier.
//
// Needs:    operands.wgsl.

fn arranged(in_group: u32) -> u32 {
    return in_group;
}

fn tile_sums(local: u32, batch: u32, origins: vec2<u32>, first_row: u32, first_column: u32, start: u32, end: u32) -> Blocks {
    let rows = lines_from(first_row + (local >> 4u), 1u);
    let columns = lines_from(first_column + (local & 15u), EXTENT);
    let top_lines = line_starts(rows, params.m, origins.x, params.lhs_stride);
    let bottom_lines = line_starts(rows + 64u, params.m, origins.x, params.lhs_stride);
    let left_lines = line_starts(columns, params.n, origins.y, params.rhs_stride);
    let right_lines = line_starts(columns + 64u / EXTENT, params.n, origins.y, params.rhs_stride);

    var top_left: Block;
    var top_right: Block;
    var bottom_left: Block;
    var bottom_right: Block;
    for (var k = start; k < end; k++) {
        let top = read_lhs(top_lines, k);
        let left = read_rhs(left_lines, k);
        top_left = add_outer(top_left, top, left);
        if HALVES == 2u {
            let bottom = read_lhs(bottom_lines, k);
            let right = read_rhs(right_lines, k);
            top_right = add_outer(top_right, top, right);
            bottom_left = add_outer(bottom_left, bottom, left);
            bottom_right = add_outer(bottom_right, bottom, right);
        }
    }
    return blocks_of(top_left, top_right, bottom_left, bottom_right);
}

