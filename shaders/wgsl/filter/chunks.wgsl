// Filters each chunk of each line, one sample after another.
//
// Needs:    cascade.wgsl.
// Layout:   signal and filtered are [outer, length, inner]. initial, and what follows
//           the samples in filtered, are [SECTIONS, outer, ORDER, inner]. ends holds
//           the state after each chunk, as [outer, chunks, inner, DELAYS] pairs.
// Dispatch: an invocation for each chunk. The first pass starts all but a line's
//           first chunk at rest, and writes only ends. The last starts each chunk
//           from the true end of the one before.
// Edges:    invocations with no samples left still reach every barrier.

struct Params {
    outer: u32,
    length: u32,
    inner: u32,
    chunks: u32,
    chunk_length: u32,
    has_state: u32,
    is_last_pass: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> signal: array<f32>;
@group(0) @binding(2) var<storage, read> coefficients: array<f32>;
@group(0) @binding(3) var<storage, read> initial: array<f32>;
@group(0) @binding(4) var<storage, read_write> filtered: array<f32>;
@group(0) @binding(5) var<storage, read_write> ends: array<vec2<f32>>;

alias Number = f32;

fn add_product(sum: f32, factor: f32, x: f32) -> f32 {
    return sum + factor * x;
}

const LANES = 64u;
// Samples of each chunk that are in workgroup memory at once.
const ROUND = 32u;

// Each chunk's first position and length.
var<workgroup> spans: array<vec2<u32>, LANES>;
// The extra column keeps both rows and columns clear of bank conflicts.
var<workgroup> staged: array<array<f32, ROUND + 1u>, LANES>;

// The chunk and the sample that an invocation moves in this turn. Neighbours move
// neighbours in memory, whether those lie along a line or across lines.
fn assignment(turn: u32, local: u32) -> vec2<u32> {
    let slot = turn * LANES + local;
    return select(vec2(local, turn), vec2(slot / ROUND, slot % ROUND), params.inner < 8u);
}

fn state_position(line: u32, column: u32, delay: u32) -> u32 {
    return ((delay / ORDER * params.outer + line) * ORDER + delay % ORDER) * params.inner + column;
}

fn filter_round(passed: u32, count: u32, local: u32) {
    for (var turn = 0u; turn < ROUND; turn++) {
        let own = assignment(turn, local);
        let span = spans[own.x];
        let at = span.x + (passed + own.y) * params.inner;
        staged[own.x][own.y] = signal[select(0u, at, passed + own.y < span.y)];
    }
    workgroupBarrier();
    for (var at = 0u; at < ROUND && passed + at < count; at++) {
        staged[local][at] = advance(staged[local][at]);
    }
    workgroupBarrier();
    if params.is_last_pass != 0u {
        for (var turn = 0u; turn < ROUND; turn++) {
            let own = assignment(turn, local);
            let span = spans[own.x];
            if passed + own.y < span.y {
                filtered[span.x + (passed + own.y) * params.inner] = staged[own.x][own.y];
            }
        }
    }
}

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    let own = (id.y * groups.x + id.x) * LANES + local;
    let column = own % params.inner;
    let chunk = own / params.inner % params.chunks;
    let line = own / params.inner / params.chunks;
    let row = chunk * params.chunk_length;
    let count = select(0u, min(params.chunk_length, params.length - row), line < params.outer);
    spans[local] = vec2((line * params.length + row) * params.inner + column, count);

    load_taps();
    for (var delay = 0u; delay < DELAYS; delay++) {
        if count != 0u && chunk == 0u && params.has_state != 0u {
            state[delay] = initial[state_position(line, column, delay)];
        } else if count != 0u && chunk != 0u && params.is_last_pass != 0u {
            state[delay] = ends[(own - params.inner) * DELAYS + delay].x;
        }
    }
    workgroupBarrier();
    for (var passed = 0u; passed < params.chunk_length; passed += ROUND) {
        filter_round(passed, count, local);
    }

    let samples = params.outer * params.length * params.inner;
    for (var delay = 0u; delay < DELAYS; delay++) {
        if count != 0u && params.is_last_pass == 0u {
            ends[own * DELAYS + delay] = vec2(state[delay], 0.0);
        } else if count != 0u && chunk == params.chunks - 1u && params.has_state != 0u {
            filtered[samples + state_position(line, column, delay)] = state[delay];
        }
    }
}
