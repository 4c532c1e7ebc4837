//! LU factors with partial pivoting.
//!
//! One workgroup factors each panel, since every pivot depends on the whole of a column. It works
//! on a column-major copy, so that its invocations read neighbours.

use super::blocks::{Entries, Product, copy, multiply, panels};
use super::launcher::{Launcher, Pass};
use super::stack::Stack;
use super::triangular::substitute;
use crate::WORKGROUP;
use crate::support::MAX_TURNS;

/// Even the narrowest panel of a taller matrix would keep its workgroup looping for too long.
const MAX_ROWS: u64 = 1 << 20;

/// Factors `a`. `order` is one column, in the same buffer as `factors`, and ends in its sign.
pub fn factor(on: &mut Launcher, a: Stack, factors: Stack, order: Stack) -> Result<(), String> {
    let Stack { rows, columns, .. } = a;
    if on.is_small(a) {
        let blocks = [a, order, factors];
        return on.launch_teams(Pass::SmallLu, rows.max(columns), on.batch, blocks, &[]);
    }
    if rows > MAX_ROWS {
        return Err(format!(
            "{rows} rows are over the limit of {MAX_ROWS} for an LU factorisation"
        ));
    }
    let mut width = on.side.min(rows).min(columns);
    while panel_turns(rows, width) > MAX_TURNS {
        width /= 2;
    }

    // The order is one more column, so it is swapped with the others.
    let pivots_start = rows * (columns + 1) + 1;
    let slot = on.scratch(pivots_start + width);
    let part =
        |start, rows, columns| Stack::new(slot, rows, columns).placed(start, pivots_start + width);
    let work = part(0, columns + 1, rows).transposed();
    let (matrix, signed_order) = (work.columns(0..columns), part(rows * columns, rows + 1, 1));
    copy(on, a.transposed(), matrix.transposed(), Entries::All)?;
    for panel in panels(rows.min(columns), width) {
        let (start, end) = (panel.start, panel.end);
        let pivots = part(pivots_start, end - start, 1);
        let blocks = [signed_order, pivots, work.block(start..rows, panel.clone())];
        on.launch(Pass::LuPanel, on.batch, blocks, &[(start == 0).into()])?;
        let groups = (work.columns - pivots.rows).div_ceil(2 * WORKGROUP / on.side);
        let blocks = [pivots, pivots, work.rows(start..rows)];
        on.launch(Pass::Swap, on.batch * groups, blocks, &[groups, start])?;

        let (lower, rest) = (work.columns(panel.clone()), work.columns(end..columns));
        let upper = rest.rows(panel.clone());
        substitute(on, [lower.rows(panel), upper, upper], true)?;
        let blocks = [upper, lower.rows(end..rows), rest.rows(end..rows)].map(Stack::transposed);
        multiply(on, Product::Subtract, blocks, 1)?;
    }
    copy(on, matrix, factors, Entries::All)?;
    copy(on, signed_order, order, Entries::All)
}

/// A bound on the turns of the loops in `lu/panel.wgsl`.
fn panel_turns(rows: u64, width: u64) -> u64 {
    let passes = rows.div_ceil(4 * WORKGROUP) + 1;
    let step = |column| passes * (column + 2) + column + 40;
    (0..=width).map(step).sum::<u64>() + 4 * passes
}
