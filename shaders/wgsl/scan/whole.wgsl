// The totals of a scan of whole lines.
//
// Needs: Value and identity; Part, with to_part, join and from_part; values.

alias Total = Part;

fn combine(earlier: Total, later: Total) -> Total {
    return join(earlier, later);
}

// An exclusive scan takes each value from `source`, one step back.
fn load_element(at: u32, source: u32, is_first: bool) -> Total {
    return to_part(select(values[source], identity(), is_first & (params.exclusive != 0u)), at);
}

fn result_of(total: Total) -> Value {
    return from_part(total);
}
