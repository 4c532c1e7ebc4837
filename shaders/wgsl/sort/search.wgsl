// Counts the sorted keys that come before each query, by a binary search.
//
// Needs:    THREADS; a kind of key.
// Dispatch: an invocation for each query. All take the same number of steps.
// Edges:    the steps are the CPU's, so keys out of order give the same result.

struct Params {
    infinity: u32,
    flip: u32,
    length: u32,
    queries: u32,
    after_equals: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> keys: array<Key>;
@group(0) @binding(2) var<storage, read> queries: array<Key>;
@group(0) @binding(3) var<storage, read_write> places: array<u32>;

fn comes_before(at: u32, wanted: Key) -> bool {
    let rank = rank_of(keys[at]);
    return select(is_below(rank, wanted), !is_below(wanted, rank), params.after_equals != 0u);
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group_id: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    let query = (group_id.y * groups.x + group_id.x) * THREADS + local;
    if query >= params.queries {
        return;
    }
    let wanted = rank_of(queries[query]);
    var base = 0u;
    for (var remaining = params.length; remaining > 1u; remaining -= remaining / 2u) {
        let middle = base + remaining / 2u;
        base = select(base, middle, comes_before(middle, wanted));
    }
    places[query] = base + u32(comes_before(base, wanted));
}
