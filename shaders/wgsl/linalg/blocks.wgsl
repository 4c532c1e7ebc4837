// The bindings and the entry point that the factorisations' shaders share.
//
// Needs:    INVOCATIONS; Sizes, a shader's own parameters; run(group, local).
// Layout:   a shader works on three strided blocks. Only sink is written. A buffer
//           cannot be bound twice, so lhs or rhs may say that it lies in sink's.

// The same block of each matrix of a batch. Strides wrap, so they may be negative.
struct Block {
    start: u32,
    batch_stride: u32,
    row_stride: u32,
    column_stride: u32,
    rows: u32,
    columns: u32,
    is_in_sink: u32,
    is_conjugate: u32,
}

struct Params {
    lhs: Block,
    rhs: Block,
    sink: Block,
    zero: u32,
    groups: u32,
    @align(16) sizes: Sizes,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> lhs: array<Scalar>;
@group(0) @binding(2) var<storage, read> rhs: array<Scalar>;
@group(0) @binding(3) var<storage, read_write> sink: array<Scalar>;

fn read_lhs(at: u32) -> Scalar {
    var value: Scalar;
    if params.lhs.is_in_sink != 0u { value = sink[at]; } else { value = lhs[at]; }
    return select(value, conjugate(value), params.lhs.is_conjugate != 0u);
}

fn read_rhs(at: u32) -> Scalar {
    var value: Scalar;
    if params.rhs.is_in_sink != 0u { value = sink[at]; } else { value = rhs[at]; }
    return select(value, conjugate(value), params.rhs.is_conjugate != 0u);
}

fn place(block: Block, row: u32, column: u32) -> u32 {
    return block.start + row * block.row_stride + column * block.column_stride;
}

fn matrix_of(stack: Block, batch: u32) -> Block {
    var block = stack;
    block.start += batch * stack.batch_stride;
    return block;
}

fn transposed(block: Block) -> Block {
    var turned = block;
    turned.rows = block.columns;
    turned.columns = block.rows;
    turned.row_stride = block.column_stride;
    turned.column_stride = block.row_stride;
    return turned;
}

// Rows part, part + parts, part + 2 * parts and so on.
fn dealt(block: Block, part: u32, parts: u32) -> Block {
    var hand = block;
    hand.start = place(block, part, 0u);
    hand.row_stride *= parts;
    hand.rows = (block.rows - part + parts - 1u) / parts;
    return hand;
}

fn is_row_major(block: Block) -> bool {
    return abs(bitcast<i32>(block.column_stride)) <= abs(bitcast<i32>(block.row_stride));
}

@compute @workgroup_size(INVOCATIONS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    let group = id.y * groups.x + id.x;
    if group < params.groups {
        run(group, local);
    }
}
