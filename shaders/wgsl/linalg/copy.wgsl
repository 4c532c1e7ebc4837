// Fills sink from lhs, or from one of its triangles, or with the identity.
//
// Dispatch: an invocation for each element. What is not copied is 0, or 1 on the diagonal.

struct Sizes {
    elements: u32,
    copies_below: u32,
    copies_diagonal: u32,
    copies_above: u32,
}

const INVOCATIONS = 256u;

fn run(group: u32, local: u32) {
    let index = group * INVOCATIONS + local;
    if index >= params.sizes.elements {
        return;
    }
    let column = index % params.sink.columns;
    let row = index / params.sink.columns % params.sink.rows;
    let batch = index / params.sink.columns / params.sink.rows;
    let off_diagonal = select(params.sizes.copies_above, params.sizes.copies_below, row > column);
    var value = from_real(Real(u32(row == column)));
    if select(off_diagonal, params.sizes.copies_diagonal, row == column) != 0u {
        value = read_lhs(place(matrix_of(params.lhs, batch), row, column));
    }
    sink[place(matrix_of(params.sink, batch), row, column)] = value;
}
