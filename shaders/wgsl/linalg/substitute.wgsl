// Solves lhs sink = rhs by forward substitution, for a small lower triangle lhs.
//
// Dispatch: a team for each matrix and each `lanes` right sides, with a lane for each.

struct Sizes {
    lanes: u32,
    tasks: u32,
    teams_per_matrix: u32,
    is_unit: u32,
}

// Each team's triangle, row by row. A second square would not fit.
var<workgroup> triangles: array<Scalar, SIDE * PITCH / 2u>;

fn packed(row: u32, column: u32) -> u32 {
    return (leader * (params.sizes.lanes + 1u) + row * (row + 1u)) / 2u + column;
}

fn run(group: u32, local: u32) {
    let task = join_team(group, local);
    let batch = task / params.sizes.teams_per_matrix;
    let first_side = task % params.sizes.teams_per_matrix * params.sizes.lanes;
    let size = params.lhs.rows;
    load_tile(matrix_of(params.lhs, batch), false);
    for (var column = 0u; (column <= lane) & (lane < size); column++) {
        triangles[packed(lane, column)] = tile[cell(lane, column)];
    }
    workgroupBarrier();

    let sides = window(matrix_of(params.rhs, batch), 0u, first_side);
    load_tile(sides, true);
    for (var row = 0u; (row < size) & (lane < sides.columns); row++) {
        var value = tile[cell(row, lane)];
        for (var k = 0u; k < row; k++) {
            value -= times(triangles[packed(row, k)], tile[cell(k, lane)]);
        }
        if params.sizes.is_unit == 0u {
            value = divide(value, triangles[packed(row, row)]);
        }
        tile[cell(row, lane)] = value;
    }
    store_tile(window(matrix_of(params.sink, batch), 0u, first_side), false);
}
