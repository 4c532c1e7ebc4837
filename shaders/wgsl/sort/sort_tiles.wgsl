// Sorts tiles: pieces of a long row, or several short rows at once.
//
// Needs:    THREADS, EACH and TILE; a kind of key, a kind of item, and tile.wgsl.
// Layout:   rows of `length` items go in. Each piece's first `run` items come
//           out, one piece after another, in rows of `sorted_length`.
// Dispatch: a workgroup for each of a row's `pieces`, or for THREADS / lanes
//           rows. `lanes`, a power of two, is the invocations that share a piece.
// Edges:    nothing is padded. Invocations with no items only keep the barriers.

struct Params {
    infinity: u32,
    flip: u32,
    rows: u32,
    length: u32,
    sorted_length: u32,
    run: u32,
    pieces: u32,
    lanes: u32,
    is_numbered: u32,
}

@group(0) @binding(0) var<uniform> params: Params;

const TABLES = 0;

// Sorts an invocation's own items, by counting those that come before each.
fn sort_own(start: u32, count: u32) {
    var items: array<Item, EACH>;
    var ranks: array<Key, EACH>;
    for (var i = 0u; i < EACH; i++) {
        // The slots past `count` are other invocations'.
        let slot = start + min(i, count - 1u);
        items[i] = item_with(tile_keys[slot], slot);
        ranks[i] = rank_of(items[i].key);
    }
    for (var i = 0u; i < EACH; i++) {
        var place = 0u;
        for (var j = 0u; j < EACH; j++) {
            let is_swapped = is_below(ranks[max(i, j)], ranks[min(i, j)]);
            place += u32((j < count) & (is_swapped != (j < i)));
        }
        if i < count {
            put_item(start + place, items[i]);
        }
    }
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group_id: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    let group = group_id.y * groups.x + group_id.x;
    let first_row = group / params.pieces * (THREADS / params.lanes);
    if first_row >= params.rows {
        return;
    }
    let rows = min(THREADS / params.lanes, params.rows - first_row);
    let piece = group % params.pieces;
    let size = min(TILE, params.length - piece * TILE);

    let source = first_row * params.length + piece * TILE;
    for (var i = 0u; i < EACH; i++) {
        let slot = i * THREADS + local;
        if slot < rows * size {
            let position = piece * TILE + slot % size;
            put_item(slot, read_item(source + slot, position, params.is_numbered != 0u));
        }
    }
    workgroupBarrier();

    let row = local / params.lanes;
    let lane = local % params.lanes;
    let own_size = select(0u, size, row < rows);
    if lane * EACH < own_size {
        sort_own(row * size + lane * EACH, min(EACH, own_size - lane * EACH));
    }
    for (var width = 1u; width < params.lanes; width *= 2u) {
        let leader = lane & ~(2u * width - 1u);
        let left = min(leader * EACH, own_size);
        let right = min(left + width * EACH, own_size);
        let longest = min(width * EACH, params.run);
        let lengths = min(vec2(right - left, own_size - right), vec2(longest));
        let runs = Runs(row * size + left, lengths.x, row * size + right, lengths.y);
        merge_in_tile(runs, (lane - leader) * EACH, min(lengths.x + lengths.y, params.run));
    }
    workgroupBarrier();

    let kept = min(size, params.run);
    let destination = first_row * params.sorted_length + piece * params.run;
    for (var i = 0u; i < EACH; i++) {
        let at = i * THREADS + local;
        if at < rows * kept {
            write_item(destination + at, at / kept * size + at % kept);
        }
    }
}
