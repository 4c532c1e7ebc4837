//! LU with partial pivoting, by halving the columns. faer's own divides by a zero pivot, which
//! would leave a singular matrix without factors or a determinant.

use faer::Conj;
use faer::dyn_stack::{MemStack, StackReq};
use faer::prelude::*;
use faer::traits::ext::ComplexFieldExt;

use crate::element::Element;
use crate::tiles::subtract_shared;
use crate::triangular::{Triangle, solve_shared};
use crate::{Outcome, Stack, Workers, scratch};

/// The columns that plain loops take at once.
const LEAF: usize = 8;

/// One matrix while it is factorised in place.
struct Elimination<'a, T> {
    columns: usize,
    matrix: &'a mut [T],
    order: &'a mut [T],
    sign: &'a mut T,
    /// Room for a leaf's columns, each contiguous.
    panel: &'a mut [T],
    workers: Workers<'a>,
}

pub fn run<T: Element>(stack: Stack<T>) -> Outcome {
    let Stack { rows, columns, workers, .. } = stack;
    let panel_size = rows * LEAF.min(columns);
    let mut memory = scratch(&[StackReq::new::<T>(panel_size)])?;
    let (mut panel, _) = MemStack::new(&mut memory).make_with(panel_size, |_| T::zero());
    for (source, results) in stack.pairs() {
        let (matrix, rest) = results.split_at_mut(source.len());
        let (order, sign) = rest.split_at_mut(rows);
        matrix.copy_from_slice(source);
        order.iter_mut().enumerate().for_each(|(at, row)| *row = T::from_f64(at as f64));
        sign[0] = T::one();
        let (sign, panel) = (&mut sign[0], &mut *panel);
        let mut elimination = Elimination { columns, matrix, order, sign, panel, workers };
        elimination.factor(0, rows.min(columns));
        if columns > rows {
            elimination.update(0, rows, columns);
        }
    }
    Ok(())
}

impl<T: Element> Elimination<'_, T> {
    /// Factorises the columns `first..end`, to which all earlier ones have been applied.
    fn factor(&mut self, first: usize, end: usize) {
        if end - first <= LEAF {
            return self.factor_leaf(first, end);
        }
        let middle = first + ((end - first) / 2).next_multiple_of(LEAF);
        self.factor(first, middle);
        self.update(first, middle, end);
        self.factor(middle, end);
    }

    /// Applies the columns `first..middle` to the columns `middle..end`.
    fn update(&mut self, first: usize, middle: usize, end: usize) {
        let whole = MatMut::from_row_major_slice_mut(self.matrix, self.order.len(), self.columns);
        let (corner, mut beside, below, rest) =
            whole.get_mut(first.., first..end).split_at_mut(middle - first, middle - first);
        let unit = Triangle { is_unit: true, ..Triangle::LOWER };
        solve_shared(self.workers, (corner.rb(), Conj::No), unit, beside.rb_mut());
        subtract_shared(self.workers, rest, below.rb(), (beside.rb(), Conj::No), false);
    }

    fn factor_leaf(&mut self, first: usize, end: usize) {
        let (columns, height) = (self.columns, self.order.len() - first);
        let (matrix, order) = (&mut self.matrix[first * columns..], &mut self.order[first..]);
        let panel = &mut self.panel[..height * (end - first)];
        for (down, row) in matrix.chunks_exact(columns).enumerate() {
            for (across, &value) in row[first..end].iter().enumerate() {
                panel[across * height + down] = value;
            }
        }
        for step in 0..end - first {
            let distance = first_largest(&panel[step * height..][step..height]);
            if distance > 0 {
                let (upper, lower) = matrix[step * columns..].split_at_mut(distance * columns);
                upper[..columns].swap_with_slice(&mut lower[..columns]);
                panel.chunks_exact_mut(height).for_each(|it| it.swap(step, step + distance));
                order.swap(step, step + distance);
                *self.sign = -*self.sign;
            }
            eliminate(&mut panel[step * height..], height, step);
        }
        for (down, row) in matrix.chunks_exact_mut(columns).enumerate() {
            for (across, value) in row[first..end].iter_mut().enumerate() {
                *value = panel[across * height + down];
            }
        }
    }
}

fn first_largest<T: Element>(values: &[T]) -> usize {
    let (mut place, mut largest) = (0, values[0].abs1());
    for (at, value) in values.iter().enumerate() {
        if value.abs1() > largest {
            (place, largest) = (at, value.abs1());
        }
    }
    place
}

/// Clears the first of `columns` below the row `step`, and leaves the multipliers there.
fn eliminate<T: Element>(columns: &mut [T], height: usize, step: usize) {
    let (column, others) = columns.split_at_mut(height);
    let (pivot, multipliers) = (column[step], &mut column[step + 1..]);
    if pivot != T::zero() {
        T::divide(multipliers, pivot);
    }
    for other in others.chunks_exact_mut(height) {
        let top = other[step];
        for (value, &multiplier) in other[step + 1..].iter_mut().zip(&*multipliers) {
            *value -= multiplier * top;
        }
    }
}
