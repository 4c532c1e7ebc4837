// The totals of a scan that starts again where a flag says so.
//
// Needs: Value and identity; Part, with to_part, join and from_part; values;
//        restarts, which holds four booleans in each u32.

// The fold since the last restart, and whether there was one.
struct Total {
    part: Part,
    has_restart: u32,
}

fn combine(earlier: Total, later: Total) -> Total {
    if later.has_restart != 0u {
        return later;
    }
    return Total(join(earlier.part, later.part), earlier.has_restart);
}

// An exclusive scan takes each value from `source`, one step back.
fn load_element(at: u32, source: u32, is_first: bool) -> Total {
    let restart = (restarts[at / 4u] >> (at % 4u * 8u)) & 1u;
    let is_empty = (is_first | (restart != 0u)) & (params.exclusive != 0u);
    return Total(to_part(select(values[source], identity(), is_empty), at), restart);
}

fn result_of(total: Total) -> Value {
    return from_part(total.part);
}
