//! QR by blocks of Householder reflections. faer's own drops any column that is within
//! `16 · rows · ε` of the span of the earlier ones, which in `f32` is much of a tall matrix.
//!
//! A block's reflections multiply to `I - V T⁻¹ Vᴴ`, where the upper triangle `T` is that of
//! `Vᴴ V` with its diagonal halved. `V` takes the place of the matrix, ones and zeros included.

use faer::Conj;
use faer::dyn_stack::MemStack;
use faer::linalg::{temp_mat_scratch, temp_mat_zeroed};
use faer::mat::AsMatMut;
use faer::prelude::*;
use faer::traits::ext::{ComplexFieldExt, RealFieldExt};
use faer::traits::math_utils::{eps, min_positive};

use crate::element::Element;
use crate::tiles::{copy_across, is_little, multiply, share, strip_width, strips, subtract};
use crate::triangular::{Triangle, solve};
use crate::{Outcome, Stack, Workers, scratch};

/// The reflections in a block.
const BLOCK: usize = 48;
/// Columns this short are reflected by plain loops, one reflection at a time.
const SHORT: usize = 24;

/// What applies a block to other columns.
struct Reflector<'a, T> {
    workers: Workers<'a>,
    /// Room for `Vᴴ C`.
    products: MatMut<'a, T>,
}

pub fn run<T: Element>(stack: Stack<T>, q_columns: usize) -> Outcome {
    let Stack { rows, columns, workers, .. } = stack;
    let (count, widest) = (rows.min(columns), columns.max(q_columns));
    let block = if rows <= SHORT { 1 } else { BLOCK.min(count) };
    let shapes = [(rows, columns), (block, count), (block, widest)];
    let mut memory = scratch(&shapes.map(|(rows, columns)| temp_mat_scratch::<T>(rows, columns)))?;
    let (mut a, rest) = temp_mat_zeroed::<T, _, _>(rows, columns, MemStack::new(&mut memory));
    let (mut t, rest) = temp_mat_zeroed::<T, _, _>(block, count, rest);
    let (mut products, _) = temp_mat_zeroed::<T, _, _>(block, widest, rest);
    let (mut a, mut t) = (a.as_mat_mut(), t.as_mat_mut());
    let mut reflector = Reflector { workers, products: products.as_mat_mut() };
    let blocks = || (0..count).step_by(block).map(|first| (first, block.min(count - first)));

    for (matrix, results) in stack.pairs() {
        copy_across(MatRef::from_row_major_slice(matrix, rows, columns), a.rb_mut(), |it| it);
        results.fill(T::zero());
        let (q, r) = results.split_at_mut(rows * q_columns);
        let mut r = MatMut::from_row_major_slice_mut(r, count, columns);
        for (first, width) in blocks() {
            let (a, r) =
                (a.rb_mut().get_mut(first.., first..), r.rb_mut().get_mut(first.., first..));
            reflector.reduce(a, r, t.rb_mut().submatrix_mut(0, first, width, width));
        }
        if q_columns == 0 {
            continue;
        }
        let mut q = MatMut::from_row_major_slice_mut(q, rows, q_columns);
        (0..q_columns).for_each(|at| q[(at, at)] = T::one());
        for (first, width) in blocks().rev() {
            let v = a.rb().get(first.., first..first + width);
            let t = t.rb().submatrix(0, first, width, width);
            reflector.apply(v, t, false, q.rb_mut().get_mut(first.., first..));
        }
    }
    Ok(())
}

impl<T: Element> Reflector<'_, T> {
    /// Turns as many columns of `a` as `t` has into a block, applies it to the others, and moves
    /// the finished rows to `r`.
    fn reduce(&mut self, a: MatMut<T>, mut r: MatMut<T>, mut t: MatMut<T>) {
        let width = t.ncols();
        let (mut v, mut others) = a.split_at_col_mut(width);
        if width == 1 {
            (r[(0, 0)], t[(0, 0)]) = householder(v.rb_mut().col_mut(0));
        } else {
            let half = width / 2;
            let (first, between, _, second) = t.rb_mut().split_at_mut(half, half);
            self.reduce(v.rb_mut(), r.rb_mut(), first);
            self.reduce(
                v.rb_mut().get_mut(half.., half..),
                r.rb_mut().get_mut(half.., half..),
                second,
            );
            let (left, right) = v.rb().get(half.., ..).split_at_col(half);
            multiply(between, (left.transpose(), Conj::Yes), (right, Conj::No));
        }
        if others.ncols() > 0 {
            self.apply(v.rb(), t.rb(), true, others.rb_mut());
        }
        for column in 0..others.ncols() {
            for row in 0..width {
                r[(row, width + column)] = std::mem::replace(&mut others[(row, column)], T::zero());
            }
        }
    }

    /// Multiplies `c` on the left by the block, or by its adjoint.
    fn apply(&mut self, v: MatRef<T>, t: MatRef<T>, is_adjoint: bool, c: MatMut<T>) {
        if v.ncols() == 1 && v.nrows() <= SHORT {
            return reflect(v.col(0), t[(0, 0)].real(), c);
        }
        let triangle = Triangle { is_transposed: is_adjoint, ..Triangle::UPPER };
        let conj = if is_adjoint { Conj::Yes } else { Conj::No };
        let apply = |(c, mut products): (MatMut<T>, MatMut<T>)| {
            multiply(products.rb_mut(), (v.transpose(), Conj::Yes), (c.rb(), Conj::No));
            solve((t, conj), triangle, products.rb_mut());
            subtract(c, (v, Conj::No), (products.rb(), Conj::No));
        };
        let products = self.products.rb_mut().submatrix_mut(0, 0, v.ncols(), c.ncols());
        if is_little([v.nrows(), v.ncols(), c.ncols()]) {
            return apply((c, products));
        }
        let width = strip_width(c.ncols());
        share(self.workers, strips(c, width).zip(strips(products, width)), apply);
    }
}

fn reflect<T: Element>(v: ColRef<T>, half_square: T::Real, c: MatMut<T>) {
    let inverse = half_square.recip();
    for mut column in c.col_iter_mut() {
        let terms = (0..v.nrows()).map(|at| v[at].conj() * column[at]);
        let along = terms.fold(T::zero(), |sum, term| sum + term).mul_real(inverse);
        (0..v.nrows()).for_each(|at| column[at] -= v[at] * along);
    }
}

/// Replaces `x` by the `v`, starting with 1, whose reflection clears all of `x` but its first
/// element. Returns what that element becomes, and `vᴴ v / 2`.
fn householder<T: Element>(mut x: ColMut<T>) -> (T, T) {
    let head = std::mem::replace(&mut x[0], T::one());
    let mut tail = x.get_mut(1..);
    let (head_size, tail_size) = (head.abs(), tail.norm_l2());
    // The matrix is scaled to about 1. A length this small would lose digits to underflow.
    let negligible = min_positive::<T::Real>() / eps::<T::Real>();
    if tail_size < negligible {
        tail.fill(T::zero());
        return (-head, T::from_f64(0.5));
    }
    let direction =
        if head_size < negligible { T::one() } else { head.mul_real(head_size.recip()) };
    let length = head_size.hypot(tail_size);
    let inverse = (head_size + length).recip();
    let scale = direction.conj().mul_real(inverse);
    tail.iter_mut().for_each(|value| *value *= scale);
    (-direction.mul_real(length), (length * inverse).to_cplx())
}
