// The QR factors of each small lhs.
//
// Layout:   sink gets R. rhs lies in its buffer and gets Q, which may have no columns.
// Dispatch: a team for each matrix, with a lane for each column. The reflections are
//           kept below the diagonal, and Q grows over them from the last one back.

struct Sizes {
    lanes: u32,
    tasks: u32,
}

var<workgroup> taus: array<Scalar, SIDE>;

// Multiplies this lane's column by I - tau v vᴴ, for the v below the diagonal of column k.
fn reflect_column(k: u32, tau: Scalar) {
    var product = tile[cell(k, lane)];
    for (var row = k + 1u; row < params.lhs.rows; row++) {
        product += times(conjugate(tile[cell(row, k)]), tile[cell(row, lane)]);
    }
    let weight = times(tau, product);
    tile[cell(k, lane)] -= weight;
    for (var row = k + 1u; row < params.lhs.rows; row++) {
        tile[cell(row, lane)] -= times(tile[cell(row, k)], weight);
    }
}

fn form_q(steps: u32) {
    let rows = params.rhs.rows;
    let is_column = lane < params.rhs.columns;
    // Clear R away. Columns with no reflection of their own start as the identity's.
    for (var row = 0u; is_column & (row < select(rows, lane + 1u, lane < steps)); row++) {
        tile[cell(row, lane)] = from_real(Real(u32(row == lane)));
    }
    for (var later = steps; later > 0u; later--) {
        let k = later - 1u;
        let tau = taus[leader + k];
        if is_column & (lane > k) {
            reflect_column(k, tau);
        }
        workgroupBarrier();
        if (lane >= k) & (lane < rows) {
            tile[cell(lane, k)] = from_real(Real(u32(lane == k))) - times(tau, tile[cell(lane, k)]);
        }
        workgroupBarrier();
    }
}

fn run(group: u32, local: u32) {
    let batch = join_team(group, local);
    let rows = params.lhs.rows;
    let steps = params.sink.rows;
    load_tile(matrix_of(params.lhs, batch), false);
    for (var k = 0u; k < steps; k++) {
        let tail = squares_in_tile(cell(k + 1u, k), cell(rows, k), PITCH);
        let reflector = reflector_for(tile[cell(k, k)], tail);
        workgroupBarrier();
        if lane == k {
            tile[cell(k, k)] = reflector.diagonal;
            taus[local] = reflector.tau;
        } else if (lane > k) & (lane < rows) {
            tile[cell(lane, k)] = vector_entry(reflector, tile[cell(lane, k)]);
        }
        workgroupBarrier();
        if (lane > k) & (lane < params.lhs.columns) {
            reflect_column(k, conjugate(reflector.tau));
        }
        workgroupBarrier();
    }
    store_tile(matrix_of(params.sink, batch), true);
    if params.rhs.columns != 0u {
        workgroupBarrier();
        form_q(steps);
        store_tile(matrix_of(params.rhs, batch), false);
    }
}
