//! Kernels with reduced axes. Lanes of a workgroup walk a row together, once for
//! each pass, and fold their shares through workgroup memory.
//!
//! A kernel with one pass can also split a row into parts, a workgroup to each.
//! The same shader then runs again, walking no steps, to fold the parts.

use warpweft_core::kernel::{Instr, Level, Pass, Program, ValueId};

use crate::code::{Code, put};
use crate::emitter::{Emitter, Scratch};
use crate::fold::Fold;
use crate::grid::Grid;
use crate::lanes::Lanes;
use crate::{Dispatch, Job, WORKGROUP, support};

/// Steps that a lane adds up apart, before it adds them to its total.
const BLOCK: u64 = 16;

/// The most steps for one lane in a row that can be split. It bounds a sum's error.
const MAX_STEPS: u64 = 64 * BLOCK;

/// A reduction in a program.
struct Reduction {
    id: ValueId,
    operand: ValueId,
    fold: Fold,
    /// Where its state starts among a part's words in `partials`.
    first_word: u64,
}

/// Generates the shader for a kernel that reduces.
pub fn generate(grid: &Grid<'_>) -> Result<Job, String> {
    generate_variant(grid, grid.fits_quads())
}

/// As [`generate`], taking four points at a step if `quads` is set, which must fit.
pub fn generate_variant(grid: &Grid<'_>, quads: bool) -> Result<Job, String> {
    let program = &grid.kernel.program;
    let (passes, remaining) = program.schedule();
    let reductions: Vec<_> = passes.iter().map(|pass| reductions(program, pass)).collect();
    let can_split = passes.len() == 1;
    let width = if quads { 4 } else { 1 };
    let (rows, steps) = (grid.rows(), grid.kernel.row_length() / width);

    let pass_turns = |pass: &Pass| 2 + width * (1 + support::turns(program, pass.body.clone()));
    let step_turns = passes.iter().map(pass_turns).sum::<u64>().max(1);
    let row_turns = support::turns(program, 0..program.values.len());
    let most = (support::MAX_TURNS.saturating_sub(row_turns) / step_turns).clamp(1, MAX_STEPS);
    let lanes = Lanes::choose(grid, steps, most, can_split);
    let part_steps = steps.div_ceil(lanes.parts).next_multiple_of(lanes.count);
    let lanes = Lanes { parts: steps.div_ceil(part_steps), ..lanes };
    support::check_turns(row_turns + part_steps / lanes.count * step_turns)?;
    support::check_turns(lanes.parts / WORKGROUP)?;

    let mut emitter = Emitter::new(grid, quads);
    emitter.parameters.sizes(&[("rows", rows), ("steps", steps), ("part_steps", part_steps)]);
    lanes.describe(&mut emitter.parameters);
    find_row(&mut emitter, grid);
    for (pass, reductions) in passes.iter().zip(&reductions) {
        emitter.code.put("");
        emitter.values(&pass.before);
        walk(&mut emitter, grid, pass, reductions, quads);
        if can_split {
            fold_parts(&mut emitter, reductions);
        }
        for Reduction { id, fold, .. } in reductions {
            put!(emitter.code, "fold{id} = {};", fold.across_lanes(&format!("fold{id}")));
        }
        emitter.values(&pass.reductions);
    }
    finish_row(&mut emitter, program, &remaining, can_split.then(|| &reductions[0][..]));
    declare_folds(&mut emitter.code, reductions.iter().flatten());

    let mut dispatches = vec![Dispatch::new(lanes.groups(rows), emitter.parameters.words())?];
    let mut scratch = can_split.then_some(Scratch { item: "u32", bytes: 0 });
    if let Some(scratch) = scratch.as_mut().filter(|_| lanes.parts > 1) {
        scratch.bytes = (rows * lanes.parts).saturating_mul(4 * part_words(&reductions[0]));
        let joining = lanes.for_joining();
        joining.describe(&mut emitter.parameters);
        emitter.parameters.sizes(&[("steps", 0), ("parts_to_fold", lanes.parts)]);
        dispatches.push(Dispatch::new(joining.groups(rows), emitter.parameters.words())?);
    }
    let title = if quads { "Row reduction, four points at a step." } else { "Row reduction." };
    Ok(emitter.finish(title, "", scratch, dispatches))
}

fn reductions(program: &Program, pass: &Pass) -> Vec<Reduction> {
    let mut all = Vec::new();
    for &id in &pass.reductions {
        if let Instr::Reduce(op, operand) = program.values[id].instr {
            let fold = Fold { op, register: program.values[operand].register };
            all.push(Reduction { id, operand, fold, first_word: part_words(&all) });
        }
    }
    all
}

fn part_words(reductions: &[Reduction]) -> u64 {
    reductions.iter().map(|reduction| reduction.fold.words()).sum()
}

fn find_row(emitter: &mut Emitter<'_>, grid: &Grid<'_>) {
    emitter.code.open_main();
    emitter.code.put(
        "let lane = (local >> params.lane_shift) & (params.lanes - 1u);
        let row_in_group = (local >> params.row_shift) & (params.group_rows - 1u);
        let part = group % params.parts;
        let wanted = group / params.parts * params.group_rows + row_in_group;
        // Past the last row there is nothing to walk, but every barrier must be reached.
        let inside = wanted < params.rows;
        let row = min(wanted, params.rows - 1u);
        let start = part * params.part_steps;
        let end = select(0u, start + min(params.part_steps, params.steps - start), inside);",
    );
    if grid.kernel.program.can_fault() {
        emitter.code.put("faults_muted = !inside;");
    }
    for view in &grid.views {
        emitter.coordinates("row", view.clone());
    }
}

/// Walks this lane's share of the row once.
fn walk(
    emitter: &mut Emitter<'_>,
    grid: &Grid<'_>,
    pass: &Pass,
    reductions: &[Reduction],
    quads: bool,
) {
    for Reduction { id, fold, .. } in reductions {
        put!(emitter.code, "var fold{id} = {};", fold.empty());
    }
    let blocked: Vec<_> = reductions.iter().filter(|it| it.fold.is_blocked()).collect();
    if blocked.is_empty() {
        emitter.code.put("for (var at = start + lane; at < end; at += params.lanes) {");
    } else {
        let span = format!("{BLOCK}u * params.lanes");
        put!(emitter.code, "for (var block = start + lane; block < end; block += {span}) {{");
        for Reduction { id, fold, .. } in &blocked {
            put!(emitter.code, "var block{id} = {};", fold.empty());
        }
        put!(emitter.code, "let block_end = min(end, block + {span});");
        emitter.code.put("for (var at = block; at < block_end; at += params.lanes) {");
    }
    let index = if quads { "at * 4u" } else { "at" };
    emitter.coordinates(index, grid.kernel.kept.len()..grid.rank());
    emitter.points(&pass.body, &pass.stores, |code, ahead| {
        for Reduction { id, operand, fold, .. } in reductions {
            let state = format!("{}{id}", if fold.is_blocked() { "block" } else { "fold" });
            let element = fold.single(&format!("v{operand}"), &format!("{index}{ahead}"));
            put!(code, "{state} = {};", fold.combine(&state, &element));
        }
    });
    emitter.code.put("}");
    for Reduction { id, .. } in &blocked {
        put!(emitter.code, "fold{id} += block{id};");
    }
    if !blocked.is_empty() {
        emitter.code.put("}");
    }
}

fn partial(reduction: &Reduction) -> impl Fn(u64) -> String {
    let first = reduction.first_word;
    move |word| format!("partials[saved + {}u]", first + word)
}

/// In the second dispatch, folds this lane's share of what the first one saved.
fn fold_parts(emitter: &mut Emitter<'_>, reductions: &[Reduction]) {
    let parts = emitter.parameters.size("parts_to_fold", 0);
    let code = &mut emitter.code;
    put!(code, "for (var other = lane; other < {parts}; other += params.lanes) {{");
    put!(code, "let saved = (row * {parts} + other) * {}u;", part_words(reductions));
    for reduction @ Reduction { id, fold, .. } in reductions {
        let saved = fold.restore(partial(reduction));
        put!(code, "fold{id} = {};", fold.combine(&format!("fold{id}"), &saved));
    }
    code.put("}");
}

/// Makes the row's stores, or saves the reductions of a row that is `split`.
fn finish_row(
    emitter: &mut Emitter<'_>,
    program: &Program,
    remaining: &[ValueId],
    split: Option<&[Reduction]>,
) {
    let stores = program.stores.iter().enumerate().filter(|(_, store)| store.level == Level::Row);
    let stores: Vec<usize> = stores.map(|(position, _)| position).collect();
    if !stores.is_empty() {
        emitter.code.put("\nif !inside || lane != 0u {\nreturn;\n}");
        if let Some(reductions) = split {
            let code = &mut emitter.code;
            code.put("if params.parts != 1u {");
            put!(code, "let saved = (row * params.parts + part) * {}u;", part_words(reductions));
            for reduction @ Reduction { id, fold, .. } in reductions {
                fold.save(code, &format!("fold{id}"), partial(reduction));
            }
            code.put("return;\n}");
        }
        emitter.values(remaining);
        stores.into_iter().for_each(|store| emitter.store(store));
    }
    emitter.code.put("}");
}

fn declare_folds<'a>(code: &mut Code, reductions: impl Iterator<Item = &'a Reduction>) {
    let mut folds: Vec<Fold> = Vec::new();
    for reduction in reductions {
        if !folds.contains(&reduction.fold) {
            folds.push(reduction.fold);
        }
    }
    if let Some(words) = folds.iter().map(|fold| fold.words()).max() {
        put!(code, "\nvar<workgroup> exchange: array<array<u32, {WORKGROUP}>, {words}>;");
    }
    folds.into_iter().for_each(|fold| fold.declare(code));
}
