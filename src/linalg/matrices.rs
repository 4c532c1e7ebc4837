//! Stacks of matrices: their shapes and types, their parts, and the routine that takes them.

use std::ops::Range;

use warpweft_core::graph::Node;
use warpweft_core::routine::{Linalg, Problem, Routine};

use crate::operand::{inexact, widened};
use crate::ops::{axis_length, bad_shape};
use crate::{DType, DiagonalOptions, Result, Shape, Tensor, s};

/// The shape of a stack.
pub(crate) struct Dimensions {
    pub batch: Shape,
    pub rows: usize,
    pub columns: usize,
}

impl Dimensions {
    pub fn of(a: &Tensor) -> Result<Dimensions> {
        let shape = a.shape()?;
        let Some((batch, &[rows, columns])) = shape.split_last_chunk() else {
            return Err(bad_shape(&shape, "a matrix or a stack of them, with at least two axes"));
        };
        Ok(Dimensions { batch: Shape::new(batch)?, rows, columns })
    }

    pub fn of_square(a: &Tensor) -> Result<Dimensions> {
        let dimensions = Dimensions::of(a)?;
        match dimensions.rows == dimensions.columns {
            true => Ok(dimensions),
            false => Err(bad_shape(&a.shape()?, "square matrices")),
        }
    }

    pub fn least(&self) -> usize {
        self.rows.min(self.columns)
    }

    /// The batch's axes, and then `last`.
    pub fn with(&self, last: &[usize]) -> Vec<usize> {
        [&self.batch, last].concat()
    }
}

/// `a` in the type that it is computed in, and the type of the results.
pub(super) fn as_floats(a: &Tensor) -> Result<(Tensor, DType)> {
    let dtype = inexact(a.dtype()?);
    Ok((a.astype(widened(dtype)), dtype))
}

pub(crate) fn adjoint(a: &Tensor) -> Tensor {
    a.matrix_transpose().conj()
}

pub(crate) fn diagonals(a: &Tensor) -> Tensor {
    a.diagonal_with(DiagonalOptions::new().axes([-2, -1]))
}

pub(crate) fn rows(a: &Tensor, range: Range<usize>) -> Tensor {
    a.slice(s![..., range, ..])
}

pub(crate) fn columns(a: &Tensor, range: Range<usize>) -> Tensor {
    a.slice(s![..., range])
}

/// `on` along the diagonals, and `off` elsewhere, in the shape of `off`.
pub(crate) fn on_diagonals(on: &Tensor, off: &Tensor) -> Result<Tensor> {
    let Dimensions { rows, columns, .. } = Dimensions::of(off)?;
    Ok(identity(rows, columns).where_(on, off))
}

/// A matrix that is true on its diagonal.
pub(crate) fn identity(rows: usize, columns: usize) -> Tensor {
    Tensor::row_index([rows, columns]).equal(Tensor::col_index([rows, columns]))
}

/// The Hermitian matrices that the lower triangles of `a` stand for.
pub(crate) fn hermitian(a: &Tensor) -> Result<Tensor> {
    let shape = [Dimensions::of(a)?.rows; 2];
    let filled = Tensor::row_index(shape).less(Tensor::col_index(shape)).where_(adjoint(a), a);
    if a.is_complex() { on_diagonals(&a.real(), &filled) } else { Ok(filled) }
}

/// The routine's result for `operands`, with the `last` axes for each matrix. If there is
/// nothing to compute it is all zeros.
pub(super) fn routine(problem: Problem, operands: &[&Tensor], last: &[usize]) -> Result<Tensor> {
    let (a, dimensions) = (operands[0], Dimensions::of(operands[0])?);
    let shape = Shape::new(&dimensions.with(last))?;
    if a.size()? == 0 || shape.size() == 0 {
        return Ok(Tensor::zeros_with(shape, a.dtype()?));
    }
    let (rows, columns) = (dimensions.rows as u64, dimensions.columns as u64);
    let linalg = Linalg { batch: dimensions.batch.size(), rows, columns, problem };
    let operands = operands.iter().map(|it| it.node()).collect::<Result<Vec<_>>>()?;
    Ok(Tensor::new(Node::routine(Routine::Linalg(linalg), &operands, shape, a.dtype()?)))
}

/// The routine's several results, of these `shapes` for each matrix of `a`.
pub(super) fn factorise<const N: usize>(
    problem: Problem,
    a: &Tensor,
    shapes: [&[usize]; N],
) -> Result<[Tensor; N]> {
    let sizes = shapes.iter().map(|shape| shape.iter().map(|&it| it as u128).product::<u128>());
    Ok(unpack(&routine(problem, &[a], &[axis_length(sizes.sum())?])?, shapes))
}

/// Cuts the start of the last axis into pieces of these `shapes`.
pub(crate) fn unpack<const N: usize>(packed: &Tensor, shapes: [&[usize]; N]) -> [Tensor; N] {
    let (whole, mut end) = (packed.shape(), 0);
    shapes.map(|shape| {
        let start = end;
        end += shape.iter().product::<usize>();
        match &whole {
            Ok(whole) => {
                columns(packed, start..end).reshape([&whole[..whole.len() - 1], shape].concat())
            }
            Err(_) => packed.clone(),
        }
    })
}
