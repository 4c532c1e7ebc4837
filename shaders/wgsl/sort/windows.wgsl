// Divides a round of merges into windows of at most TILE results.
//
// Layout:   rows of `length` items, in sorted runs of `run`, become rows of
//           `sorted_length`, in runs of `sorted_run`. That is twice as long,
//           unless only the first few are wanted. A row's last run may be short.

struct Params {
    infinity: u32,
    flip: u32,
    rows: u32,
    length: u32,
    sorted_length: u32,
    run: u32,
    sorted_run: u32,
    windows_in_row: u32,
}

@group(0) @binding(0) var<uniform> params: Params;

// The results from `first` to `end` of merging `runs`, and where they go.
struct Window {
    runs: Runs,
    first: u32,
    end: u32,
    destination: u32,
}

fn window_of(number: u32) -> Window {
    let row = number / params.windows_in_row;
    let in_row = number % params.windows_in_row;
    let in_merge = (params.sorted_run + TILE - 1u) / TILE;
    let merge = in_row / in_merge;
    let first = in_row % in_merge * TILE;

    let start = 2u * merge * params.run;
    let left_length = min(params.run, params.length - start);
    let right_length = min(params.run, params.length - start - left_length);
    let left = row * params.length + start;
    return Window(
        Runs(left, left_length, left + left_length, right_length),
        first,
        min(first + TILE, min(left_length + right_length, params.sorted_run)),
        row * params.sorted_length + merge * params.sorted_run + first,
    );
}
