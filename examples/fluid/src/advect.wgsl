// Moves a field along a flow: each cell takes the value from where its fluid has come.
//
// Layout:   field and moved are [channels, height, width]. shift is [2, height, width] at any
//           resolution: how far the fluid moves along x and y, in heights of the picture.
// Dispatch: an invocation for each cell.
// Edges:    the picture wraps around.
// Numerics: cubic interpolation keeps filaments sharp. Clamping it to the four nearest cells
//           keeps it stable.

fn wrapped(cell: vec2i, size: vec2i) -> i32 {
    // Some drivers get the remainder of a negative number wrong.
    let inside = vec2i(vec2u(cell + 64 * size) % vec2u(size));
    return inside.y * size.x + inside.x;
}

fn shift_of(cell: vec2i, size: vec2i) -> vec2f {
    let at = wrapped(cell, size);
    return vec2(shift[at], shift[size.x * size.y + at]);
}

fn shift_at(place: vec2f) -> vec2f {
    let size = vec2i(vec2(shift_shape(2), shift_shape(1)));
    let at = place * f32(size.y) - 0.5;
    let cell = vec2i(floor(at));
    let upper = mix(shift_of(cell, size), shift_of(cell + vec2(1, 0), size), fract(at.x));
    let lower = mix(shift_of(cell + vec2(0, 1), size), shift_of(cell + 1, size), fract(at.x));
    return mix(upper, lower, fract(at.y));
}

fn catmull_rom(t: f32) -> vec4f {
    return ((vec4(-0.5, 1.5, -1.5, 0.5) * t + vec4(1.0, -2.5, 2.0, -0.5)) * t
        + vec4(-0.5, 0.0, 0.5, 0.0)) * t + vec4(0.0, 1.0, 0.0, 0.0);
}

fn row_of(start: i32, cell: vec2i, size: vec2i) -> vec4f {
    return vec4(
        field[start + wrapped(cell - vec2(1, 0), size)],
        field[start + wrapped(cell, size)],
        field[start + wrapped(cell + vec2(1, 0), size)],
        field[start + wrapped(cell + vec2(2, 0), size)],
    );
}

fn kernel(i: u32) {
    let size = vec2i(vec2(field_shape(2), field_shape(1)));
    let place = (vec2f(vec2(i % field_shape(2), i / field_shape(2))) + 0.5) / f32(size.y);
    let origin = place - shift_at(place - 0.5 * shift_at(place));
    let at = origin * f32(size.y) - 0.5;
    let cell = vec2i(floor(at));
    for (var start = 0; start < i32(field_size()); start += size.x * size.y) {
        let rows = mat4x4(
            row_of(start, cell - vec2(0, 1), size),
            row_of(start, cell, size),
            row_of(start, cell + vec2(0, 1), size),
            row_of(start, cell + vec2(0, 2), size),
        );
        let value = dot(rows * catmull_rom(fract(at.y)), catmull_rom(fract(at.x)));
        let least = min(rows[1].yz, rows[2].yz);
        let greatest = max(rows[1].yz, rows[2].yz);
        moved[start + i32(i)] = clamp(value, min(least.x, least.y), max(greatest.x, greatest.y));
    }
}
