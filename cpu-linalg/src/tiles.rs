//! faer's product, cut into tasks of a fixed size.

use std::sync::Mutex;

use faer::linalg::matmul::matmul_with_conj;
use faer::prelude::*;
use faer::traits::ext::ComplexFieldExt;
use faer::{Accum, Conj};

use crate::Workers;
use crate::element::Element;

/// The rows and columns of a task's tile of a product. faer packs the operand of its columns
/// for each tile, and takes them 24 at a time, so a tall tile wastes the least.
const TILE: [usize; 2] = [384, 48];
/// The most columns in a task's strip of a matrix.
const STRIP: usize = 96;
/// Fewer multiplications than this are not worth sharing.
const LITTLE_WORK: usize = 1 << 19;

/// A matrix, or its conjugate.
pub type Factor<'a, T> = (MatRef<'a, T>, Conj);

pub fn is_little([a, b, c]: [usize; 3]) -> bool {
    a.saturating_mul(b).saturating_mul(c) < LITTLE_WORK
}

/// Runs `task` on each of `parts`.
pub fn share<Part: Send>(
    workers: Workers,
    parts: impl Iterator<Item = Part>,
    task: impl Fn(Part) + Sync,
) {
    let parts = Vec::from_iter(parts.map(|part| Mutex::new(Some(part))));
    workers(parts.len(), &|at| {
        if let Some(part) = parts[at].lock().ok().and_then(|mut part| part.take()) {
            task(part);
        }
    });
}

/// The width that cuts `columns` into an even number of nearly equal strips.
pub fn strip_width(columns: usize) -> usize {
    columns.div_ceil(2 * columns.div_ceil(2 * STRIP)).next_multiple_of(8)
}

/// Runs of at most `width` columns.
pub fn strips<T>(matrix: MatMut<'_, T>, width: usize) -> impl Iterator<Item = MatMut<'_, T>> {
    let mut rest = Some(matrix);
    std::iter::from_fn(move || {
        let matrix = rest.take().filter(|matrix| matrix.ncols() > 0)?;
        let width = width.min(matrix.ncols());
        let (strip, after) = matrix.split_at_col_mut(width);
        rest = Some(after);
        Some(strip)
    })
}

/// `c = a b`, on this thread.
pub fn multiply<T: Element>(c: MatMut<T>, a: Factor<T>, b: Factor<T>) {
    matmul_with_conj(c, Accum::Replace, a.0, a.1, b.0, b.1, T::one(), Par::Seq);
}

/// `c -= a b`, on this thread.
pub fn subtract<T: Element>(c: MatMut<T>, a: Factor<T>, b: Factor<T>) {
    matmul_with_conj(c, Accum::Add, a.0, a.1, b.0, b.1, -T::one(), Par::Seq);
}

/// `c -= a b`. With `is_lower`, what is above the diagonal of `c` is left arbitrary.
pub fn subtract_shared<T: Element>(
    workers: Workers,
    c: MatMut<T>,
    a: MatRef<T>,
    b: Factor<T>,
    is_lower: bool,
) {
    if is_little([c.nrows(), c.ncols(), a.ncols()]) {
        return subtract(c, (a, Conj::No), b);
    }
    let [height, width] = TILE;
    let tiles = strips(c, width).zip((0..).step_by(width)).flat_map(|(strip, column)| {
        let first = if is_lower { column } else { 0 };
        let tiles = strips(strip.get_mut(first.., ..).transpose_mut(), height);
        tiles.zip((first..).step_by(height)).map(move |(it, row)| (row, column, it.transpose_mut()))
    });
    share(workers, tiles, |(row, column, tile)| {
        let (rows, columns) = (a.subrows(row, tile.nrows()), b.0.subcols(column, tile.ncols()));
        subtract(tile, (rows, Conj::No), (columns, b.1));
    });
}

/// Runs `task` on each row of `matrix`, with its number.
pub fn each_row<T: Send>(
    workers: Workers,
    matrix: &mut [T],
    columns: usize,
    task: impl Fn(usize, &mut [T]) + Sync,
) {
    const ELEMENTS: usize = 1 << 16;
    let run = |(rows, first): (&mut [T], usize)| {
        rows.chunks_exact_mut(columns).zip(first..).for_each(|(row, at)| task(at, row));
    };
    if matrix.len() <= ELEMENTS {
        return run((matrix, 0));
    }
    let height = ELEMENTS.div_ceil(columns);
    share(workers, matrix.chunks_mut(height * columns).zip((0..).step_by(height)), run);
}

/// Copies a matrix to one that is stored the other way round, a few cache lines at a time.
pub fn copy_across<T: Copy, U>(from: MatRef<T>, mut to: MatMut<U>, convert: impl Fn(T) -> U) {
    const BAND: usize = 8;
    for first in (0..from.nrows()).step_by(BAND) {
        for column in 0..from.ncols() {
            for row in first..from.nrows().min(first + BAND) {
                to[(row, column)] = convert(from[(row, column)]);
            }
        }
    }
}
