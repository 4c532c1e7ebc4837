//! What the blocked algorithms are built from: copies, products, and the order of their steps.

use std::ops::Range;

use super::launcher::{Launcher, Pass};
use super::stack::Stack;
use crate::WORKGROUP;

/// The side of the tile that one workgroup updates.
const TILE: u64 = 64;
/// The rest of a matrix is updated once for this many columns, to save passes over it.
const BAND: u64 = 256;

/// Which entries of a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entries {
    All,
    Lower,
    Upper,
    None,
}

/// Copies some entries. The others become the identity's.
pub fn copy(on: &mut Launcher, from: Stack, to: Stack, entries: Entries) -> Result<(), String> {
    use Entries::*;
    let elements = on.batch * to.rows * to.columns;
    let [below, diagonal, above] =
        [matches!(entries, All | Lower), entries != None, matches!(entries, All | Upper)];
    let sizes = [elements, below.into(), diagonal.into(), above.into()];
    on.launch(Pass::Copy, elements.div_ceil(WORKGROUP), [from, from, to], &sizes)
}

/// What to do with the blocks `[a, b, c]`. It is fastest when `c` is row-major.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    /// `c -= a b`
    Subtract,
    /// The same, on and below the diagonal.
    SubtractLower,
    /// `c = aᵀ b`
    Project,
}

/// Deals the rows of each block to `parts` in turn, and multiplies within each part.
pub fn multiply(
    on: &mut Launcher,
    product: Product,
    blocks @ [_, _, c]: [Stack; 3],
    parts: u64,
) -> Result<(), String> {
    let [rows, columns] = [c.rows.div_ceil(parts), c.columns].map(|side| side.div_ceil(TILE));
    let groups = on.batch * parts * rows * columns;
    if groups == 0 {
        return Ok(());
    }
    let [is_projection, is_lower] =
        [Product::Project, Product::SubtractLower].map(|it| u64::from(product == it));
    on.launch(Pass::Update, groups, blocks, &[parts, rows, columns, is_projection, is_lower])
}

/// `0..length` in pieces of `width`, and then what is left.
pub fn panels(length: u64, width: u64) -> impl Iterator<Item = Range<u64>> {
    (0..length).step_by(width as usize).map(move |start| start..length.min(start + width))
}

/// Once `panel` is finished, which finished columns to take out of which later ones.
pub fn update_after(panel: &Range<u64>, length: u64) -> [Range<u64>; 2] {
    match panel.end.next_multiple_of(BAND) {
        end if end == panel.end => [end - BAND..end, end..length],
        end => [panel.clone(), panel.end..end.min(length)],
    }
}
