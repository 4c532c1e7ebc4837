//! Householder QR, with the reflections of each panel gathered into matrix products.
//!
//! A tall panel is reduced as a tree. Its rows are dealt in turn to parts that each fit a
//! workgroup, and each part leaves a triangle in its own first rows. Because they were dealt,
//! those are also the first rows of the panel, and they are reduced in the same way.

use std::iter::successors;
use std::ops::Range;

use super::blocks::{Entries, Product, copy, multiply, panels};
use super::launcher::{Launcher, Pass};
use super::stack::Stack;
use crate::{Slot, WORKGROUP};

/// One level of one panel's tree.
struct Level {
    panel: Range<u64>,
    /// How many rows it reduces, from the diagonal down.
    height: u64,
}

impl Level {
    fn width(&self) -> u64 {
        self.panel.end - self.panel.start
    }

    fn rows(&self) -> Range<u64> {
        self.panel.start..self.panel.start + self.height
    }

    fn parts(&self) -> u64 {
        self.height.div_ceil(WORKGROUP)
    }

    fn next(&self) -> Option<Level> {
        let height = self.parts() * self.width();
        (self.parts() > 1).then(|| Level { panel: self.panel.clone(), height })
    }

    /// Multiplies each part of `c` by `I - a bᴴ`, by way of the buffer `spare`.
    fn reflect(
        &self,
        on: &mut Launcher,
        [a, b]: [Stack; 2],
        c: Stack,
        spare: Slot,
    ) -> Result<(), String> {
        let (c, parts) = (c.rows(self.rows()), self.parts());
        let projection = Stack::new(spare, parts * self.width(), c.columns);
        multiply(on, Product::Project, [b.conjugated(), c, projection], parts)?;
        multiply(on, Product::Subtract, [a, projection, c], parts)
    }
}

/// Factors `a`, which is only read. `q` has no columns, as many as `r` has rows, or is square.
pub fn factor(on: &mut Launcher, a: Stack, q: Stack, r: Stack) -> Result<(), String> {
    let Stack { rows, columns, .. } = a;
    if on.is_small(a) && q.slot == r.slot {
        return on.launch_teams(Pass::SmallQr, rows.max(columns), on.batch, [a, q, r], &[]);
    }
    let tree = |panel: Range<u64>| {
        successors(Some(Level { height: rows - panel.start, panel }), Level::next)
    };
    let levels = Vec::from_iter(panels(r.rows, on.side).flat_map(tree));

    // Only Q needs the reflections kept.
    let (mut starts, mut length) = (Vec::new(), 0);
    for level in &levels {
        let start = if q.columns == 0 { 0 } else { length };
        starts.push(start);
        length = length.max(start + level.height * level.width());
    }
    let slots = [on.scratch(length), on.scratch(length)];
    let reflections = levels.iter().zip(starts).map(|(level, start)| {
        let stack = |slot| Stack::new(slot, level.height, level.width()).placed(start, length);
        (level, slots.map(stack))
    });
    let spare = on.scratch(levels[0].parts() * levels[0].width() * columns.max(q.columns));

    let work = Stack::new(on.scratch(rows * columns), rows, columns);
    copy(on, a, work, Entries::All)?;
    for (level, [v, z]) in reflections.clone() {
        let blocks = [v, z, work.block(level.rows(), level.panel.clone())];
        on.launch_writing(
            Pass::QrPanel,
            on.batch * level.parts(),
            blocks,
            &slots,
            &[level.parts()],
        )?;
        level.reflect(on, [z, v], work.columns(level.panel.end..columns), spare)?;
    }
    copy(on, work, r, Entries::Upper)?;
    if q.columns == 0 {
        return Ok(());
    }
    // Going backwards, the columns before a panel are still zero in its rows.
    copy(on, q, q, Entries::None)?;
    reflections.rev().try_for_each(|(level, [v, z])| {
        level.reflect(on, [v, z], q.columns(level.panel.start..q.columns), spare)
    })
}
