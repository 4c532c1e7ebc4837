//! Rows that stay in registers between a reduction's passes.
//!
//! A softmax then loads each element once and takes its exponential once, where walking the row
//! afresh would load it three times and take it twice.

use warpweft_core::kernel::{Level, Pass, ValueId};

use crate::arithmetic::type_name;
use crate::code::{Code, put};
use crate::emitter::{Emitter, Point};
use crate::grid::Grid;

/// The quads that a lane holds. Each is written out, so that it is sure to be in registers.
const STEPS: u64 = 8;
/// Eight copies take longer to compile, which only a large grid and a short program repay.
const MIN_POINTS: u64 = 1 << 20;
const MAX_VALUES: usize = 40;

/// A walk along a row that computes nothing that an earlier one did.
pub struct HeldWalk {
    /// The value that it takes from an earlier walk, and then those that it computes.
    body: Vec<ValueId>,
    recalled: Option<ValueId>,
    /// The value that a later walk takes from it.
    kept: Option<ValueId>,
}

/// A walk that only loads, so that a lane's loads overlap, and then one for each pass. `None`
/// unless a lane's `steps` fit its registers, with one value to hold at a time.
pub fn plan(grid: &Grid<'_>, passes: &[Pass], steps: u64) -> Option<Vec<HeldWalk>> {
    let program = &grid.kernel.program;
    let is_large = grid.rows().saturating_mul(grid.kernel.row_length()) >= MIN_POINTS;
    if passes.len() < 2 || steps > STEPS || !is_large || program.values.len() > MAX_VALUES {
        return None;
    }
    let load = *passes[0].body.iter().find(|&&id| grid.moving_load(id).is_some())?;
    let mut walks = vec![HeldWalk { body: vec![load], recalled: None, kept: None }];
    for pass in passes {
        let source = |id: &ValueId| walks.iter().position(|walk| walk.body.contains(id));
        let mut body = Vec::from_iter(pass.body.iter().copied().filter(|id| source(id).is_none()));
        let operands =
            body.iter().chain(&pass.reductions).flat_map(|&id| program.values[id].instr.operands());
        let stored = pass.stores.iter().map(|&store| program.stores[store].value);
        let earlier = operands
            .chain(stored)
            .filter(|&id| program.values[id].level == Level::Element)
            .filter_map(|id| Some((id, source(&id)?)));
        let mut recalled = None;
        for (id, from) in Vec::from_iter(earlier) {
            let is_alone = walks[from..].iter().all(|walk| walk.kept.is_none_or(|it| it == id))
                && walks[from + 1..].iter().all(|walk| walk.recalled.is_none_or(|it| it == id))
                && recalled.is_none_or(|it| it == id);
            if !is_alone || program.values[id].register.dtype().size() > 4 {
                return None;
            }
            (walks[from].kept, recalled) = (Some(id), Some(id));
        }
        body.splice(0..0, recalled);
        walks.push(HeldWalk { body, recalled, kept: None });
    }
    Some(walks)
}

impl HeldWalk {
    /// Writes this lane's steps, in which `at` numbers the quad. The rest is as for
    /// [`Emitter::points`].
    pub fn write(
        &self,
        emitter: &mut Emitter<'_>,
        grid: &Grid<'_>,
        stores: &[usize],
        consume: impl Fn(&mut Code, &Point),
    ) {
        emitter.recalled = self.recalled;
        for step in 0..STEPS {
            if let Some(id) = self.kept {
                let item = type_name(grid.kernel.program.values[id].register);
                put!(emitter.code, "var held{id}_{step}: vec4<{item}>;");
            }
            let at = format!("lane + {step}u * params.lanes");
            put!(emitter.code, "if {at} < end {{\nlet at = {at};");
            emitter.coordinates("at * 4u", grid.kernel.kept.len()..grid.rank());
            if let Some(id) = self.recalled {
                put!(emitter.code, "let quad{id} = held{id}_{step};");
            }
            emitter.points(&self.body, stores, |code, point| {
                if let Some(id) = self.kept {
                    put!(code, "held{id}_{step} = vec4(held{id}_{step}.yzw, {});", point.name(id));
                }
                consume(code, point);
            });
            emitter.code.put("}");
        }
        emitter.recalled = None;
    }
}
