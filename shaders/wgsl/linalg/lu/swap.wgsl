// Repeats a panel's swaps of rows in sink's other columns.
//
// Layout:   rhs is the row that each step of the panel swapped in.
// Dispatch: the swaps touch at most 2 * SIDE rows. An invocation traces where one of
//           them gets its values from, and moves four columns, so no swap waits for another.

struct Sizes {
    groups_per_matrix: u32,
    panel_start: u32,
}

const INVOCATIONS = 256u;
const MOVES = 2u * SIDE;

var<workgroup> pivots: array<u32, SIDE>;

fn run(group: u32, local: u32) {
    let batch = group / params.sizes.groups_per_matrix;
    let steps = params.rhs.rows;
    if local < steps {
        pivots[local] = u32(real_part(read_rhs(place(matrix_of(params.rhs, batch), local, 0u))));
    }
    workgroupBarrier();

    let own_step = local % SIDE;
    let is_pivot = local % MOVES >= SIDE;
    let row = select(own_step, pivots[min(own_step, steps - 1u)], is_pivot);
    var is_mine = (own_step < steps) & (!is_pivot | (row >= steps));
    var origin = row;
    for (var later = steps; later > 0u; later--) {
        let k = later - 1u;
        let pivot = pivots[k];
        origin = select(select(origin, k, origin == pivot), pivot, origin == k);
        // A row that several steps swap is left to the last.
        is_mine &= !(is_pivot & (k > own_step) & (pivot == row));
    }

    let block = matrix_of(params.sink, batch);
    let quad = group % params.sizes.groups_per_matrix * (INVOCATIONS / MOVES) + local / MOVES;
    let others = 4u * quad + vec4(0u, 1u, 2u, 3u);
    let columns = select(others, others + steps, others >= vec4(params.sizes.panel_start));
    let is_inside = columns < vec4(block.columns);
    let offsets = select(columns.xxxx, columns, is_inside) * block.column_stride;
    let moves = is_mine & is_inside.x & (origin != row);
    var values = Quad();
    if moves {
        values = gather(place(block, origin, 0u) + offsets);
    }
    storageBarrier();
    if moves {
        scatter(place(block, row, 0u) + offsets, values, is_inside);
    }
}
