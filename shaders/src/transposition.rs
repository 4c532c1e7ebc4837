//! Elementwise kernels that read an array across its contiguous axis, as a transpose does.
//!
//! A workgroup copies a square of each such array to its memory, with neighbouring invocations
//! along that axis. It then computes with them along the last, so loads and stores both coalesce.

use warpweft_core::kernel::{Level, ValueId};

use crate::arithmetic::type_name;
use crate::code::put;
use crate::emitter::Emitter;
use crate::grid::Grid;
use crate::{Dispatch, Job, WORKGROUP, support};

const SIDE: u64 = 32;
/// The extra word puts each value of a column in another bank.
const PITCH: u64 = SIDE + 1;
/// The lines of a square that a workgroup covers at once.
const LINES: u64 = WORKGROUP / SIDE;
/// So many squares of 4-byte values fit in 16 KiB.
const MAX_SQUARES: usize = 3;
/// Fewer points than this stay in a GPU's cache, however they are read.
const MIN_POINTS: u64 = 1 << 16;

/// The loads to turn through workgroup memory, and the axis along which they are contiguous.
pub struct Transposition {
    axis: usize,
    loads: Vec<ValueId>,
}

impl Transposition {
    /// What to turn in an elementwise kernel, if that would pay.
    pub fn find(grid: &Grid<'_>) -> Option<Transposition> {
        let (kernel, last) = (grid.kernel, grid.rank() - 1);
        let is_long = |axis: usize| grid.length(axis) >= SIDE / 2;
        let stores_coalesce =
            kernel.program.stores.iter().all(|it| grid.last_stride(it.access) == 1);
        if grid.rows() < MIN_POINTS || !is_long(last) || !stores_coalesce {
            return None;
        }
        let contiguous_axis = |id: ValueId| {
            let strides = &kernel.accesses[grid.moving_load(id)?.1].strides;
            let is_scattered = strides[last].unsigned_abs() >= SIDE / 2;
            let fits = kernel.program.values[id].register.dtype().size() <= 4;
            (0..last).find(|&axis| is_scattered && fits && strides[axis] == 1 && is_long(axis))
        };
        let ids = 0..kernel.program.values.len();
        let axis = ids.clone().find_map(contiguous_axis)?;
        let loads = ids.filter(|&id| contiguous_axis(id) == Some(axis)).take(MAX_SQUARES);
        Some(Transposition { axis, loads: loads.collect() })
    }

    /// Generates the shader.
    pub fn generate(&self, grid: &Grid<'_>) -> Result<Job, String> {
        let (program, axis, last) = (&grid.kernel.program, self.axis, grid.rank() - 1);
        let ids = 0..program.values.len();
        support::check_turns(SIDE / LINES * (2 + support::turns(program, ids.clone())))?;
        let (uniform, varying): (Vec<_>, Vec<_>) = ids
            .filter(|id| !self.loads.contains(id))
            .partition(|&id| program.values[id].level == Level::Uniform);

        let mut emitter = Emitter::new(grid, false);
        emitter.code.open_main(WORKGROUP);
        let groups = self.find_square(&mut emitter, grid);
        let [height, width] =
            [axis, last].map(|at| emitter.parameters.size(&format!("length{at}"), grid.length(at)));
        // Opens the block for a point that is so far `down` and `along` the square.
        let at_each_point = |down: &str, along: &str| {
            format!(
                "for (var turn = 0u; turn < {}u; turn++) {{
                    let line = local / {SIDE}u + turn * {LINES}u;
                    let i{axis} = place{axis} * {SIDE}u + {down};
                    let i{last} = place{last} * {SIDE}u + {along};
                    if i{axis} < {height} && i{last} < {width} {{",
                SIDE / LINES
            )
        };
        put!(emitter.code, "let lane = local % {SIDE}u;");
        emitter.code.put(&at_each_point("lane", "line"));
        emitter.values(&self.loads);
        for id in &self.loads {
            put!(emitter.code, "square{id}[line * {PITCH}u + lane] = v{id};");
        }
        emitter.code.put("}\n}\nworkgroupBarrier();");

        emitter.values(&uniform);
        emitter.code.put(&at_each_point("line", "lane"));
        for id in &self.loads {
            put!(emitter.code, "let v{id} = square{id}[lane * {PITCH}u + line];");
        }
        emitter.points(&varying, &Vec::from_iter(0..program.stores.len()), |_, _| {});
        emitter.code.put("}\n}\n}\n");
        for &id in &self.loads {
            let item = type_name(program.values[id].register);
            put!(emitter.code, "var<workgroup> square{id}: array<{item}, {}>;", SIDE * PITCH);
        }

        let dispatch = Dispatch::new(groups, emitter.parameters.words())?;
        Ok(emitter.finish("Elementwise in transposed squares.", "", None, vec![dispatch]))
    }

    /// Names a workgroup's place on the square's two axes, and its coordinate on each other.
    /// Returns the number of workgroups.
    fn find_square(&self, emitter: &mut Emitter<'_>, grid: &Grid<'_>) -> u64 {
        let Emitter { code, parameters, .. } = emitter;
        let mut groups = 1;
        code.put("if group >= params.groups {\nreturn;\n}\nvar rest = group;");
        for axis in (0..grid.rank()).rev() {
            let is_tiled = axis == self.axis || axis == grid.rank() - 1;
            let (name, side) = if is_tiled { ("place", SIDE) } else { ("i", 1) };
            let count = grid.length(axis).div_ceil(side);
            let places = parameters.size(&format!("places{axis}"), count);
            put!(code, "let {name}{axis} = rest % {places};\nrest /= {places};");
            groups *= count;
        }
        parameters.size("groups", groups);
        groups
    }
}
