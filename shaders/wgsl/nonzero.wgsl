// The positions of a mask's true elements, in two passes around a scan.
//
// Layout:   mask holds four booleans in each word.
// Dispatch: an invocation for each word. The first pass writes each word's count
//           to listed. The second gets their exclusive sums in starts, and lists
//           the positions.
// Edges:    bytes past the mask's end may hold anything.

struct Params {
    length: u32,
    is_counting: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> mask: array<u32>;
@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read_write> listed: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let word = id.y * groups.x * 256u + id.x;
    if word * 4u >= params.length {
        return;
    }
    let bytes = min(params.length - word * 4u, 4u);
    var flags = mask[word] & (0x01010101u >> (32u - 8u * bytes));
    if params.is_counting != 0u {
        listed[word] = countOneBits(flags);
        return;
    }
    for (var at = starts[word]; flags != 0u; at++) {
        listed[at] = word * 4u + firstTrailingBit(flags) / 8u;
        flags &= flags - 1u;
    }
}
