//! How a matrix and a right-hand side come to one type and one batch.

use warpweft_core::graph::Node;

use super::matrices::Dimensions;
use crate::operand::{inexact, widened};
use crate::ops::{axis_length, bad_shape};
use crate::{DType, Result, Shape, Tensor};

/// `a x = b`, in the type that it is solved in.
pub(super) struct System {
    pub a: Tensor,
    /// A vector has become a column.
    pub b: Tensor,
    /// That of the solution.
    pub dtype: DType,
    /// What the two batches broadcast to.
    batch: Shape,
    is_vector: bool,
}

impl System {
    /// `b` is a vector if it has one axis, and otherwise a stack of matrices.
    pub fn new(a: &Tensor, b: &Tensor) -> Result<System> {
        let (own, left, right) = (Dimensions::of(a)?, a.shape()?, b.shape()?);
        let (dtype, is_vector) = (inexact(a.dtype()?.promote(b.dtype()?)), right.len() == 1);
        let b = if is_vector { b.expand_dims(1) } else { b.clone() };
        let Some(other) = Dimensions::of(&b).ok().filter(|other| other.rows == own.rows) else {
            let rows = own.rows;
            let needed = format!("a right-hand side of [{rows}] or [.., {rows}, k], for {left}");
            return Err(bad_shape(&right, needed));
        };
        let mismatch =
            |_| bad_shape(&right, format!("a batch that broadcasts with that of {left}"));
        let batch = own.batch.broadcast(&other.batch).map_err(mismatch)?;
        let [a, b] = [a, &b].map(|it| it.astype(widened(dtype)));
        Ok(System { a, b, dtype, batch, is_vector })
    }

    pub fn square(a: &Tensor, b: &Tensor) -> Result<System> {
        Dimensions::of_square(a)?;
        System::new(a, b)
    }

    /// `x` in the caller's type, and without its last axis if `b` was a vector.
    pub fn finish(&self, x: &Tensor) -> Tensor {
        if self.is_vector { x.squeeze(-1) } else { x.clone() }.astype(self.dtype)
    }

    /// Calls `solve` with `a`, and right-hand sides in just the batch of `a`. Those that share a
    /// matrix are set side by side, so that it is neither copied nor factorised twice.
    pub fn solve(&self, solve: impl FnOnce(&Tensor, &Tensor) -> Result<Tensor>) -> Result<Node> {
        let (own, rank) = (Dimensions::of(&self.a)?, self.batch.len());
        let full = [&self.batch[..], &[own.rows, Dimensions::of(&self.b)?.columns]].concat();
        let length =
            |axis: usize| (axis + own.batch.len()).checked_sub(rank).map(|it| own.batch[it]);
        let (kept, shared): (Vec<_>, Vec<_>) =
            (0..rank).partition(|&axis| length(axis).unwrap_or(1) == full[axis]);
        let order = [&kept[..], &[rank], &shared, &[rank + 1]].concat();
        let arranged = self.b.broadcast_to(&full).permute_dims(&order[..]);
        let shape = arranged.shape()?;
        let width = axis_length(shape[kept.len() + 1..].iter().map(|&it| it as u128).product())?;
        let x = solve(&self.a, &arranged.reshape(own.with(&[own.rows, width])))?;
        self.finish(&x.reshape(shape).moveaxis(Vec::from_iter(0..rank + 2), order)).into_node()
    }
}
