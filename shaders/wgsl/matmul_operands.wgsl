// How matmul.wgsl reads two strided matrices.
//
// Needs:    load_lhs and load_rhs, which read a position.

fn batch_depth(batch: u32) -> u32 {
    return params.k;
}

fn open_lhs(batch: u32, lines: vec4<u32>) -> vec4<u32> {
    return lines;
}

fn open_rhs(batch: u32, lines: vec4<u32>) -> vec4<u32> {
    return lines;
}

fn read_lhs(lines: vec4<u32>, k: u32) -> vec4<Number> {
    let at = lines + k * params.lhs_k_stride;
    return vec4(load_lhs(at.x), load_lhs(at.y), load_lhs(at.z), load_lhs(at.w));
}

fn read_rhs(lines: vec4<u32>, k: u32) -> vec4<Number> {
    let at = lines + k * params.rhs_k_stride;
    return vec4(load_rhs(at.x), load_rhs(at.y), load_rhs(at.z), load_rhs(at.w));
}

alias LhsLines = vec4<u32>;
alias RhsLines = vec4<u32>;

