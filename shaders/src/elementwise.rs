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
    emitter.code.open_main(invocations);
    put!(emitter.code, "let first = group * {group_points}u + local * {width}u;");
    put!(emitter.code, "if first >= {points} {{\nreturn;\n}}");
    emitter.values(&uniform);
    emitter.coordinates("first", 0..grid.rank());
    let manner = if steps == 1 {
        emitter.points(&varying, &stores, |_, _| {});
        ""
    } else if target.software {
        put!(emitter.code, "let end = min(first + {group_points}u, {points});");
        let header = format!("for (var index = first; index < end; index += {stride}u) {{");
        open_steps(&mut emitter, &grid, &header, stride, "next0");
        emitter.points(&varying, &stores, |_, _| {});
        emitter.code.put("}");
        " in runs"
    } else {
        // Only the stores are guarded, so a compiler may start all the loads at once.
        let header = format!(
            "for (var turn = 0u; turn < {steps}u; turn++) {{
                let inside = first + turn * {stride}u < {points};"
        );
        open_steps(&mut emitter, &grid, &header, stride, "select(0u, next0, inside)");
        emitter.values(&varying);
        emitter.code.put("if inside {");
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

/// Opens a loop whose turns are `stride` points apart, with `outermost` as the first coordinate.
/// The coordinates add and carry like digits, since a division takes some twenty instructions.
fn open_steps(
    emitter: &mut Emitter<'_>,
    grid: &Grid<'_>,
    header: &str,
    stride: u64,
    outermost: &str,
) {
    let Emitter { code, parameters, .. } = emitter;
    (0..grid.rank()).for_each(|axis| put!(code, "var next{axis} = i{axis};"));
    code.put(header);
    let (mut rest, mut carry) = (stride, String::new());
    for axis in (1..grid.rank()).rev() {
        let length = parameters.size(&format!("length{axis}"), grid.length(axis));
        let step = parameters.size(&format!("step{axis}"), rest % grid.length(axis));
        put!(
            code,
            "let i{axis} = next{axis};
            next{axis} += {step}{carry};
            let wraps{axis} = next{axis} >= {length};
            next{axis} -= select(0u, {length}, wraps{axis});"
        );
        (rest, carry) = (rest / grid.length(axis), format!(" + u32(wraps{axis})"));
    }
    put!(code, "let i0 = {outermost};\nnext0 += {}{carry};", parameters.size("step0", rest));
}
