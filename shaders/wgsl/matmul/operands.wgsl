// How tiles.wgsl reads two strided matrices.
//
// Needs:    load_lhs and load_rhs, which read a position.
// Layout:   a complex c + di on the right is read as the real block [c, d; -d, c].
//           The sign of its second row takes the left operand's conjugate too.

fn batch_depth(batch: u32) -> u32 {
    return params.k;
}

fn open_lhs(batch: u32, lines: vec4<u32>) -> vec4<u32> {
    return lines;
}

fn open_rhs(batch: u32, lines: vec4<u32>) -> vec4<u32> {
    return lines;
}

fn lhs_depth(k: u32) -> u32 {
    return (k >> LAST_PART) * params.lhs_k_stride + (k & LAST_PART);
}

fn read_lhs(lines: vec4<u32>, k: u32) -> vec4<Number> {
    let at = lines + lhs_depth(k);
    return vec4(load_lhs(at.x), load_lhs(at.y), load_lhs(at.z), load_lhs(at.w));
}

fn read_rhs(lines: vec4<u32>, k: u32) -> vec4<Number> {
    let parts = (vec4(0u, 1u, 0u, 1u) ^ vec4(k)) & vec4(LAST_PART);
    let at = lines + (k >> LAST_PART) * params.rhs_k_stride + parts;
    let values = vec4(load_rhs(at.x), load_rhs(at.y), load_rhs(at.z), load_rhs(at.w));
    if EXTENT == 1u {
        return values;
    }
    let signs = params.negated_in_block >> (2u * (k & 1u));
    return select(values, vec4<Number>() - values, (vec4(signs) & vec4(1u, 2u, 1u, 2u)) != vec4(0u));
}

alias LhsLines = vec4<u32>;
alias RhsLines = vec4<u32>;
