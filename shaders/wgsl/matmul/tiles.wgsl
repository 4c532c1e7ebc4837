// Batched matrix product, in tiles whose sums stay in registers.
//
// Needs:    Number, the real type to add in; EXTENT, the parts of an element;
//           HALVES, 1 or 2; operands.wgsl or convolution/operands.wgsl;
//           dense.wgsl or bands.wgsl; panels.wgsl, unshared.wgsl or swapped.wgsl;
//           batch_origins, which gives a batch's first position in each operand;
//           finish, which takes each result's parts with its row-major index;
//           partials, an array<Number>.
// Layout:   operands are read in place, with any strides. A complex product is
//           a real one with twice the columns and twice the depth: k counts the
//           parts along a row of the left operand.
// Dispatch: a workgroup for each tile of 64 * HALVES squared sums, in each part
//           of k. With several parts, sums go to partials, and a second
//           dispatch, in which parts_to_add is set and k is 0, adds them up.
// Edges:    lines past an edge repeat the last, and their sums are dropped.
// Numerics: adds along k in order, then the parts in order.

const TILE = 64u * HALVES;
const DEPTH = 16u;
const LAST_PART = EXTENT - 1u;

// Four lines from `first`, in which each is repeated for its `extent` parts.
fn lines_from(first: u32, extent: u32) -> vec4<u32> {
    return first + 16u * (vec4(0u, 1u, 2u, 3u) / extent);
}

// Where four lines start in an operand that has `count`.
fn line_starts(lines: vec4<u32>, count: u32, origin: u32, stride: u32) -> vec4<u32> {
    return origin + min(lines, vec4(count - 1u)) * stride;
}

// Four rows of four sums.
alias Block = array<vec4<Number>, 4>;
// An invocation's blocks, in row-major order.
alias Blocks = array<Block, HALVES * HALVES>;

fn add_outer(sums: Block, a: vec4<Number>, b: vec4<Number>) -> Block {
    return Block(sums[0] + a.x * b, sums[1] + a.y * b, sums[2] + a.z * b, sums[3] + a.w * b);
}

// The small tile has only the first.
fn blocks_of(top_left: Block, top_right: Block, bottom_left: Block, bottom_right: Block) -> Blocks {
    var blocks: Blocks;
    blocks[0] = top_left;
    if HALVES == 2u {
        blocks[HALVES - 1u] = top_right;
        blocks[HALVES * HALVES - HALVES] = bottom_left;
        blocks[HALVES * HALVES - 1u] = bottom_right;
    }
    return blocks;
}

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) in_group: u32,
) {
    let local = arranged(in_group);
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
    let row_lane = local >> 4u;
    let column_lane = local & 15u;
    // Only this copy is indexed at run time, so the running sums stay in registers,
    // and `finish` is compiled once.
    var blocks = tile_sums(local, batch, origins, first_row, first_column, start, end);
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
