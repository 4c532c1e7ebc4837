// Moves four of sink's elements at a time, so that the waits for them overlap.

fn gather(at: vec4<u32>) -> Quad {
    return quad_of(sink[at.x], sink[at.y], sink[at.z], sink[at.w]);
}

fn scatter(at: vec4<u32>, quad: Quad, is_wanted: vec4<bool>) {
    if is_wanted.x { sink[at.x] = quad_at(quad, 0u); }
    if is_wanted.y { sink[at.y] = quad_at(quad, 1u); }
    if is_wanted.z { sink[at.z] = quad_at(quad, 2u); }
    if is_wanted.w { sink[at.w] = quad_at(quad, 3u); }
}
