//! Triangular solves and Cholesky factors, a diagonal block at a time.
//!
//! No block is inverted, so they are as stable as plain substitution.

use super::blocks::{Entries, Product, copy, multiply, panels, update_after};
use super::launcher::{Launcher, Pass};
use super::stack::Stack;

/// With more right sides than this, a tiled product is worth its own dispatch.
const FEW_SIDES: u64 = 8;

/// Solves `lower x = b`.
pub fn solve(
    on: &mut Launcher,
    blocks @ [lower, b, x]: [Stack; 3],
    is_unit: bool,
) -> Result<(), String> {
    if on.is_small(lower) {
        return substitute(on, blocks, is_unit);
    }
    copy(on, b, x, Entries::All)?;
    let size = lower.rows;
    for panel in panels(size, on.side) {
        if x.columns <= FEW_SIDES {
            let (found, left) =
                (panel.start.saturating_sub(on.side)..panel.start, panel.start..size);
            let chunks = if found.is_empty() { 1 } else { (size - left.start).div_ceil(on.side) };
            let triangle = lower.block(left.clone(), found.start..size);
            let blocks = [triangle, x.rows(found), x.rows(left)];
            let tasks = on.batch * x.columns * chunks;
            on.launch_teams(Pass::Sweep, on.side, tasks, blocks, &[chunks, is_unit.into()])?;
        } else {
            let [found, next] = update_after(&panel, size);
            let unknowns = x.rows(panel.clone());
            substitute(on, [lower.block(panel.clone(), panel), unknowns, unknowns], is_unit)?;
            let blocks = [lower.block(next.clone(), found.clone()), x.rows(found), x.rows(next)];
            multiply(on, Product::Subtract, blocks, 1)?;
        }
    }
    Ok(())
}

/// Solves `lower x = b` for a small triangle, in one dispatch. `b` may be `x`, or empty.
pub fn substitute(
    on: &mut Launcher,
    blocks @ [_, _, x]: [Stack; 3],
    is_unit: bool,
) -> Result<(), String> {
    if x.columns == 0 {
        return Ok(());
    }
    let lanes = x.columns.clamp(x.rows, on.side);
    let teams = x.columns.div_ceil(lanes);
    on.launch_teams(Pass::Substitute, lanes, on.batch * teams, blocks, &[teams, is_unit.into()])
}

/// Factors `a` as `l lᴴ`.
pub fn cholesky(on: &mut Launcher, a: Stack, l: Stack) -> Result<(), String> {
    let size = a.rows;
    if on.is_small(a) {
        return on.launch_teams(Pass::Cholesky, size, on.batch, [a, a, l], &[]);
    }
    copy(on, a, l, Entries::Lower)?;
    for panel in panels(size, on.side) {
        let diagonal = l.block(panel.clone(), panel.clone());
        cholesky(on, diagonal, diagonal)?;
        let [found, next] = update_after(&panel, size);
        let rest = l.rows(panel.end..size);
        let below = rest.columns(panel).transposed();
        substitute(on, [diagonal.conjugated(), below, below], false)?;
        let adjoint = l.block(next.clone(), found.clone()).transposed().conjugated();
        let blocks = [rest.columns(found), adjoint, rest.columns(next)];
        multiply(on, Product::SubtractLower, blocks, 1)?;
    }
    Ok(())
}
