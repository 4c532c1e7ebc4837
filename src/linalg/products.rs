//! Powers and cross products, and the array API's names for what `Tensor` has already.

use super::inv;
use super::matrices::{Dimensions, identity};
use crate::axes::resolve_axis;
use crate::operand::{inexact, widened};
use crate::ops::bad_shape;
use crate::ops::elementwise::numeric;
use crate::scope::{op, try_op};
use crate::{Contraction, DiagonalOptions, Tensor, s};

/// A square matrix times itself `n` times, by repeated squaring. A negative `n` inverts it
/// first. Otherwise integers keep their type.
///
/// ```
/// # use warpweft::*;
/// let fibonacci = linalg::matrix_power(&Tensor::from([[1, 1], [1, 0]]), 10);
/// assert_eq!(fibonacci.to_vec::<i32>()?, [89, 55, 55, 34]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn matrix_power(a: &Tensor, n: i64) -> Tensor {
    try_op("matrix_power", || {
        let order = Dimensions::of_square(a)?.rows;
        let dtype = if n < 0 { inexact(a.dtype()?) } else { numeric(a.dtype()?)? };
        let a = a.astype(widened(dtype));
        let (base, n) = (if n < 0 { inv(&a) } else { a }, n.unsigned_abs());
        let power = match n.checked_ilog2() {
            None => identity(order, order).broadcast_to(base.shape()?),
            Some(top) => (0..top).rev().fold(base.clone(), |power, bit| match n >> bit & 1 {
                0 => power.matmul(&power),
                _ => power.matmul(&power).matmul(&base),
            }),
        };
        power.astype(dtype).into_node()
    })
}

/// The cross products of the vectors along `axis`, which has length 3 in both. The other axes
/// broadcast.
///
/// ```
/// # use warpweft::*;
/// let z = linalg::cross(&Tensor::from([2, 0, 0]), &Tensor::from([0, 3, 0]), -1);
/// assert_eq!(z.to_vec::<i32>()?, [0, 0, 6]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn cross(x: &Tensor, y: &Tensor, axis: isize) -> Tensor {
    try_op("cross", || {
        for shape in [x.shape()?, y.shape()?] {
            if shape[resolve_axis(axis, shape.len())?] != 3 {
                return Err(bad_shape(&shape, format!("a length of 3 on axis {axis}")));
            }
        }
        let [x, y] = [x, y].map(|it| it.moveaxis(axis, -1));
        let term = |i: i64, j: i64| x.slice(s![..., i % 3]) * y.slice(s![..., j % 3]);
        let parts = [0, 1, 2].map(|at| term(at + 1, at + 2) - term(at + 2, at + 1));
        Tensor::stack(parts, axis).into_node()
    })
}

/// The diagonal of each matrix that is `offset` above the main one. [`Tensor::diagonal`] takes
/// the first two axes instead.
///
/// ```
/// # use warpweft::*;
/// let a = Tensor::arange(8).reshape([2, 2, 2]);
/// assert_eq!(linalg::diagonal(&a, 0).to_vec::<i32>()?, [0, 3, 4, 7]);
/// assert_eq!(linalg::trace(&a, 0).to_vec::<i32>()?, [3, 11]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn diagonal(a: &Tensor, offset: isize) -> Tensor {
    a.diagonal_with(DiagonalOptions::new().axes([-2, -1]).offset(offset))
}

/// The sum of each matrix's [`diagonal`].
#[track_caller]
pub fn trace(a: &Tensor, offset: isize) -> Tensor {
    op("trace", || diagonal(a, offset).sum(-1))
}

/// The same as [`Tensor::matmul`].
#[track_caller]
pub fn matmul(a: &Tensor, b: &Tensor) -> Tensor {
    a.matmul(b)
}

/// The same as [`Tensor::matrix_transpose`].
#[track_caller]
pub fn matrix_transpose(a: &Tensor) -> Tensor {
    a.matrix_transpose()
}

/// The same as [`Tensor::outer`].
#[track_caller]
pub fn outer(x: &Tensor, y: &Tensor) -> Tensor {
    x.outer(y)
}

/// The same as [`Tensor::tensordot`].
#[track_caller]
pub fn tensordot(a: &Tensor, b: &Tensor, axes: impl Into<Contraction>) -> Tensor {
    a.tensordot(b, axes)
}

/// The same as [`Tensor::vecdot`].
#[track_caller]
pub fn vecdot(x: &Tensor, y: &Tensor, axis: isize) -> Tensor {
    x.vecdot(y, axis)
}
