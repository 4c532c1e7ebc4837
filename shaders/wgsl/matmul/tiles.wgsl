// Batched matrix product, tiled through workgroup memory and registers.
//
// Needs:    Number, the real type to add in; EXTENT, the parts of an element;
//           HALVES, 1 or 2; operands.wgsl or convolution/operands.wgsl;
//           dense.wgsl or bands.wgsl; batch_origins, which gives a batch's first
//           position in each operand; finish, which takes each result's parts
//           with its row-major index; partials, an array<Number>.
// Layout:   operands are read in place, with any strides. A complex product is
//           a real one with twice the columns and twice the depth: k counts the
//           parts along a row of the left operand.
// Dispatch: a workgroup for each tile of 64 * HALVES squared sums, in each part
//           of k. With several parts, sums go to partials, and a second
//           dispatch, in which parts_to_add is set and k is 0, adds them up.
// Edges:    loads past an edge give 0, so all invocations reach every barrier.
// Numerics: adds along k in order, then the parts in order.

const TILE = 64u * HALVES;
const DEPTH = 16u;
const LAST_PART = EXTENT - 1u;

// A panel holds DEPTH steps along k of 64 rows or columns. Each vec4 holds four
// that are 16 apart, so that neighbouring invocations read and write neighbours.
// The parts of a complex column share a vec4, so one invocation gets both.
var<workgroup> lhs_panels: array<vec4<Number>, 256u * HALVES>;
var<workgroup> rhs_panels: array<vec4<Number>, 256u * HALVES>;

// The xor keeps both a row and a column of a panel clear of bank conflicts.
fn panel_slot(depth: u32, lane: u32) -> u32 {
    return depth * 16u + (lane ^ depth);
}

// The rows or columns that an invocation copies to the panels, and at which depth.
struct Feed {
    depth: u32,
    slot: u32,
    near: vec4<u32>,
    far: vec4<u32>,
}

// Four lines from `first`, in which each is repeated for its `extent` parts.
fn lines_from(first: u32, extent: u32) -> vec4<u32> {
    return first + 16u * (vec4(0u, 1u, 2u, 3u) / extent);
}

// Neighbours follow the operand's contiguous axis, so loads coalesce whether or
// not it is transposed. Lines past the edge repeat the last; their sums are dropped.
fn plan_feed(local: u32, along_k: u32, first: u32, extent: u32, count: u32, origin: u32, stride: u32) -> Feed {
    let depth = select(local >> 4u, local & 15u, along_k != 0u);
    let lane = select(local & 15u, local >> 4u, along_k != 0u);
    let lines = lines_from(first + lane, extent);
    let last = vec4(count - 1u);
    let near = origin + min(lines, last) * stride;
    let far = origin + min(lines + 64u / extent, last) * stride;
    return Feed(depth, panel_slot(depth, lane), near, far);
}

fn fetch_lhs(lines: LhsLines, k: u32, end: u32) -> vec4<Number> {
    if k >= end {
        return vec4<Number>();
    }
    return read_lhs(lines, k);
}

fn fetch_rhs(lines: RhsLines, k: u32, end: u32) -> vec4<Number> {
    if k >= end {
        return vec4<Number>();
    }
    return read_rhs(lines, k);
}

// Four rows of four sums.
alias Block = array<vec4<Number>, 4>;
// An invocation's blocks, in row-major order.
alias Blocks = array<Block, HALVES * HALVES>;

fn add_outer(sums: Block, a: vec4<Number>, b: vec4<Number>) -> Block {
    return Block(sums[0] + a.x * b, sums[1] + a.y * b, sums[2] + a.z * b, sums[3] + a.w * b);
}

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    let group = id.y * groups.x + id.x;
    if group >= params.groups {
        return;
    }
    // Tiles go down strips of 8 rows, so those in flight share their operands in the cache.
    let tiles = params.tile_rows * params.tile_columns;
    let strip = (group % tiles) / (8u * params.tile_columns);
    let in_strip = (group % tiles) % (8u * params.tile_columns);
    let strip_rows = min(8u, params.tile_rows - 8u * strip);
    let first_row = tile_place(8u * strip + in_strip % strip_rows, params.tile_rows) * TILE;
    let first_column = tile_place(in_strip / strip_rows, params.tile_columns) * (TILE / EXTENT);
    let part = (group / tiles) % params.parts;
    let batch = (group / tiles) / params.parts;
    let needed = tile_depths(first_row, first_column);
    let part_start = part * params.part_length;
    let depth_left = max(min(needed.y, batch_depth(batch)), part_start) - part_start;
    let end = part_start + min(params.part_length, depth_left);
    let start = min(max(part_start, needed.x), end);

    let origins = batch_origins(batch);
    let lhs = plan_feed(local, params.lhs_along_k, first_row, 1u, params.m, origins.x, params.lhs_stride);
    let rhs = plan_feed(local, params.rhs_along_k, first_column, EXTENT, params.n, origins.y, params.rhs_stride);
    let lhs_near_lines = open_lhs(batch, lhs.near);
    let lhs_far_lines = open_lhs(batch, lhs.far);
    let rhs_near_lines = open_rhs(batch, rhs.near);
    let rhs_far_lines = open_rhs(batch, rhs.far);
    let row_lane = local >> 4u;
    let column_lane = local & 15u;

    var top_left: Block;
    var top_right: Block;
    var bottom_left: Block;
    var bottom_right: Block;
    // Each turn fetches one step of k while it multiplies the one before, to hide the latency.
    for (var k = start; k < end + DEPTH; k += DEPTH) {
        let lhs_near = fetch_lhs(lhs_near_lines, k + lhs.depth, end);
        let rhs_near = fetch_rhs(rhs_near_lines, k + rhs.depth, end);
        var lhs_far: vec4<Number>;
        var rhs_far: vec4<Number>;
        if HALVES == 2u {
            lhs_far = fetch_lhs(lhs_far_lines, k + lhs.depth, end);
            rhs_far = fetch_rhs(rhs_far_lines, k + rhs.depth, end);
        }
        if k != start {
            for (var depth = 0u; depth < DEPTH; depth++) {
                let top = lhs_panels[panel_slot(depth, row_lane)];
                let left = rhs_panels[panel_slot(depth, column_lane)];
                top_left = add_outer(top_left, top, left);
                if HALVES == 2u {
                    let bottom = lhs_panels[256u + panel_slot(depth, row_lane)];
                    let right = rhs_panels[256u + panel_slot(depth, column_lane)];
                    top_right = add_outer(top_right, top, right);
                    bottom_left = add_outer(bottom_left, bottom, left);
                    bottom_right = add_outer(bottom_right, bottom, right);
                }
            }
        }
        workgroupBarrier();
        lhs_panels[lhs.slot] = lhs_near;
        rhs_panels[rhs.slot] = rhs_near;
        if HALVES == 2u {
            lhs_panels[256u + lhs.slot] = lhs_far;
            rhs_panels[256u + rhs.slot] = rhs_far;
        }
        workgroupBarrier();
    }

    // Only this copy is indexed at run time, so the sums above stay in registers,
    // and `finish` is compiled once.
    var blocks: Blocks;
    blocks[0] = top_left;
    if HALVES == 2u {
        blocks[HALVES - 1u] = top_right;
        blocks[HALVES * HALVES - HALVES] = bottom_left;
        blocks[HALVES * HALVES - 1u] = bottom_right;
    }
    mend(&blocks, vec2(first_row + row_lane, first_column + column_lane), origins, start, end);
    for (var item = 0u; item < params.sums_each; item += EXTENT) {
        let block = item >> 4u;
        let row = first_row + 64u * (block >> 1u) + 16u * ((item >> 2u) & 3u) + row_lane;
        let column = first_column + (64u * (block & 1u) + 16u * (item & 3u)) / EXTENT + column_lane;
        var index = (batch * params.m + row) * params.n + column;
        var inside = (row < params.m) & (column < params.n);
        // A real sum stands for both parts.
        let line = blocks[block][(item >> 2u) & 3u];
        var sum = vec2(line[item & 3u], line[(item & 3u) + LAST_PART]);
        if params.parts_to_add != 0u {
            index = group * 256u + local;
            inside = index < params.results;
            for (var other = 0u; inside & (other < params.parts_to_add); other++) {
                let at = EXTENT * (other * params.results + index);
                sum += vec2(partials[at], partials[at + LAST_PART]);
            }
        }
        if inside {
            if params.parts == 1u {
                finish(index, sum.x, sum.y);
            } else {
                let at = EXTENT * (part * params.results + index);
                partials[at] = sum.x;
                if EXTENT == 2u {
                    partials[at + 1u] = sum.y;
                }
            }
        }
    }
}
