// A tile of items in workgroup memory, and the merge of two runs inside it.
//
// Needs:    TILE, which is EACH items for each invocation; Item and its moves.
// Layout:   EACH is odd, so neighbouring invocations start in different banks.
// Edges:    a cursor reads past the end of its run, but never chooses what it finds there.

var<workgroup> tile_keys: array<Key, TILE>;

fn key_at(slot: u32) -> Key {
    return tile_keys[min(slot, TILE - 1u)];
}

// The next item of a run.
struct Cursor {
    slot: u32,
    key: Key,
    rank: Key,
}

fn cursor_at(slot: u32) -> Cursor {
    let key = key_at(slot);
    return Cursor(slot, key, rank_of(key));
}

// Merges the runs into the slots from runs.left on, as far as `count` items. This invocation
// makes those from `first` on. All invocations call it together, after writing the runs.
fn merge_in_tile(runs: Runs, first: u32, count: u32) {
    workgroupBarrier();
    var items: array<Item, EACH>;
    if first < count {
        let taken = taken_from_left(runs, first);
        var left = cursor_at(runs.left + taken);
        var right = cursor_at(runs.right + first - taken);
        for (var i = 0u; i < EACH; i++) {
            let has_left = left.slot < runs.left + runs.left_length;
            let has_right = right.slot < runs.right + runs.right_length;
            let goes_right = has_right & (!has_left | is_below(right.rank, left.rank));
            let slot = select(left.slot, right.slot, goes_right);
            items[i] = item_with(select(left.key, right.key, goes_right), min(slot, TILE - 1u));
            let next = cursor_at(slot + 1u);
            if goes_right {
                right = next;
            } else {
                left = next;
            }
        }
    }
    workgroupBarrier();
    for (var i = 0u; i < EACH; i++) {
        if first + i < count {
            put_item(runs.left + first + i, items[i]);
        }
    }
}
