//! Kernels with no reduced axes: an invocation for each point, or for each four.

use warpweft_core::kernel::{Kernel, Level};

use crate::code::put;
use crate::emitter::Emitter;
use crate::grid::Grid;
use crate::{Dispatch, Job, WORKGROUP, support};

/// Generates the shader for an elementwise kernel.
pub fn generate(kernel: &Kernel) -> Result<Job, String> {
    let grid = Grid::of(kernel);
    let quads = grid.fits_quads();
    let width = if quads { 4 } else { 1 };
    let program = &kernel.program;
    support::check_turns(width * support::turns(program, 0..program.values.len()))?;

    let mut emitter = Emitter::new(&grid, quads);
    let points = emitter.parameters.size("points", grid.rows());
    let first = format!("group * {WORKGROUP}u + local");
    emitter.code.open_main();
    put!(emitter.code, "let index = {};", if quads { format!("({first}) * 4u") } else { first });
    put!(emitter.code, "if index >= {points} {{\nreturn;\n}}");
    emitter.coordinates("index", 0..kernel.kept.len());
    let (uniform, varying): (Vec<_>, Vec<_>) =
        (0..program.values.len()).partition(|&id| program.values[id].level == Level::Uniform);
    emitter.values(&uniform);
    emitter.points(&varying, &Vec::from_iter(0..program.stores.len()), |_, _| {});
    emitter.code.put("}");

    let groups = grid.rows().div_ceil(width * WORKGROUP);
    let dispatch = Dispatch::new(groups, emitter.parameters.words())?;
    let title = if quads { "Elementwise, four points at a time." } else { "Elementwise." };
    Ok(emitter.finish(title, "", None, vec![dispatch]))
}
