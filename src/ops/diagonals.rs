//! Diagonals of matrices, as views.

use warpweft_core::kernel::Access;
use warpweft_core::{Dims, Strides, row_major};

use super::{axis_length, bad_shape};
use crate::scope::{op, try_op};
use crate::{Axes, DType, EyeOptions, Shape, Tensor};

/// Settings for [`Tensor::diagonal_with`] and [`Tensor::trace_with`].
#[derive(Clone, Debug)]
#[must_use]
pub struct DiagonalOptions {
    offset: isize,
    axes: [isize; 2],
}

impl Default for DiagonalOptions {
    fn default() -> Self {
        Self { offset: 0, axes: [0, 1] }
    }
}

impl DiagonalOptions {
    /// The main diagonal of the first two axes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Which diagonal: above the main one if positive.
    pub fn offset(self, offset: isize) -> Self {
        Self { offset, ..self }
    }

    /// The axes of the rows and of the columns.
    pub fn axes(self, axes: [isize; 2]) -> Self {
        Self { axes, ..self }
    }
}

impl Tensor {
    /// The main diagonal of the first two axes, which becomes the last axis, as in NumPy.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([[1, 2], [3, 4]]).diagonal().to_vec::<i32>()?, [1, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn diagonal(&self) -> Tensor {
        self.diagonal_with(DiagonalOptions::new())
    }

    /// [`Tensor::diagonal`] with an offset, or of other axes.
    ///
    /// ```
    /// # use warpweft::*;
    /// let below = DiagonalOptions::new().offset(-1).axes([-2, -1]);
    /// assert_eq!(Tensor::arange(8).reshape([2, 2, 2]).diagonal_with(below).to_vec::<i32>()?, [2, 6]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn diagonal_with(&self, options: DiagonalOptions) -> Tensor {
        try_op("diagonal", || {
            let shape = self.shape()?;
            if shape.len() < 2 {
                return Err(bad_shape(&shape, "at least two axes"));
            }
            let (axes, steps) = (Axes::from(options.axes).resolve(shape.len())?, row_major(&shape));
            let corner = [options.offset.min(0), options.offset.max(0)].map(isize::unsigned_abs);
            let [rows, cols] = [0, 1].map(|side| shape[axes[side]].saturating_sub(corner[side]));
            let others = (0..shape.len()).filter(|axis| !axes.contains(axis));
            let (dims, strides): (Dims, Strides) = others
                .map(|axis| (shape[axis], steps[axis]))
                .chain([(rows.min(cols), steps[axes[0]] + steps[axes[1]])])
                .unzip();
            let skipped =
                |side: usize| corner[side].min(shape[axes[side]]) as i64 * steps[axes[side]];
            self.node()?
                .view(Shape::new(&dims)?, Access { offset: skipped(0) + skipped(1), strides })
        })
    }

    /// The sum of the main diagonal of the first two axes.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([[1, 2], [3, 4]]).trace().item::<i32>()?, 5);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn trace(&self) -> Tensor {
        self.trace_with(DiagonalOptions::new())
    }

    /// [`Tensor::trace`] with an offset, or of other axes.
    ///
    /// ```
    /// # use warpweft::*;
    /// let above = DiagonalOptions::new().offset(1);
    /// assert_eq!(Tensor::from([[1, 2, 3], [4, 5, 6]]).trace_with(above).item::<i32>()?, 8);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn trace_with(&self, options: DiagonalOptions) -> Tensor {
        op("trace", || self.diagonal_with(options).sum(-1))
    }

    /// For a vector, the square matrix that has it as diagonal `k`. For a matrix, that diagonal.
    ///
    /// ```
    /// # use warpweft::*;
    /// let matrix = Tensor::from([1, 2]).diag(0);
    /// assert_eq!(matrix.to_vec::<i32>()?, [1, 0, 0, 2]);
    /// assert_eq!(matrix.diag(0).to_vec::<i32>()?, [1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn diag(&self, k: isize) -> Tensor {
        try_op("diag", || {
            let shape = self.shape()?;
            match shape[..] {
                [length] => {
                    let side = axis_length(length as u128 + k.unsigned_abs() as u128)?;
                    let by_column = self.pad((k.max(0).unsigned_abs(), k.min(0).unsigned_abs()));
                    let mask = Tensor::eye_with(side, EyeOptions::new().k(k).dtype(DType::Bool));
                    mask.where_(&by_column, by_column.zeros_like())
                }
                [_, _] => self.diagonal_with(DiagonalOptions::new().offset(k)),
                _ => return Err(bad_shape(&shape, "one or two axes")),
            }
            .into_node()
        })
    }
}
