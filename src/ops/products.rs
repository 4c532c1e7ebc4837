//! Products of vectors, and contractions of any axes.

use warpweft_core::Dims;

use super::{axis_length, bad_argument, bad_shape};
use crate::axes::resolve_axis;
use crate::operand::widened;
use crate::scope::{op, try_op};
use crate::{Axes, ErrorKind, Result, Tensor};

/// The axes that [`Tensor::tensordot`] sums over: a count (`2`) of the first tensor's last axes
/// and the second's first, or those of each in pairs (`([0, 2], [1, 0])`).
#[derive(Clone, Debug)]
pub struct Contraction(Form);

#[derive(Clone, Debug)]
enum Form {
    Count(usize),
    Listed(Axes, Axes),
}

impl From<usize> for Contraction {
    fn from(count: usize) -> Self {
        Contraction(Form::Count(count))
    }
}

impl<A: Into<Axes>, B: Into<Axes>> From<(A, B)> for Contraction {
    fn from((left, right): (A, B)) -> Self {
        Contraction(Form::Listed(left.into(), right.into()))
    }
}

impl Contraction {
    fn resolve(&self, left: usize, right: usize) -> Result<(Dims, Dims)> {
        match self.0 {
            Form::Count(count) if count > left.min(right) => {
                Err(bad_argument("axes", count, "at most the number of axes of each tensor"))
            }
            Form::Count(count) => Ok(((left - count..left).collect(), (0..count).collect())),
            Form::Listed(ref own, ref other) => Ok((own.resolve(left)?, other.resolve(right)?)),
        }
    }
}

/// `x` as matrices with a column for each place in the `summed` axes, and the lengths that make
/// their rows. The first `batch` axes stay as they are.
fn as_matrices(x: &Tensor, summed: &[usize], batch: usize) -> Result<(Tensor, Dims)> {
    let shape = x.shape()?;
    let kept = Dims::from_iter((0..shape.len()).filter(|axis| !summed.contains(axis)));
    let merged = |axes: &[usize]| axis_length(axes.iter().map(|&it| shape[it] as u128).product());
    let dims = [&shape[..batch], &[merged(&kept[batch..])?, merged(summed)?]].concat();
    let matrices = x.permute_dims([&kept, summed].concat()).reshape(dims);
    Ok((matrices, kept[batch..].iter().map(|&axis| shape[axis]).collect()))
}

/// Sums the products over the axes `own` of `left` and `theirs` of `right`. The result has the
/// first `batch` axes, which broadcast, then the other axes of each.
pub(super) fn contract(
    left: &Tensor,
    own: &[usize],
    right: &Tensor,
    theirs: &[usize],
    batch: usize,
) -> Result<Tensor> {
    let ((left, rows), (right, cols)) =
        (as_matrices(left, own, batch)?, as_matrices(right, theirs, batch)?);
    let product = left.matmul(right.matrix_transpose());
    Ok(product.reshape([&product.shape()?[..batch], &rows, &cols].concat()))
}

impl Tensor {
    /// The product of every element of this tensor with every element of `other`, as a matrix.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1, 2]).outer([10, 30]).to_vec::<i32>()?, [10, 30, 20, 60]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn outer(&self, other: impl Into<Tensor>) -> Tensor {
        let other = other.into();
        op("outer", || self.flatten().expand_dims(1) * other.flatten())
    }

    /// The dot products of the vectors along `axis` of each tensor, with this one's conjugated.
    /// The other axes broadcast.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([[1, 2], [3, 4]]).vecdot([10, 1], -1).to_vec::<i32>()?, [12, 34]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "dot", alias = "vdot", alias = "inner")]
    pub fn vecdot(&self, other: impl Into<Tensor>, axis: isize) -> Tensor {
        let other = other.into();
        try_op("vecdot", || {
            let (lhs, rhs) = (self.shape()?, other.shape()?);
            if lhs[resolve_axis(axis, lhs.len())?] != rhs[resolve_axis(axis, rhs.len())?] {
                return Err(ErrorKind::InnerSize { lhs, rhs }.into());
            }
            let dtype = self.dtype()?.promote(other.dtype()?);
            let vectors = |x: &Tensor| x.astype(dtype).astype(widened(dtype)).moveaxis(axis, -1);
            let (own, other) = (vectors(self).conj(), vectors(&other));
            own.shape()?
                .broadcast(&other.shape()?)
                .map_err(|_| ErrorKind::Broadcast { lhs, rhs })?;
            (own * other).sum(-1).node()?.cast(dtype)
        })
    }

    /// Multiplies and sums over pairs of axes, as one matrix product. The result has this
    /// tensor's other axes, and then those of `other`.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([[1, 2], [3, 4]]);
    /// assert_eq!(x.tensordot(&x, 2).item::<i32>()?, 30);
    /// assert_eq!(x.tensordot(&x, (0, 0)).to_vec::<i32>()?, [10, 14, 14, 20]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn tensordot(&self, other: impl Into<Tensor>, axes: impl Into<Contraction>) -> Tensor {
        let (other, axes) = (other.into(), axes.into());
        try_op("tensordot", || {
            let (lhs, rhs) = (self.shape()?, other.shape()?);
            let (own, theirs) = axes.resolve(lhs.len(), rhs.len())?;
            let lengths = Dims::from_iter(own.iter().map(|&axis| lhs[axis]));
            if !theirs.iter().map(|&axis| &rhs[axis]).eq(&lengths) {
                let needed = format!("the lengths {lengths:?} on axes {theirs:?}, to match {lhs}");
                return Err(bad_shape(&rhs, needed));
            }
            contract(self, &own, &other, &theirs, 0)?.into_node()
        })
    }

    /// The Kronecker product: a block for each element of this tensor, which is `other` times
    /// that element. The tensor with fewer axes gains leading ones, and neither may have over 16.
    ///
    /// ```
    /// # use warpweft::*;
    /// let blocks = Tensor::from([[1, 10]]).kron([[1, 2], [3, 4]]);
    /// assert_eq!(blocks.to_vec::<i32>()?, [1, 2, 10, 20, 3, 4, 30, 40]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "kronecker")]
    pub fn kron(&self, other: impl Into<Tensor>) -> Tensor {
        let other = other.into();
        try_op("kron", || {
            let rank = self.ndim()?.max(other.ndim()?);
            let interleaved = |x: &Tensor, side: usize| -> Result<Tensor> {
                let mut pairs = vec![[1; 2]; rank];
                for (pair, &length) in pairs.iter_mut().rev().zip(x.shape()?.iter().rev()) {
                    pair[side] = length;
                }
                Ok(x.reshape(pairs.concat()))
            };
            let blocks = interleaved(self, 0)? * interleaved(&other, 1)?;
            let merged = |pair: &[usize]| axis_length(pair[0] as u128 * pair[1] as u128);
            let dims = blocks.shape()?.chunks(2).map(merged).collect::<Result<Dims>>()?;
            blocks.reshape(dims).into_node()
        })
    }
}
