// Batched product of two matrices of bytes, four terms to an instruction.
//
// Needs:    Number, i32 or u32; load_words, which reads four words of operand 0 or 1;
//           dot_bytes; LHS_FLIP and RHS_FLIP; batch_origins; finish.
// Layout:   operands are read in place, with any strides. A word holds four steps of k.
// Dispatch: a workgroup for each tile of 64 by 64 sums.
// Edges:    bytes past the end of k are 0. Lines past an edge give sums that are dropped.
// Numerics: exact, and wrapping. There is no dot product of unsigned with signed bytes, so
//           the unsigned side has its top bits flipped, which takes 128 from each. 128 times
//           the totals of the other side's lines is added back.

const ALONG_K = 1u;
const ACROSS_K = 2u;
const FOUR = vec4(0u, 1u, 2u, 3u);
const IS_MIXED = LHS_FLIP != RHS_FLIP;

// 16 words of each of 64 rows, and then of 64 columns. A vec4 holds four neighbouring lines.
var<workgroup> panels: array<vec4<u32>, 512>;

// The xor keeps both a row and a column of a panel clear of bank conflicts.
fn word_slot(side: u32, depth: u32, lane: u32) -> u32 {
    return 256u * side + 16u * depth + (lane ^ depth);
}

// The four lines that an invocation copies to a panel.
struct Source {
    // Which way whole words can be loaded, if any.
    words: u32,
    starts: vec4<u32>,
    k_stride: u32,
    depth: u32,
    slot: u32,
}

// Neighbours follow the operand's contiguous axis, so loads coalesce.
fn open_source(side: u32, local: u32, first: u32, count: u32, origin: u32, strides: vec2<u32>, words: u32) -> Source {
    let place = select(vec2(local >> 4u, local & 15u), vec2(local & 15u, local >> 4u), strides.y == 1u);
    let lines = min(vec4(first + 4u * place.y) + FOUR, vec4(count - 1u));
    return Source(words, origin + lines * strides.x, strides.y, place.x, word_slot(side, place.x, place.y));
}

fn fetch_words(side: u32, source: Source, start: u32) -> vec4<u32> {
    let k = start + 4u * source.depth;
    if k >= params.k {
        return vec4(0u);
    }
    let steps = min(k + FOUR, vec4(params.k - 1u)) * source.k_stride;
    var words: vec4<u32>;
    if source.words == ALONG_K {
        words = load_words(side, (source.starts + k) / 4u);
    } else if source.words == ACROSS_K {
        let square = load_words(side, (source.starts.x + steps) / 4u);
        for (var step = 0u; step < 4u; step++) {
            words |= ((vec4(square[step]) >> (8u * FOUR)) & vec4(0xffu)) << vec4(8u * step);
        }
    } else {
        for (var step = 0u; step < 4u; step++) {
            let at = source.starts + steps[step];
            words |= ((load_words(side, at / 4u) >> (at % 4u * 8u)) & vec4(0xffu)) << vec4(8u * step);
        }
    }
    return words & vec4(0xffffffffu >> (32u - 8u * min(params.k - k, 4u)));
}

fn dots(a: u32, b: vec4<u32>) -> vec4<u32> {
    return vec4(dot_bytes(a, b.x), dot_bytes(a, b.y), dot_bytes(a, b.z), dot_bytes(a, b.w));
}

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    let group = id.y * groups.x + id.x;
    if group >= params.groups {
        return;
    }
    let tile = vec2(group / params.tile_columns % params.tile_rows, group % params.tile_columns);
    let batch = group / params.tile_columns / params.tile_rows;
    let origins = batch_origins(batch);
    let lhs = open_source(0u, local, 64u * tile.x, params.m, origins.x, vec2(params.lhs_stride, params.lhs_k_stride), params.lhs_words);
    let rhs = open_source(1u, local, 64u * tile.y, params.n, origins.y, vec2(params.rhs_stride, params.rhs_k_stride), params.rhs_words);
    let lanes = vec2(local >> 4u, local & 15u);

    var sums: array<vec4<u32>, 4>;
    var totals = vec4(0u);
    for (var k = 0u; k < params.k; k += 64u) {
        let rows = fetch_words(0u, lhs, k);
        let columns = fetch_words(1u, rhs, k);
        if IS_MIXED {
            totals += dots(0x01010101u, select(rows, columns, LHS_FLIP != 0u));
        }
        panels[lhs.slot] = rows ^ vec4(LHS_FLIP);
        panels[rhs.slot] = columns ^ vec4(RHS_FLIP);
        workgroupBarrier();
        for (var depth = 0u; depth < 16u; depth++) {
            let a = panels[word_slot(0u, depth, lanes.x)];
            let b = panels[word_slot(1u, depth, lanes.y)];
            sums = array(sums[0] + dots(a.x, b), sums[1] + dots(a.y, b), sums[2] + dots(a.z, b), sums[3] + dots(a.w, b));
        }
        workgroupBarrier();
    }

    // What each row and each column lost by the flip.
    var lost = array(vec4(0u), vec4(0u));
    if IS_MIXED {
        const SIGNED = u32(LHS_FLIP != 0u);
        panels[select(lhs.slot, rhs.slot, SIGNED == 1u)] = totals;
        workgroupBarrier();
        for (var depth = 0u; depth < 16u; depth++) {
            lost[SIGNED] += 128u * panels[word_slot(SIGNED, depth, lanes[SIGNED])];
        }
    }
    // Only this copy is indexed at run time, so the sums stay in registers.
    var block = sums;
    for (var item = 0u; item < params.sums_each; item++) {
        let inner = vec2(item >> 2u, item & 3u);
        let at = 64u * tile + 4u * lanes + inner;
        if all(at < vec2(params.m, params.n)) {
            let sum = Number(block[inner.x][inner.y] + lost[0][inner.x] + lost[1][inner.y]);
            finish((batch * params.m + at.x) * params.n + at.y, sum);
        }
    }
}
