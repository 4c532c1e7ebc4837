// Small matrices in workgroup memory, each with a team of invocations.
//
// Needs:    SIDE, the most rows or columns; params.sizes.lanes, the size of a team,
//           which no side of a matrix exceeds; params.sizes.tasks, the teams in all.
// Dispatch: a workgroup has as many teams as fit in SIDE invocations.
// Edges:    an invocation in no team gets a lane past every edge, and only
//           reaches the barriers.

const INVOCATIONS = SIDE;
// The spare column keeps a walk down a column clear of bank conflicts.
const PITCH = SIDE + 1u;

var<workgroup> tile: array<Scalar, SIDE * PITCH>;

var<private> lane: u32;
// The team's first invocation, and its first row of the tile.
var<private> leader: u32;

// Returns the team's task.
fn join_team(group: u32, local: u32) -> u32 {
    let lanes = params.sizes.lanes;
    let teams = SIDE / lanes;
    let task = group * teams + local / lanes;
    let is_busy = (local < teams * lanes) & (task < params.sizes.tasks);
    lane = select(SIDE, local % lanes, is_busy);
    leader = select(0u, local - lane, is_busy);
    return select(0u, task, is_busy);
}

fn cell(row: u32, column: u32) -> u32 {
    return (leader + row) * PITCH + column;
}

// As much of a block as fits a team's tile, from a corner on.
fn window(block: Block, row: u32, column: u32) -> Block {
    var part = block;
    part.start = place(block, row, column);
    part.rows = min(block.rows - row, params.sizes.lanes);
    part.columns = min(block.columns - column, params.sizes.lanes);
    return part;
}

// The elements that one lane moves between a block and the tile. Neighbours move neighbours.
struct Walk {
    count: u32,
    place: u32,
    place_stride: u32,
    cell: u32,
    cell_stride: u32,
}

fn walk_of(block: Block) -> Walk {
    if is_row_major(block) {
        let count = select(0u, block.rows, lane < block.columns);
        return Walk(count, place(block, 0u, lane), block.row_stride, cell(0u, lane), PITCH);
    }
    let count = select(0u, block.columns, lane < block.rows);
    return Walk(count, place(block, lane, 0u), block.column_stride, cell(lane, 0u), 1u);
}

// Loads go four at a time, so that the waits for them overlap. The last may be repeated.
fn load_tile(block: Block, is_rhs: bool) {
    let walk = walk_of(block);
    for (var first = 0u; first < walk.count; first += 4u) {
        let turns = min(first + vec4(0u, 1u, 2u, 3u), vec4(walk.count - 1u));
        let at = walk.place + turns * walk.place_stride;
        var values: array<Scalar, 4>;
        if is_rhs {
            values = array(read_rhs(at.x), read_rhs(at.y), read_rhs(at.z), read_rhs(at.w));
        } else {
            values = array(read_lhs(at.x), read_lhs(at.y), read_lhs(at.z), read_lhs(at.w));
        }
        let cells = walk.cell + turns * walk.cell_stride;
        tile[cells.x] = values[0];
        tile[cells.y] = values[1];
        tile[cells.z] = values[2];
        tile[cells.w] = values[3];
    }
    workgroupBarrier();
}

// With is_upper, zeros are stored below the diagonal.
fn store_tile(block: Block, is_upper: bool) {
    workgroupBarrier();
    let walk = walk_of(block);
    for (var turn = 0u; turn < walk.count; turn++) {
        let at = walk.cell + turn * walk.cell_stride;
        let is_cleared = is_upper & (at / PITCH - leader > at % PITCH);
        sink[walk.place + turn * walk.place_stride] = select(tile[at], Scalar(), is_cleared);
    }
}
