// One step of a large forward substitution with few right sides, in place.
//
// Layout:   rhs is the SIDE unknowns that the step before found, or none. sink is all
//           that are left. lhs is sink's rows of the triangle, from rhs's columns on.
// Dispatch: a workgroup for each right side and each chunk of SIDE rows, with a lane
//           for each row. All take out rhs's share, and the first chunk is then solved.

struct Sizes {
    lanes: u32,
    tasks: u32,
    chunks: u32,
    is_unit: u32,
}

var<workgroup> known: array<Scalar, SIDE>;

fn run(group: u32, local: u32) {
    join_team(group, local);
    let top = group % params.sizes.chunks * SIDE;
    let side = group / params.sizes.chunks % params.sink.columns;
    let batch = group / params.sizes.chunks / params.sink.columns;
    let triangle = matrix_of(params.lhs, batch);
    let unknowns = window(matrix_of(params.sink, batch), top, side);
    var value = Scalar();
    if lane < unknowns.rows {
        value = sink[place(unknowns, lane, 0u)];
    }
    if params.rhs.rows != 0u {
        known[lane] = read_rhs(place(matrix_of(params.rhs, batch), lane, side));
        load_tile(window(triangle, top, 0u), false);
        var sum = Scalar();
        for (var k = 0u; k < params.rhs.rows; k++) {
            sum += times(tile[cell(lane, k)], known[k]);
        }
        value -= sum;
        workgroupBarrier();
    }
    if top == 0u {
        load_tile(window(triangle, 0u, params.rhs.rows), false);
        for (var row = 0u; row < unknowns.rows; row++) {
            if lane == row {
                if params.sizes.is_unit == 0u {
                    value = divide(value, tile[cell(row, row)]);
                }
                known[row] = value;
            }
            workgroupBarrier();
            if lane > row {
                value -= times(tile[cell(lane, row)], known[row]);
            }
        }
    }
    if lane < unknowns.rows {
        sink[place(unknowns, lane, 0u)] = value;
    }
}
