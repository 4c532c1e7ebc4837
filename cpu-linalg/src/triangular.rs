//! Triangular solves. faer's serves a few right-hand sides. For many it spends most of its time
//! on products of 4 and 8 rows, so here the halving stops earlier, at a loop across them.

use faer::Conj;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place_with_conj, solve_unit_lower_triangular_in_place_with_conj,
};
use faer::prelude::*;
use faer::traits::SimdArch;
use faer::traits::ext::ComplexFieldExt;

use crate::element::Element;
use crate::tiles::{Factor, is_little, share, strip_width, strips, subtract};
use crate::{Outcome, Stack, Workers};

/// The largest order that the loop takes.
const LEAF: usize = 16;
/// The right-hand sides that it holds in registers.
const LANES: usize = 32;
/// Fewer right-hand sides than this would leave most lanes idle.
const MANY: usize = 12;
/// faer's solves are unrolled for each type and small order, which a browser must download.
const USES_FAER: bool = !cfg!(target_arch = "wasm32");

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

pub fn run<T: Element>(stack: Stack<T>, right_sides: &[T], triangle: Triangle) -> Outcome {
    let Stack { rows, workers, .. } = stack;
    stack.results.copy_from_slice(right_sides);
    for (a, b) in stack.pairs() {
        let (a, columns) = (MatRef::from_row_major_slice(a, rows, rows), b.len() / rows);
        let b = MatMut::from_row_major_slice_mut(b, rows, columns);
        solve_shared(workers, (a, Conj::No), triangle, b);
    }
    Ok(())
}

/// [`solve`], a strip of `b` to a task.
pub fn solve_shared<T: Element>(workers: Workers, a: Factor<T>, triangle: Triangle, b: MatMut<T>) {
    if is_little([b.nrows(), b.nrows(), b.ncols()]) {
        return solve(a, triangle, b);
    }
    let width = strip_width(b.ncols());
    share(workers, strips(b, width), |strip| solve(a, triangle, strip));
}

/// Replaces `b` by the solution of `a x = b`, on this thread.
pub fn solve<T: Element>((a, conj): Factor<T>, triangle: Triangle, b: MatMut<T>) {
    let a = if triangle.is_transposed { a.transpose() } else { a };
    let (a, b) = match triangle.is_lower != triangle.is_transposed {
        true => (a, b),
        false => (a.reverse_rows_and_cols(), b.reverse_rows_mut()),
    };
    match triangle.is_unit {
        _ if b.ncols() >= MANY && b.nrows() > 4 => halve((a, conj), triangle.is_unit, b),
        _ if !USES_FAER => halve((a, conj), triangle.is_unit, b),
        true => solve_unit_lower_triangular_in_place_with_conj(a, conj, b, Par::Seq),
        false => solve_lower_triangular_in_place_with_conj(a, conj, b, Par::Seq),
    }
}

fn halve<T: Element>((l, conj): Factor<T>, is_unit: bool, b: MatMut<T>) {
    if !USES_FAER && l.nrows() <= LEAF && b.ncols() < MANY {
        return substitute_each((l, conj), is_unit, b);
    }
    if l.nrows() <= LEAF {
        return T::Arch::default().dispatch(
            #[inline(always)]
            || substitute((l, conj), is_unit, b),
        );
    }
    let half = (l.nrows() / 2).next_multiple_of(LEAF);
    let ((corner, _, below, rest), (mut top, mut bottom)) =
        (l.split_at(half, half), b.split_at_row_mut(half));
    halve((corner, conj), is_unit, top.rb_mut());
    subtract(bottom.rb_mut(), (below, conj), (top.rb(), Conj::No));
    halve((rest, conj), is_unit, bottom);
}

/// One right-hand side at a time.
fn substitute_each<T: Element>((l, conj): Factor<T>, is_unit: bool, b: MatMut<T>) {
    let entry = |row, at| if conj == Conj::Yes { l[(row, at)].conj() } else { l[(row, at)] };
    for mut column in b.col_iter_mut() {
        for row in 0..l.nrows() {
            let rest = (0..row).fold(column[row], |rest, at| rest - entry(row, at) * column[at]);
            column[row] = if is_unit { rest } else { rest * entry(row, row).recip() };
        }
    }
}

#[inline(always)]
fn substitute<T: Element>((l, conj): Factor<T>, is_unit: bool, b: MatMut<T>) {
    let entry = |row, at| if conj == Conj::Yes { l[(row, at)].conj() } else { l[(row, at)] };
    let mut solved = [[T::zero(); LANES]; LEAF];
    for mut strip in strips(b, LANES) {
        exchange(strip.rb_mut(), &mut solved, |stored, held| *held = *stored);
        for row in 0..l.nrows() {
            let mut rest = solved[row];
            for (at, known) in solved[..row].iter().enumerate() {
                let factor = entry(row, at);
                #[allow(clippy::needless_range_loop, reason = "`for_each` may stay outside SIMD")]
                for lane in 0..LANES {
                    rest[lane] -= factor * known[lane];
                }
            }
            let inverse = if is_unit { T::one() } else { entry(row, row).recip() };
            solved[row] = if is_unit { rest } else { rest.map(|value| value * inverse) };
        }
        exchange(strip, &mut solved, |stored, held| *stored = *held);
    }
}

/// Pairs each element of `strip` with its place in `lanes`, in the order that it is stored.
#[inline(always)]
fn exchange<T>(strip: MatMut<T>, lanes: &mut [[T; LANES]; LEAF], copy: impl Fn(&mut T, &mut T)) {
    if strip.col_stride() == 1 {
        let rows = strip.row_iter_mut().filter_map(RowMut::try_as_row_major_mut);
        for (row, lanes) in rows.zip(lanes) {
            row.as_slice_mut().iter_mut().zip(lanes).for_each(|(stored, held)| copy(stored, held));
        }
    } else {
        for (mut column, lane) in strip.col_iter_mut().zip(0..LANES) {
            for (row, lanes) in (0..column.nrows()).zip(&mut *lanes) {
                copy(&mut column[row], &mut lanes[lane]);
            }
        }
    }
}
