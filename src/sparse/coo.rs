//! The sparse matrix by coordinates. It has a CSR matrix's storage, and so its algorithms.

use super::Csr;
use super::assembly::{self, Rows};
use crate::{Deferred, Result, Tensor};

/// A sparse matrix as values with their rows and columns, like `scipy.sparse.coo_array`.
///
/// Its entries are in row-major order, with no place twice, and its indices are `i32`. A clone
/// shares them.
#[derive(Clone, Debug)]
#[doc(alias = "coo_array", alias = "coo_matrix")]
pub struct Coo(Csr);

impl From<Csr> for Coo {
    fn from(matrix: Csr) -> Coo {
        Coo(matrix)
    }
}

impl From<Coo> for Csr {
    fn from(matrix: Coo) -> Csr {
        matrix.0
    }
}

impl From<&Coo> for Csr {
    fn from(matrix: &Coo) -> Csr {
        matrix.to_csr()
    }
}

impl From<&Csr> for Csr {
    fn from(matrix: &Csr) -> Csr {
        matrix.clone()
    }
}

impl Coo {
    /// The matrix with the values `data` in the rows `row` and columns `col`, in any order. The
    /// indices are checked, and duplicates summed.
    ///
    /// ```
    /// # use warpweft::{sparse::Coo, *};
    /// let a = Coo::new([5, 6, 1], [1, 0, 1], [0, 2, 0], [2, 3]).wait()?;
    /// assert_eq!(a.data().to_vec::<i32>()?, [6, 6]);
    /// assert_eq!(a.row().to_vec::<i32>()?, [0, 1]);
    /// assert_eq!(a.col().to_vec::<i32>()?, [2, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn new(
        data: impl Into<Tensor>,
        row: impl Into<Tensor>,
        col: impl Into<Tensor>,
        shape: [usize; 2],
    ) -> Deferred<Coo> {
        assembly::from_parts("Coo::new", data.into(), Rows::Listed(row.into()), col.into(), shape)
    }

    /// As [`Csr::from_dense`].
    #[track_caller]
    pub fn from_dense(dense: impl Into<Tensor>) -> Deferred<Coo> {
        assembly::from_dense("Coo::from_dense", dense.into())
    }

    /// As [`Csr::shape`].
    pub fn shape(&self) -> [usize; 2] {
        self.0.shape()
    }

    /// As [`Csr::nnz`].
    pub fn nnz(&self) -> usize {
        self.0.nnz()
    }

    /// Each entry's value.
    pub fn data(&self) -> &Tensor {
        self.0.data()
    }

    /// Each entry's row.
    pub fn row(&self) -> &Tensor {
        &self.0.row
    }

    /// Each entry's column.
    pub fn col(&self) -> &Tensor {
        self.0.indices()
    }

    /// The same matrix by compressed rows. Nothing is copied.
    pub fn to_csr(&self) -> Csr {
        self.0.clone()
    }

    /// As [`Csr::to_dense`].
    #[track_caller]
    pub fn to_dense(&self) -> Tensor {
        self.0.to_dense()
    }

    /// As [`Csr::transpose`].
    #[track_caller]
    pub fn transpose(&self) -> Result<Coo> {
        self.0.transpose().map(Coo)
    }

    /// As [`Csr::matmul`].
    #[track_caller]
    pub fn matmul(&self, dense: impl Into<Tensor>) -> Tensor {
        self.0.matmul(dense)
    }
}
