// The pivoted LU factors of sink, a tall panel of at most SIDE columns, in place.
//
// Layout:   sink is column-major, and the others lie in its buffer. rhs gets the row
//           that each step swapped in. lhs is the order of all the rows and then its
//           sign: the first panel starts both, and each keeps the sign up to date.
// Dispatch: a workgroup for each matrix. In Crout's order a column is left alone until
//           its turn, so the panel is read many times but written only twice.

struct Sizes {
    is_first: u32,
}

const INVOCATIONS = 256u;

// The finished rows of U.
var<workgroup> upper: array<Scalar, SIDE * SIDE>;
var<workgroup> pivot_row: array<Scalar, SIDE>;
var<workgroup> candidates: array<Candidate, INVOCATIONS>;
var<workgroup> finalists: array<Candidate, 16>;

// From row k down, divides column k - 1 by its pivot and brings column k up to date.
// Returns this invocation's best pivot in that.
fn advance(panel: Block, k: u32, local: u32) -> Candidate {
    var best = NO_CANDIDATE;
    for (var row = k + local; row < panel.rows; row += 4u * INVOCATIONS) {
        let spread = row + INVOCATIONS * vec4(0u, 1u, 2u, 3u);
        let is_inside = spread < vec4(panel.rows);
        let rows = select(vec4(row), spread, is_inside);
        let starts = panel.start + rows * panel.row_stride;
        if k > 0u {
            let at = starts + (k - 1u) * panel.column_stride;
            let pivot = upper[(k - 1u) * (SIDE + 1u)];
            let values = gather(at);
            let factors = quad_of(
                multiplier(quad_at(values, 0u), pivot),
                multiplier(quad_at(values, 1u), pivot),
                multiplier(quad_at(values, 2u), pivot),
                multiplier(quad_at(values, 3u), pivot),
            );
            scatter(at, factors, is_inside);
        }
        if k < panel.columns {
            let at = starts + k * panel.column_stride;
            var values = gather(at);
            for (var column = 0u; column < k; column++) {
                let factors = gather(starts + column * panel.column_stride);
                values = add_multiple(values, -upper[column * SIDE + k], factors);
            }
            scatter(at, values, is_inside);
            best = better(best, candidate(quad_at(values, 0u), rows.x));
            best = better(best, candidate(quad_at(values, 1u), rows.y));
            best = better(best, candidate(quad_at(values, 2u), rows.z));
            best = better(best, candidate(quad_at(values, 3u), rows.w));
        }
    }
    return best;
}

// The row of the best of all the candidates. Only the first SIDE invocations learn it.
fn elect(own: Candidate, local: u32) -> u32 {
    candidates[local] = own;
    workgroupBarrier();
    if local < 16u {
        var best = own;
        for (var other = local + 16u; other < INVOCATIONS; other += 16u) {
            best = better(best, candidates[other]);
        }
        finalists[local] = best;
    }
    workgroupBarrier();
    var best = NO_CANDIDATE;
    for (var other = 0u; (other < 16u) & (local < SIDE); other++) {
        best = better(best, finalists[other]);
    }
    return best.row;
}

// Swaps a row into place k, and finishes it as a row of U. Each invocation takes a column.
fn promote(panel: Block, k: u32, row: u32, column: u32) {
    var value = Scalar();
    if column < panel.columns {
        value = sink[place(panel, row, column)];
        sink[place(panel, row, column)] = sink[place(panel, k, column)];
        pivot_row[column] = value;
    }
    workgroupBarrier();
    if column < panel.columns {
        for (var above = 0u; (above < k) & (column > k); above++) {
            value -= times(upper[above * SIDE + column], pivot_row[above]);
        }
        upper[k * SIDE + column] = value;
        sink[place(panel, k, column)] = value;
    }
}

fn run(batch: u32, local: u32) {
    let panel = matrix_of(params.sink, batch);
    let order = matrix_of(params.lhs, batch);
    var parity = Real(1);
    for (var k = 0u; k <= panel.columns; k++) {
        let own = advance(panel, k, local);
        if k < panel.columns {
            storageBarrier();
            let row = elect(own, local);
            promote(panel, k, row, local);
            if local == 0u {
                sink[place(matrix_of(params.rhs, batch), k, 0u)] = from_real(Real(row));
                parity = select(-parity, parity, row == k);
            }
            storageBarrier();
            workgroupBarrier();
        }
    }
    let is_first = params.sizes.is_first != 0u;
    for (var row = local; is_first & (row < panel.rows); row += INVOCATIONS) {
        sink[place(order, row, 0u)] = from_real(Real(row));
    }
    if local == 0u {
        let at = place(order, order.rows - 1u, 0u);
        sink[at] = from_real(parity * select(real_part(sink[at]), Real(1), is_first));
    }
}
