// Finds where a merge of two sorted runs has got to, without merging them.
//
// Needs:    rank_of and is_below; key_at, which reads the runs' keys.

// Two runs. The left one wins ties, which makes a merge stable.
struct Runs {
    left: u32,
    left_length: u32,
    right: u32,
    right_length: u32,
}

// How many of the merge's first `merged` items come from the left run.
fn taken_from_left(runs: Runs, merged: u32) -> u32 {
    var low = merged - min(merged, runs.right_length);
    var high = min(merged, runs.left_length);
    while low < high {
        let middle = (low + high) / 2u;
        let right_key = key_at(runs.right + merged - middle - 1u);
        if is_below(rank_of(right_key), rank_of(key_at(runs.left + middle))) {
            high = middle;
        } else {
            low = middle + 1u;
        }
    }
    return low;
}
