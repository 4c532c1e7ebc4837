// How matmul/tiles.wgsl reads a convolution's filters and patches.
//
// Needs:    geometry.wgsl; finish_result, which takes each result with its
//           row-major index.
// Layout:   a line of the right operand is a column's number, not its position.

struct LhsLines {
    phase: Phase,
    filters: vec4<u32>,
}

struct RhsLines {
    phase: Phase,
    patches: Patches,
}

fn batch_origins(batch: u32) -> vec2<u32> {
    return vec2(0u);
}

fn open_lhs(batch: u32, lines: vec4<u32>) -> LhsLines {
    return LhsLines(phase_of(batch), lines);
}

fn open_rhs(batch: u32, lines: vec4<u32>) -> RhsLines {
    let phase = phase_of(batch);
    return RhsLines(phase, patches_of(phase, lines));
}

fn read_lhs(lines: LhsLines, k: u32) -> vec4<Number> {
    let at = lines.filters + weight_offset(lines.phase, unravel(k, lines.phase.taps));
    return vec4(load_lhs(at.x), load_lhs(at.y), load_lhs(at.z), load_lhs(at.w));
}

fn read_rhs(lines: RhsLines, k: u32) -> vec4<Number> {
    let patches = at_tap(lines.patches, unravel(k, lines.phase.taps));
    let inside = is_inside(patches);
    return vec4(
        input_or_zero(patches.at.x, inside.x),
        input_or_zero(patches.at.y, inside.y),
        input_or_zero(patches.at.z, inside.z),
        input_or_zero(patches.at.w, inside.w),
    );
}

fn finish(in_product: u32, sum: Number, no_imaginary_part: Number) {
    let row = in_product / params.n;
    let index = result_index(row / params.m, row % params.m, in_product % params.n);
    if index != NOWHERE {
        finish_result(index, sum);
    }
}

