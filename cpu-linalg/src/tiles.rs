//! faer's product and triangular solve, cut into tasks of a fixed size.

use std::sync::Mutex;

use faer::linalg::matmul::matmul_with_conj;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place_with_conj, solve_unit_lower_triangular_in_place_with_conj,
};
use faer::prelude::*;
use faer::traits::ext::ComplexFieldExt;
use faer::{Accum, Conj};

use crate::element::Element;
use crate::{Outcome, Stack, Workers};

/// The side of a task's tile of a product.
const TILE: usize = 128;
/// The columns in a task's strip of a matrix.
pub const STRIP: usize = 64;
/// Fewer multiplications than this are not worth sharing.
const LITTLE_WORK: usize = 1 << 19;

/// Which system a square matrix stands for.
#[derive(Clone, Copy)]
pub struct Triangle {
    /// Which triangle is read, as it is stored.
    pub is_lower: bool,
    /// The diagonal counts as ones.
    pub is_unit: bool,
    /// The system is that of the transpose.
    pub is_transposed: bool,
}

impl Triangle {
    pub(crate) const LOWER: Triangle =
        Triangle { is_lower: true, is_unit: false, is_transposed: false };
    pub(crate) const UPPER: Triangle = Triangle { is_lower: false, ..Triangle::LOWER };
}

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
    let tiles = strips(c.transpose_mut(), TILE).enumerate().flat_map(|(down, band)| {
        let tiles = strips(band.transpose_mut(), TILE).enumerate();
        let tiles = tiles.take(if is_lower { down + 1 } else { usize::MAX });
        tiles.map(move |(across, tile)| (down * TILE, across * TILE, tile))
    });
    share(workers, tiles, |(row, column, tile)| {
        let (rows, columns) = (a.subrows(row, tile.nrows()), b.0.subcols(column, tile.ncols()));
        subtract(tile, (rows, Conj::No), (columns, b.1));
    });
}

/// Replaces `b` by the solution of `a x = b`, on this thread.
pub fn solve<T: Element>((a, conj): Factor<T>, triangle: Triangle, b: MatMut<T>) {
    let a = if triangle.is_transposed { a.transpose() } else { a };
    let (a, b) = match triangle.is_lower != triangle.is_transposed {
        true => (a, b),
        false => (a.reverse_rows_and_cols(), b.reverse_rows_mut()),
    };
    match triangle.is_unit {
        true => solve_unit_lower_triangular_in_place_with_conj(a, conj, b, Par::Seq),
        false => solve_lower_triangular_in_place_with_conj(a, conj, b, Par::Seq),
    }
}

/// [`solve`], a strip of `b` to a task.
pub fn solve_shared<T: Element>(workers: Workers, a: Factor<T>, triangle: Triangle, b: MatMut<T>) {
    match is_little([b.nrows(), b.nrows(), b.ncols()]) {
        true => solve(a, triangle, b),
        false => share(workers, strips(b, STRIP), |strip| solve(a, triangle, strip)),
    }
}

pub fn solve_each<T: Element>(stack: Stack<T>, right_sides: &[T], triangle: Triangle) -> Outcome {
    let Stack { rows, workers, .. } = stack;
    stack.results.copy_from_slice(right_sides);
    for (a, b) in stack.pairs() {
        let (a, columns) = (MatRef::from_row_major_slice(a, rows, rows), b.len() / rows);
        let b = MatMut::from_row_major_slice_mut(b, rows, columns);
        solve_shared(workers, (a, Conj::No), triangle, b);
    }
    Ok(())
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
