//! Matrix products.

use warpweft_core::Band;
use warpweft_core::graph::Node;

use super::bad_shape;
use super::complex::arithmetic::bilinear;
use super::elementwise::numeric;
use crate::scope::try_op;
use crate::{DType, ErrorKind, Result, Shape, Tensor, keep};

/// Below this many rows or columns, mirroring a product costs more than computing it all.
const MIRRORED_FROM: usize = 256;

/// A shape as its batch axes and its matrix. A vector is a row on the left and a column on the right.
fn as_matrices(shape: &Shape, is_left: bool) -> Result<(&[usize], [usize; 2])> {
    match **shape {
        [] => Err(bad_shape(shape, "at least one axis")),
        [length] => Ok((&[], if is_left { [1, length] } else { [length, 1] })),
        [ref batch @ .., rows, cols] => Ok((batch, [rows, cols])),
    }
}

/// Multiplies two stacks. If one is the other's transpose, half the product mirrors the rest.
fn stacked_product(left: &Node, right: &Node, shape: Shape) -> Result<Node> {
    let is_large = left.shape().iter().rev().take(2).all(|&length| length >= MIRRORED_FROM);
    // A narrow band has saved the work already.
    let is_worth_it = is_large && left.band().product(right.band()).is_full();
    let Some(is_conjugated) = is_worth_it.then(|| left.is_mirrored_by(right)).flatten() else {
        return left.matmul(right, shape);
    };
    let lower = Tensor::new(left.matmul_within(right, shape.clone(), Band::LOWER));
    let upper = if is_conjugated { lower.conj() } else { lower.clone() }.matrix_transpose();
    Tensor::row_index(&shape).less(Tensor::col_index(&shape)).where_(upper, lower).into_node()
}

/// A part of a complex matrix, with that matrix's `band`. A part that is the constant 0 has none.
fn banded(part: &Tensor, band: Band) -> Tensor {
    if band.is_full() || part.node().is_ok_and(|part| !part.band().is_full()) {
        return part.clone();
    }
    let offset = |diagonal: i64| diagonal.clamp(isize::MIN as i64, isize::MAX as i64) as isize;
    part.triu(offset(band.lowest)).tril(offset(band.highest))
}

fn multiply(left: &Node, right: &Node) -> Result<Node> {
    let (lhs, rhs) = (left.shape().clone(), right.shape().clone());
    let ((lhs_batch, [m, k]), (rhs_batch, [inner, n])) =
        (as_matrices(&lhs, true)?, as_matrices(&rhs, false)?);
    if k != inner {
        return Err(ErrorKind::InnerSize { lhs, rhs }.into());
    }
    let mismatch = |_| ErrorKind::BatchSize { lhs: lhs.clone(), rhs: rhs.clone() };
    let batch = Shape::new(lhs_batch)?.broadcast(&Shape::new(rhs_batch)?).map_err(mismatch)?;
    let dtype = left.dtype().promote(right.dtype());
    let operand = |node: &Node, batch: &[usize], matrix: [usize; 2]| {
        node.cast(numeric(dtype)?)?.reshape(Shape::new(&[batch, &matrix].concat())?)
    };
    let shape = Shape::new(&[&batch[..], &[m, n]].concat())?;
    let (left, right) = (operand(left, lhs_batch, [m, k])?, operand(right, rhs_batch, [k, n])?);
    let is_dense = left.band().is_full() && right.band().is_full();
    let product = if m == 1 && dtype == DType::F32 && is_dense && right.expands_bytes() {
        // A product would store the expansion, to read it once. A sum fuses it.
        let column = Tensor::new(Ok(left)).matrix_transpose();
        (column * Tensor::new(Ok(right))).sum(keep(-2)).into_node()?
    } else {
        stacked_product(&left, &right, shape)?
    };

    let mut dims = batch.to_vec();
    dims.extend((lhs.len() > 1).then_some(m).into_iter().chain((rhs.len() > 1).then_some(n)));
    product.cast(dtype)?.reshape(Shape::new(&dims)?)
}

impl Tensor {
    /// The matrix product, like NumPy's `@`: leading axes broadcast, and either side may be a
    /// vector. Transposed, sliced and conjugated operands are read in place, and elementwise work
    /// on the result is fused into it.
    ///
    /// ```
    /// # use warpweft::*;
    /// let a = Tensor::from([[1.0f32, 2.0], [3.0, 4.0]]);
    /// assert_eq!(a.matmul(a.transpose()).to_vec::<f32>()?, [5.0, 11.0, 11.0, 25.0]);
    /// assert_eq!(a.matmul([1.0f32, 1.0]).to_vec::<f32>()?, [3.0, 7.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn matmul(&self, other: impl Into<Tensor>) -> Tensor {
        let other = other.into();
        try_op("matmul", || match [self.is_complex(), other.is_complex()] {
            [false, false] | [true, true] => multiply(self.node()?, other.node()?),
            // A real side takes only two real products.
            are_complex => {
                let (left, right) = (self.node()?.band(), other.node()?.band());
                let product = |a: &Tensor, b: &Tensor| banded(a, left).matmul(banded(b, right));
                bilinear(self, &other, are_complex, product).into_node()
            }
        })
    }
}
