// The QR factors of each part of sink, a panel of at most SIDE columns.
//
// Layout:   rows are dealt to parts of at most 256, and of no fewer than the columns.
//           R replaces the top of its part. Q is I - V Zᴴ, in which Z is V Tᴴ for the T
//           of the compact WY form. lhs gives the layout of both vectors and weighted.
// Dispatch: a workgroup for each part, which it holds in registers: an invocation has
//           SIDE rows of one column. Once a column is cleared it becomes one of Z,
//           which the later reflections build just as they update the rest.

struct Sizes {
    parts: u32,
}

const INVOCATIONS = 256u;

@group(0) @binding(4) var<storage, read_write> vectors: array<Scalar>;
@group(0) @binding(5) var<storage, read_write> weighted: array<Scalar>;

// The column being cleared, and its v.
var<workgroup> tile: array<Scalar, INVOCATIONS>;
var<workgroup> direction: array<Scalar, INVOCATIONS>;
var<workgroup> shares: array<Squares, 8>;
var<workgroup> products: array<Scalar, INVOCATIONS>;

fn reflector_of_tile(k: u32, rows: u32, local: u32) -> Reflector {
    if local < 8u {
        shares[local] = squares_in_tile(k + 1u + local, rows, 8u);
    }
    workgroupBarrier();
    var tail = shares[0];
    for (var other = 1u; other < 8u; other++) {
        let share = shares[other];
        let exponent = max(tail.exponent, share.exponent);
        tail = Squares(sum_in_units(tail, exponent) + sum_in_units(share, exponent), exponent);
    }
    return reflector_for(tile[k], tail);
}

fn run(group: u32, local: u32) {
    let parts = params.sizes.parts;
    let panel = dealt(matrix_of(params.sink, group / parts), group % parts, parts);
    let factors = dealt(matrix_of(params.lhs, group / parts), group % parts, parts);
    let column = local % SIDE;
    let top = local - column;
    let rows = select(0u, panel.rows, column < panel.columns);
    var held: array<Scalar, SIDE>;
    for (var i = 0u; i < SIDE; i++) {
        if top + i < rows {
            held[i] = sink[place(panel, top + i, column)];
        }
    }
    storageBarrier();

    for (var k = 0u; k < panel.columns; k++) {
        if column == k {
            for (var i = 0u; i < SIDE; i++) {
                tile[top + i] = held[i];
                held[i] = Scalar();
            }
        }
        workgroupBarrier();
        let reflector = reflector_of_tile(k, panel.rows, local);
        let value = tile[local];
        let unit = from_real(Real(u32(local == k)));
        let entry = select(unit, vector_entry(reflector, value), local > k);
        direction[local] = entry;
        if local < panel.rows {
            vectors[place(factors, local, k)] = entry;
        }
        if local < panel.columns {
            let cleared = select(Scalar(), reflector.diagonal, local == k);
            sink[place(panel, local, k)] = select(cleared, value, local < k);
        }
        workgroupBarrier();

        var entries: array<Scalar, SIDE>;
        var product = Scalar();
        for (var i = 0u; i < SIDE; i++) {
            entries[i] = direction[top + i];
            product += times(conjugate(entries[i]), held[i]);
        }
        products[local] = product;
        workgroupBarrier();
        // The cleared column starts again, as conjugate(tau) v.
        product = -from_real(Real(u32(column == k)));
        for (var other = column; other < INVOCATIONS; other += SIDE) {
            product += products[other];
        }
        let weight = times(conjugate(reflector.tau), product);
        for (var i = 0u; i < SIDE; i++) {
            held[i] -= times(entries[i], weight);
        }
    }

    for (var i = 0u; i < SIDE; i++) {
        if top + i < rows {
            weighted[place(factors, top + i, column)] = held[i];
        }
    }
}
