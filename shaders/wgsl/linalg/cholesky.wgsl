// The Cholesky factor of each small lhs, or of a large matrix's diagonal block, into sink.
//
// Dispatch: a team for each matrix, with a lane for each row.
// Edges:    a pivot that is not positive gives NaN. What lies above the diagonal is ignored.

struct Sizes {
    lanes: u32,
    tasks: u32,
}

fn run(group: u32, local: u32) {
    let batch = join_team(group, local);
    let size = params.sink.rows;
    load_tile(matrix_of(params.lhs, batch), false);
    for (var column = 0u; column < size; column++) {
        var value = Scalar();
        if (lane >= column) & (lane < size) {
            var sum = Scalar();
            for (var k = 0u; k < column; k++) {
                sum += times(tile[cell(lane, k)], conjugate(tile[cell(column, k)]));
            }
            value = tile[cell(lane, column)] - sum;
        }
        if lane == column {
            let pivot = real_part(value);
            let diagonal = select(real_nan(), root(pivot), (pivot > Real()) & !is_nan(pivot));
            tile[cell(lane, lane)] = from_real(diagonal);
        }
        workgroupBarrier();
        if (lane != column) & (lane < size) {
            let below = over_real(value, real_part(tile[cell(column, column)]));
            tile[cell(lane, column)] = select(Scalar(), below, lane > column);
        }
        workgroupBarrier();
    }
    store_tile(matrix_of(params.sink, batch), false);
}
