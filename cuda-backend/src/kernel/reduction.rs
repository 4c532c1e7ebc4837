//! Kernels with reduced axes. Lanes of a block walk a row together, once for each pass, and
//! join their shares by warp shuffles and then through shared memory.
//!
//! A kernel with one pass can also split a row into parts, a block to each. The same kernel
//! then runs again, walking no steps, to join the parts.

use warpweft_core::ReduceOp;
use warpweft_core::kernel::{Instr, Kernel, Level, Pass, Program, ValueId};
use warpweft_shaders::{Grid, Lanes, WORKGROUP, put};

use super::bundle::Bundle;
use super::emitter::Emitter;
use crate::job::{Argument, Job};

/// What a lane should load of each input at once.
const BYTES_IN_FLIGHT: u64 = 64;

/// Steps that a lane adds up apart, before it adds them to its total.
const STRETCH: u64 = 16;

/// A row that can be split is shared among about this many threads in all, which is several
/// times what a large GPU holds, so that the last blocks to end leave little of it idle.
const THREADS: u64 = 1 << 21;
/// But a lane takes this many steps or so. The upper end bounds a sum's error.
const SPLIT_STEPS: (u64, u64) = (64, 1024);

/// With this many steps for each lane, the rows in flight stay in the cache between passes.
const CACHED_STEPS: u64 = 4;

/// The most that a fold's state takes.
const STATE_BYTES: u64 = 16;

/// A reduction in a program.
struct Reduction {
    id: ValueId,
    operand: ValueId,
    /// The type of its state, in `cuda/folds.cuh`.
    state: String,
    /// Whether rounding errors build up, so that it must add in stretches.
    drifts: bool,
}

fn reductions(program: &Program, pass: &Pass) -> Vec<Reduction> {
    let describe = |&id: &ValueId| {
        let Instr::Reduce(op, operand) = program.values[id].instr else { return None };
        let dtype = program.values[operand].register.dtype();
        let drifts = op == ReduceOp::Sum && dtype.is_float();
        Some(Reduction { id, operand, state: format!("{op:?}<{dtype}>"), drifts })
    };
    pass.reductions.iter().filter_map(describe).collect()
}

fn share_out(kernel: &Kernel, steps: u64, can_split: bool) -> Lanes {
    let grid = Grid::of(kernel);
    if can_split {
        let each = kernel.rows().saturating_mul(steps) / THREADS;
        return Lanes::choose(&grid, steps, each.clamp(SPLIT_STEPS.0, SPLIT_STEPS.1), true);
    }
    match Lanes::choose(&grid, steps, steps, false) {
        lanes if lanes.across_rows => lanes,
        _ => Lanes::choose(&grid, steps, CACHED_STEPS, false),
    }
}

pub fn add(job: &mut Job, mut emitter: Emitter<'_>) -> Result<(), String> {
    let kernel = emitter.kernel;
    let (program, rows) = (&kernel.program, kernel.rows());
    let (passes, remaining) = program.schedule();
    let can_split = passes.len() == 1;
    let mut walked = Vec::from_iter(passes.iter().flat_map(|pass| pass.body.iter().copied()));
    walked.sort_unstable();
    walked.dedup();
    let bundle = Bundle::choose(kernel, &walked, BYTES_IN_FLIGHT);

    let steps = kernel.row_length() / bundle.width;
    let lanes = share_out(kernel, steps, can_split);
    let part_steps = steps.div_ceil(lanes.parts).next_multiple_of(lanes.count);
    let lanes = Lanes { parts: steps.div_ceil(part_steps), ..lanes };
    for (name, size) in [("rows", rows), ("steps", steps), ("part_steps", part_steps)] {
        emitter.size(name, size);
    }
    describe(&mut emitter, lanes);

    find_row(&mut emitter);
    let mut folds = Vec::new();
    for pass in &passes {
        folds = reductions(program, pass);
        emitter.code.put("");
        emitter.values(&pass.before);
        walk(&mut emitter, bundle, pass, &folds);
        if can_split {
            let bytes = rows.saturating_mul(lanes.parts * STATE_BYTES * folds.len() as u64);
            let partials = match lanes.parts {
                1 => Argument::Fixed(0),
                _ => Argument::Buffer(job.scratch(bytes)),
            };
            emitter.parameter("uint4*", "partials", partials);
            join_parts(&mut emitter, &folds);
        }
        for Reduction { id, .. } in &folds {
            put!(emitter.code, "fold{id} = across_lanes(fold{id}, lane_bits, exchange);");
        }
        emitter.values(&pass.reductions);
    }
    finish_row(&mut emitter, &remaining, if can_split { &folds } else { &[] });

    emitter.launch(lanes.groups(rows))?;
    if lanes.parts > 1 {
        let joining = lanes.for_joining();
        describe(&mut emitter, joining);
        emitter.size("steps", 0);
        emitter.size("parts_to_join", lanes.parts);
        emitter.launch(joining.groups(rows))?;
    }
    emitter.finish(job, "Row reduction.", rows.saturating_mul(lanes.parts));
    Ok(())
}

fn describe(emitter: &mut Emitter<'_>, lanes: Lanes) {
    let row_blocks = Lanes { parts: 1, ..lanes }.groups(emitter.kernel.rows());
    for (name, size) in lanes.sizes().into_iter().chain([("row_blocks", row_blocks)]) {
        emitter.size(name, size);
    }
}

fn find_row(emitter: &mut Emitter<'_>) {
    put!(
        emitter.code,
        "__shared__ uint4 exchange[{WORKGROUP}];
        const u32 lane_bits = (lanes - 1) << lane_shift;
        const u32 lane = (threadIdx.x & lane_bits) >> lane_shift;
        const u32 row_in_block = (threadIdx.x >> row_shift) & (group_rows - 1);
        const Index part = parts == 1 ? 0 : blockIdx.x / (u32)row_blocks;
        const Index wanted = (blockIdx.x - part * row_blocks) * group_rows + row_in_block;
        // Past the last row there is nothing to walk, but every barrier must be reached.
        const bool inside = wanted < rows;
        const Index row = min(wanted, rows - 1);
        const Index start = part * part_steps;
        const Index end = inside ? min(start + part_steps, steps) : 0;"
    );
    let kept = &emitter.kernel.kept;
    emitter.split("row", "i", 0..kept.len(), kept);
}

/// Walks this lane's share of the row once.
fn walk(emitter: &mut Emitter<'_>, bundle: Bundle, pass: &Pass, folds: &[Reduction]) {
    let (kernel, Bundle { width, turns }) = (emitter.kernel, bundle);
    let drifting = || folds.iter().filter(|fold| fold.drifts);
    for Reduction { id, state, .. } in folds {
        put!(emitter.code, "auto fold{id} = {state}::empty();");
    }
    put!(
        emitter.code,
        "#pragma unroll 1
        for (Index stretch = start + lane; stretch < end; stretch += {STRETCH} * lanes) {{"
    );
    for Reduction { id, state, .. } in drifting() {
        put!(emitter.code, "auto stretch{id} = {state}::empty();");
    }
    put!(
        emitter.code,
        "const Index stop = min(end, stretch + {STRETCH} * lanes);
        #pragma unroll 1
        for (Index first = stretch; first < stop; first += {turns} * lanes) {{"
    );
    let enter = |emitter: &mut Emitter<'_>| {
        put!(emitter.code, "if (first + turn * lanes < stop) {{");
        put!(emitter.code, "const Index at = (first + turn * lanes) * {width};");
        let axes = kernel.kept.len()..kernel.kept.len() + kernel.reduced.len();
        emitter.split("at", "i", axes, &kernel.reduced);
    };
    emitter.bundle(bundle, (&pass.body, &pass.stores), enter, |code| {
        for Reduction { id, operand, state, drifts } in folds {
            let total = format!("{}{id}", if *drifts { "stretch" } else { "fold" });
            put!(code, "{total} = {total}.with({state}::of(v{operand}, at + point));");
        }
    });
    emitter.code.put("}");
    for Reduction { id, .. } in drifting() {
        put!(emitter.code, "fold{id} = fold{id}.with(stretch{id});");
    }
    emitter.code.put("}");
}

/// Where the state of the fold at `position` is kept for the part numbered `saved`.
fn partial(folds: &[Reduction], position: usize) -> String {
    format!("*({}*)&partials[saved * {}ull + {position}]", folds[position].state, folds.len())
}

/// In the second launch, joins this lane's share of what the first one saved.
fn join_parts(emitter: &mut Emitter<'_>, folds: &[Reduction]) {
    emitter.size("parts_to_join", 0);
    emitter.code.put(
        "for (Index other = lane; other < parts_to_join; other += lanes) {
            const Index saved = row * parts_to_join + other;",
    );
    for (position, Reduction { id, .. }) in folds.iter().enumerate() {
        put!(emitter.code, "fold{id} = fold{id}.with({});", partial(folds, position));
    }
    emitter.code.put("}");
}

/// Makes the row's stores, or saves the `splittable` folds if the row is in parts.
fn finish_row(emitter: &mut Emitter<'_>, remaining: &[ValueId], splittable: &[Reduction]) {
    emitter.code.put("\nif (!inside || lane != 0) {\nreturn;\n}");
    if !splittable.is_empty() {
        emitter.code.put("if (parts != 1) {\nconst Index saved = row * parts + part;");
        for (position, Reduction { id, .. }) in splittable.iter().enumerate() {
            put!(emitter.code, "{} = fold{id};", partial(splittable, position));
        }
        emitter.code.put("return;\n}");
    }
    emitter.values(remaining);
    for &store in emitter.kernel.program.stores.iter().filter(|store| store.level == Level::Row) {
        emitter.store(store);
    }
}
