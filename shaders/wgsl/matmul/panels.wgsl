// How tiles.wgsl multiplies on a GPU: the workgroup shares each load through its memory.
//
// Edges:    loads past the end of k give 0, so all invocations reach every barrier.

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

// Neighbours follow the operand's contiguous axis, so loads coalesce whether or
// not it is transposed.
fn plan_feed(local: u32, along_k: u32, first: u32, extent: u32, count: u32, origin: u32, stride: u32) -> Feed {
    let depth = select(local >> 4u, local & 15u, along_k != 0u);
    let lane = select(local & 15u, local >> 4u, along_k != 0u);
    let lines = lines_from(first + lane, extent);
    let near = line_starts(lines, count, origin, stride);
    let far = line_starts(lines + 64u / extent, count, origin, stride);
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

fn arranged(in_group: u32) -> u32 {
    return in_group;
}

fn tile_sums(local: u32, batch: u32, origins: vec2<u32>, first_row: u32, first_column: u32, start: u32, end: u32) -> Blocks {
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
    return blocks_of(top_left, top_right, bottom_left, bottom_right);
}

