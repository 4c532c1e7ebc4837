//! Cholesky's factor, by halving. It works in place in row-major order, which faer's own
//! factorisation does not vectorise.

use faer::Conj;
use faer::prelude::*;
use faer::traits::ext::{ComplexFieldExt, RealFieldExt};

use crate::element::Element;
use crate::tiles::{each_row, subtract_shared};
use crate::triangular::{Triangle, solve_shared};
use crate::{Outcome, Stack, Workers};

/// The largest order that plain loops take.
const LEAF: usize = 16;

pub fn run<T: Element>(stack: Stack<T>) -> Outcome {
    let Stack { rows: order, workers, .. } = stack;
    for (matrix, result) in stack.pairs() {
        each_row(workers, result, order, |at, row| {
            row[..=at].copy_from_slice(&matrix[at * order..][..=at]);
        });
        factor(workers, MatMut::from_row_major_slice_mut(result, order, order));
        each_row(workers, result, order, |at, row| row[at + 1..].fill(T::zero()));
    }
    Ok(())
}

fn factor<T: Element>(workers: Workers, a: MatMut<T>) {
    if a.nrows() <= LEAF {
        return factor_leaf(a);
    }
    let half = (a.nrows() / 2).next_multiple_of(LEAF);
    let (mut corner, _, mut below, mut rest) = a.split_at_mut(half, half);
    factor(workers, corner.rb_mut());
    // X Lᴴ = B is conj(L) Xᵀ = Bᵀ.
    solve_shared(
        workers,
        (corner.rb(), Conj::Yes),
        Triangle::LOWER,
        below.rb_mut().transpose_mut(),
    );
    subtract_shared(workers, rest.rb_mut(), below.rb(), (below.rb().transpose(), Conj::Yes), true);
    factor(workers, rest);
}

fn factor_leaf<T: Element>(mut a: MatMut<T>) {
    for column in 0..a.ncols() {
        let remainder = |a: MatRef<T>, row| {
            let terms = (0..column).map(|at| a[(row, at)] * a[(column, at)].conj());
            terms.fold(a[(row, column)], |rest, term| rest - term)
        };
        let pivot = remainder(a.rb(), column).real();
        let root = if pivot > T::Real::zero() { pivot.sqrt() } else { T::Real::nan() };
        a[(column, column)] = root.to_cplx();
        let inverse = root.recip();
        for row in column + 1..a.nrows() {
            a[(row, column)] = remainder(a.rb(), row).mul_real(inverse);
        }
    }
}
