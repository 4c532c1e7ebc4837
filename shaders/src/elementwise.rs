//! Kernels with no reduced axes. A step is a point or a quad, and an invocation takes one or a few.

use warpweft_core::kernel::{Kernel, Level};

use crate::code::put;
use crate::emitter::Emitter;
use crate::grid::Grid;
use crate::lanes::BUSY;
use crate::transposition::Transposition;
use crate::{Dispatch, Job, SOFTWARE_WORKGROUP, Target, WORKGROUP, support};

/// The single points that an invocation takes on a GPU that has enough to do. With one each, too
/// few loads are in flight to keep its memory busy.
const POINTS_IN_FLIGHT: u64 = 4;

/// The steps that an invocation takes on a software adapter, to pay for its start.
const SOFTWARE_STEPS: u64 = 16;

/// Generates the shader for an elementwise kernel.
pub fn generate(kernel: &Kernel, target: &Target) -> Result<Job, String> {
    let grid = Grid::of(kernel);
    if let Some(transposition) = Transposition::find(&grid).filter(|_| !target.software) {
        return transposition.generate(&grid);
    }
    let quads = grid.fits_quads();
    let width = if quads { 4 } else { 1 };
    let program = &kernel.program;
    let step_turns = width * support::turns(program, 0..program.values.len());
    support::check_turns(step_turns)?;
    let (invocations, wanted_steps) = match target.software {
        true => (SOFTWARE_WORKGROUP, SOFTWARE_STEPS),
        false if !quads && grid.rows() >= POINTS_IN_FLIGHT * BUSY => (WORKGROUP, POINTS_IN_FLIGHT),
        false => (WORKGROUP, 1),
    };
    let steps = (support::MAX_TURNS / (step_turns + width + 1)).clamp(1, wanted_steps);
    let (stride, group_points) = (invocations * width, invocations * width * steps);

    let mut emitter = Emitter::new(&grid, quads);
    emitter.unrolls = target.software;
    let points = emitter.parameters.size("points", grid.rows());
    let (uniform, varying): (Vec<_>, Vec<_>) =
        (0..program.values.len()).partition(|&id| program.values[id].level == Level::Uniform);
    let stores = Vec::from_iter(0..program.stores.len());
    let axes = 0..kernel.kept.len();
    emitter.code.open_main(invocations);
    put!(emitter.code, "let first = group * {group_points}u + local * {width}u;");
    put!(emitter.code, "if first >= {points} {{\nreturn;\n}}");
    emitter.values(&uniform);
    let manner = if steps == 1 {
        emitter.coordinates("first", axes);
        emitter.points(&varying, &stores, |_, _| {});
        ""
    } else if target.software {
        put!(emitter.code, "let end = min(first + {group_points}u, {points});");
        put!(emitter.code, "for (var index = first; index < end; index += {stride}u) {{");
        emitter.coordinates("index", axes);
        emitter.points(&varying, &stores, |_, _| {});
        emitter.code.put("}");
        " in runs"
    } else {
        // Only the stores are guarded, so a compiler may start all the loads at once.
        put!(emitter.code, "for (var turn = 0u; turn < {steps}u; turn++) {{");
        put!(emitter.code, "let wanted = first + turn * {stride}u;");
        put!(emitter.code, "let index = min(wanted, {points} - 1u);");
        emitter.coordinates("index", axes);
        emitter.values(&varying);
        emitter.code.put("if wanted == index {");
        stores.into_iter().for_each(|store| emitter.store(store));
        emitter.code.put("}\n}");
        " with several loads in flight"
    };
    emitter.code.put("}");

    let dispatch = Dispatch::new(grid.rows().div_ceil(group_points), emitter.parameters.words())?;
    let title =
        format!("Elementwise{manner}{}.", if quads { ", four points at a time" } else { "" });
    Ok(emitter.finish(&title, "", None, vec![dispatch]))
}
