// sink -= lhs rhs, in place, or the projection sink = lhsᵀ rhs.
//
// Layout:   the rows of all three are dealt to parts, each a product of its own.
//           With is_lower, only sink's lower triangle is touched.
// Dispatch: a workgroup for each tile of 64 by 64 results in each part. An
//           invocation sums 4 neighbouring rows of 4 columns that are 16 apart. So
//           stores coalesce, and a short tile leaves whole subgroups idle.
// Edges:    lines past an edge repeat the last, and their sums are dropped.
// Numerics: adds the products in order, and then subtracts their sum.

struct Sizes {
    parts: u32,
    tile_rows: u32,
    tile_columns: u32,
    is_projection: u32,
    is_lower: u32,
}

const INVOCATIONS = 256u;
const TILE = 64u;
const FOUR = vec4(0u, 1u, 2u, 3u);
// Steps of the inner axis that fit in workgroup memory.
const DEPTH = SIDE / 2u;

var<workgroup> lhs_quads: array<Quad, 16u * DEPTH>;
var<workgroup> rhs_quads: array<Quad, 16u * DEPTH>;

// The xor avoids bank conflicts, whichever of the two varies between neighbours.
fn quad_slot(depth: u32, lane: u32) -> u32 {
    return 16u * depth + (lane ^ depth);
}

// What an invocation brings to workgroup memory, from an operand whose columns are the inner axis.
struct Errand {
    places: vec4<u32>,
    stride: u32,
    depth: u32,
    slot: u32,
}

// Lane n's four rows are first_rows + n * lane_stride.
fn errand_for(operand: Block, first_rows: vec4<u32>, lane_stride: u32, local: u32) -> Errand {
    let along = vec2(local % DEPTH, local / DEPTH);
    let share = select(vec2(local / 16u, local % 16u), along, is_row_major(operand));
    let rows = min(first_rows + share.y * lane_stride, vec4(operand.rows - 1u));
    let places = place(operand, 0u, share.x) + rows * operand.row_stride;
    return Errand(places, operand.column_stride, share.x, quad_slot(share.x, share.y));
}

fn run(group: u32, local: u32) {
    let sizes = params.sizes;
    let left = group % sizes.tile_columns * TILE;
    let top = group / sizes.tile_columns % sizes.tile_rows * TILE;
    if (sizes.is_lower != 0u) & (left > top) {
        return;
    }
    let product = group / sizes.tile_columns / sizes.tile_rows;
    let part = product % sizes.parts;
    let batch = product / sizes.parts;
    var a = dealt(matrix_of(params.lhs, batch), part, sizes.parts);
    if sizes.is_projection != 0u {
        a = transposed(a);
    }
    let b = transposed(dealt(matrix_of(params.rhs, batch), part, sizes.parts));
    let for_a = errand_for(a, top + FOUR, 4u, local);
    let for_b = errand_for(b, left + 16u * FOUR, 1u, local);
    let has_errands = local < 16u * DEPTH;
    let first_row = top + local / 16u * 4u;
    let steps = select(0u, DEPTH, first_row < a.rows);

    var sums: array<Quad, 4>;
    // The loads for one turn are in flight while the turn before is multiplied.
    for (var k = 0u; k < b.columns + DEPTH; k += DEPTH) {
        var next_a = Quad();
        var next_b = Quad();
        if has_errands & (k + for_a.depth < b.columns) {
            let at = for_a.places + k * for_a.stride;
            next_a = quad_of(read_lhs(at.x), read_lhs(at.y), read_lhs(at.z), read_lhs(at.w));
        }
        if has_errands & (k + for_b.depth < b.columns) {
            let at = for_b.places + k * for_b.stride;
            next_b = quad_of(read_rhs(at.x), read_rhs(at.y), read_rhs(at.z), read_rhs(at.w));
        }
        for (var depth = 0u; depth < min(k, steps); depth++) {
            let down = lhs_quads[quad_slot(depth, local / 16u)];
            let across = rhs_quads[quad_slot(depth, local % 16u)];
            sums[0] = add_multiple(sums[0], quad_at(down, 0u), across);
            sums[1] = add_multiple(sums[1], quad_at(down, 1u), across);
            sums[2] = add_multiple(sums[2], quad_at(down, 2u), across);
            sums[3] = add_multiple(sums[3], quad_at(down, 3u), across);
        }
        workgroupBarrier();
        if has_errands {
            lhs_quads[for_a.slot] = next_a;
            rhs_quads[for_b.slot] = next_b;
        }
        workgroupBarrier();
    }

    let c = dealt(matrix_of(params.sink, batch), part, sizes.parts);
    let columns = left + local % 16u + 16u * FOUR;
    for (var row = first_row; row < min(first_row + 4u, c.rows); row++) {
        let end = select(c.columns, min(c.columns, row + 1u), sizes.is_lower != 0u);
        if columns.x < end {
            // No other invocation's element is read, even to be dropped.
            let is_inside = columns < vec4(end);
            let at = place(c, row, 0u) + select(columns.xxxx, columns, is_inside) * c.column_stride;
            var results = sums[0];
            if sizes.is_projection == 0u {
                results = quad_minus(gather(at), results);
            }
            scatter(at, results, is_inside);
        }
        // A variable index would take the sums out of registers.
        sums = array(sums[1], sums[2], sums[3], Quad());
    }
}
