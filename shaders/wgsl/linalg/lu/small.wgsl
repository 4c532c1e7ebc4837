// The pivoted LU factors of each small lhs, into sink.
//
// Layout:   rhs lies in sink's buffer, and gets the order of the rows and then its sign.
// Dispatch: a team for each matrix. A lane swaps one column, and eliminates one row.

struct Sizes {
    lanes: u32,
    tasks: u32,
}

fn run(group: u32, local: u32) {
    let batch = join_team(group, local);
    let rows = params.sink.rows;
    let columns = params.sink.columns;
    load_tile(matrix_of(params.lhs, batch), false);
    // Where the row that started at this lane is now.
    var position = lane;
    var parity = Real(1);
    for (var k = 0u; k < min(rows, columns); k++) {
        var pivot = NO_CANDIDATE;
        for (var row = k; row < rows; row++) {
            pivot = better(pivot, candidate(tile[cell(row, k)], row));
        }
        position = select(select(position, k, position == pivot.row), pivot.row, position == k);
        parity = select(-parity, parity, pivot.row == k);
        workgroupBarrier();
        if lane < columns {
            let rising = tile[cell(pivot.row, lane)];
            tile[cell(pivot.row, lane)] = tile[cell(k, lane)];
            tile[cell(k, lane)] = rising;
        }
        workgroupBarrier();
        if (lane > k) & (lane < rows) {
            let factor = multiplier(tile[cell(lane, k)], tile[cell(k, k)]);
            tile[cell(lane, k)] = factor;
            for (var column = k + 1u; column < columns; column++) {
                tile[cell(lane, column)] -= times(factor, tile[cell(k, column)]);
            }
        }
        workgroupBarrier();
    }
    store_tile(matrix_of(params.sink, batch), false);
    let order = matrix_of(params.rhs, batch);
    if lane < rows {
        sink[place(order, position, 0u)] = from_real(Real(lane));
    }
    if lane == 0u {
        sink[place(order, rows, 0u)] = from_real(parity);
    }
}
