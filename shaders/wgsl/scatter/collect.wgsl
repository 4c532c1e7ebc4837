// Merges each update's key into its cell of the table, by atomics. For LAST the
// key is the update's position plus 1.
//
// Dispatch: a workgroup for each params.turns * LANES updates. If the table has
//           params.private_cells cells, it fills a copy of its own first.
// Numerics: integer sums and maxima, which no order changes.

@group(0) @binding(1) var<storage, read> indices: array<u32>;
@group(0) @binding(2) var<storage, read> updates: array<u32>;
@group(0) @binding(3) var<storage, read_write> table: array<atomic<u32>>;

var<workgroup> own_table: array<atomic<u32>, 4096>;

fn merge_into_table(cell: u32, key: u32) {
    if key == 0u {
        return;
    }
    if params.way == ADD {
        atomicAdd(&table[cell], key);
    } else {
        atomicMax(&table[cell], key);
    }
}

fn deliver(cell: u32, key: u32) {
    if params.private_cells == 0u || key == 0u {
        merge_into_table(cell, key);
    } else if params.way == ADD {
        atomicAdd(&own_table[cell], key);
    } else {
        atomicMax(&own_table[cell], key);
    }
}

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    for (var cell = lane; cell < params.private_cells; cell += LANES) {
        atomicStore(&own_table[cell], 0u);
    }
    workgroupBarrier();

    // Keys for one cell are merged here while they last, so that collisions cost few atomics.
    var held_cell = 0u;
    var held_key = 0u;
    let start = group_number(group, groups) * params.turns * LANES;
    let end = min(start + params.turns * LANES, params.items);
    for (var at = start + lane; at < end; at += LANES) {
        var place = vec3(0u, at, 0u);
        if params.items != params.count {
            place = coordinates(at, params.count);
        }
        let index = indices[place.y];
        if index < params.length {
            let cell = position_of(place.x, index, place.z, params.length);
            if cell != held_cell {
                deliver(held_cell, held_key);
                held_cell = cell;
                held_key = 0u;
            }
            var key = at + 1u;
            if params.way != LAST {
                key = key_of(updates[at & params.update_mask]);
            }
            held_key = merged(held_key, key);
        }
    }
    deliver(held_cell, held_key);

    workgroupBarrier();
    for (var cell = lane; cell < params.private_cells; cell += LANES) {
        merge_into_table(cell, atomicLoad(&own_table[cell]));
    }
}
