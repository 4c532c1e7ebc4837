// How tiles.wgsl skips what is outside a band.
//
// Needs:    operands.wgsl; is_spoilt, which is true of a NaN if an operand has
//           a band; the lowest and highest diagonal of lhs, rhs and wanted, as
//           the bits of i32s that are no further out than the matrix's corners.
// Numerics: operands hold zeros outside their bands, so a tile may take in more
//           terms than one result has. That shows only if such a zero meets an
//           infinity or a NaN, and then the sum is NaN. An invocation that has
//           one adds its terms again, leaving out those outside the bands.

// Alternates between the two ends, so that any run of workgroups has its share of the work.
fn tile_place(number: u32, count: u32) -> u32 {
    return select(number >> 1u, count - 1u - (number >> 1u), (number & 1u) != 0u);
}

// The start and the end of the part of k that a tile needs.
fn tile_depths(first_row: u32, first_column: u32) -> vec2<u32> {
    let rows = vec2<i32>(vec2(first_row, first_row + TILE));
    let columns = vec2<i32>(vec2(first_column, first_column + TILE / EXTENT));
    let wanted = rows + bitcast<vec2<i32>>(vec2(params.wanted_lowest, params.wanted_highest));
    let left = rows + bitcast<vec2<i32>>(vec2(params.lhs_lowest, params.lhs_highest));
    let right = columns - bitcast<vec2<i32>>(vec2(params.rhs_highest, params.rhs_lowest));
    let start = max(max(left.x, right.x), 0);
    let end = min(min(left.y, right.y), i32(params.k / EXTENT));
    if start >= end || wanted.y <= columns.x || columns.y <= wanted.x {
        return vec2(0u);
    }
    // Loads coalesce best from the start of a step.
    return vec2((u32(start) * EXTENT) & ~(DEPTH - 1u), u32(end) * EXTENT);
}

// Four rows or columns at one depth, and which of them are in their band there.
struct Factors {
    values: vec4<Number>,
    counts: vec4<bool>,
}

fn is_between(diagonals: vec4<u32>, lowest: u32, highest: u32) -> vec4<bool> {
    let own = bitcast<vec4<i32>>(diagonals);
    return (own >= vec4(bitcast<i32>(lowest))) & (own <= vec4(bitcast<i32>(highest)));
}

fn left_factors(first: u32, origin: u32, k: u32) -> Factors {
    let rows = min(lines_from(first, 1u), vec4(params.m - 1u));
    let counts = is_between(k / EXTENT - rows, params.lhs_lowest, params.lhs_highest);
    return Factors(read_lhs(origin + rows * params.lhs_stride, k), counts);
}

fn right_factors(first: u32, origin: u32, k: u32) -> Factors {
    let columns = min(lines_from(first, EXTENT), vec4(params.n - 1u));
    let counts = is_between(columns - k / EXTENT, params.rhs_lowest, params.rhs_highest);
    return Factors(read_rhs(origin + columns * params.rhs_stride, k), counts);
}

fn add_counted(sums: Block, a: Factors, b: Factors) -> Block {
    let all_terms = add_outer(sums, a.values, b.values);
    return Block(
        select(sums[0], all_terms[0], vec4(a.counts.x) & b.counts),
        select(sums[1], all_terms[1], vec4(a.counts.y) & b.counts),
        select(sums[2], all_terms[2], vec4(a.counts.z) & b.counts),
        select(sums[3], all_terms[3], vec4(a.counts.w) & b.counts),
    );
}

fn block_total(sums: Block) -> vec4<Number> {
    return sums[0] + sums[1] + sums[2] + sums[3];
}

// `corner` is the invocation's first row and column.
fn mend(blocks: ptr<function, Blocks>, corner: vec2<u32>, origins: vec2<u32>, start: u32, end: u32) {
    const TOP_RIGHT = HALVES - 1u;
    const BOTTOM_LEFT = HALVES * HALVES - HALVES;
    const BOTTOM_RIGHT = HALVES * HALVES - 1u;
    let total = block_total((*blocks)[0]) + block_total((*blocks)[TOP_RIGHT])
        + block_total((*blocks)[BOTTOM_LEFT]) + block_total((*blocks)[BOTTOM_RIGHT]);
    if !is_spoilt(total.x + total.y + total.z + total.w) {
        return;
    }
    var sums: Blocks;
    for (var k = start; k < end; k++) {
        let top = left_factors(corner.x, origins.x, k);
        let left = right_factors(corner.y, origins.y, k);
        sums[0] = add_counted(sums[0], top, left);
        if HALVES == 2u {
            let bottom = left_factors(corner.x + 64u, origins.x, k);
            let right = right_factors(corner.y + 64u / EXTENT, origins.y, k);
            sums[TOP_RIGHT] = add_counted(sums[TOP_RIGHT], top, right);
            sums[BOTTOM_LEFT] = add_counted(sums[BOTTOM_LEFT], bottom, left);
            sums[BOTTOM_RIGHT] = add_counted(sums[BOTTOM_RIGHT], bottom, right);
        }
    }
    *blocks = sums;
}

