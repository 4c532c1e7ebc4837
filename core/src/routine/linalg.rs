//! Factorisations and triangular solves of a stack of matrices.

use std::fmt;

/// One problem for each of `batch` row-major matrices of `rows` by `columns`.
///
/// The inputs and the output are all of one type: `f32`, `f64` or a complex one. The output
/// holds each matrix's results one after another, so it is `[batch, results]`. A matrix that
/// fails spoils only its own results, and shows it in them: the op turns that into an error.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Linalg {
    pub batch: u64,
    pub rows: u64,
    pub columns: u64,
    pub problem: Problem,
}

/// What a [`Linalg`] computes. Below, `k` is the lesser of its rows and columns.
///
/// For `Qr`, `Eigh` and `Svd` the op has scaled each matrix so that its largest part is near 1,
/// unless all are 0. For the last two every entry is finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Problem {
    /// The lower triangle `L` of `A = L Lᴴ`, with zeros above it. Only the lower triangle of `A`
    /// is read. A pivot that is not positive, or is NaN, leaves a NaN on the diagonal.
    Cholesky,
    /// `X` in `A X = B`, where the second input `B` is `[batch, rows, right_sides]`.
    /// A zero on the diagonal is divided by.
    TriangularSolve {
        /// The columns of `B` and of `X`.
        right_sides: u64,
        /// Which triangle of `A`, as it is stored, is read.
        is_lower: bool,
        /// The diagonal counts as ones, and is not read.
        is_unit: bool,
        /// Solves `Aᵀ X = B`, with no conjugate.
        is_transposed: bool,
    },
    /// `A[order] = L U`, by partial pivoting on the first largest `|re| + |im|`. The results
    /// are `[rows, columns]` with `U` on and above the diagonal and the unit `L` below it, then
    /// `order` as `rows` whole numbers, then its sign. A zero pivot stays on the diagonal, and
    /// nothing is divided by it.
    Lu,
    /// `A = Q R` by Householder reflections. The results are `Q` as `[rows, q_columns]`, with
    /// orthonormal columns whatever the rank, then `R` as `[k, columns]`, with zeros below
    /// its diagonal. The signs or phases on that diagonal are arbitrary.
    Qr {
        /// 0, `k` or `rows`.
        q_columns: u64,
    },
    /// The eigenvalues of a Hermitian matrix, both of whose triangles are filled, in ascending
    /// order. They are NaN if the iteration did not converge.
    Eigh {
        /// They are followed by orthonormal eigenvectors, as the columns of `[rows, rows]`.
        has_vectors: bool,
    },
    /// The singular values of a square matrix, in descending order. They are NaN if the
    /// iteration did not converge. The op reduces any other shape by `Qr` first.
    Svd {
        /// They are followed by `U` and `V` of `A = U S Vᴴ`, both unitary whatever the rank.
        has_vectors: bool,
    },
}

impl Linalg {
    /// The elements that one matrix gives.
    pub fn results(&self) -> u64 {
        let Linalg { rows, columns, .. } = *self;
        match self.problem {
            Problem::Cholesky => rows * rows,
            Problem::TriangularSolve { right_sides, .. } => rows * right_sides,
            Problem::Lu => rows * columns + rows + 1,
            Problem::Qr { q_columns } => rows * q_columns + rows.min(columns) * columns,
            Problem::Eigh { has_vectors } => rows + u64::from(has_vectors) * rows * rows,
            Problem::Svd { has_vectors } => rows + u64::from(has_vectors) * 2 * rows * rows,
        }
    }
}

impl fmt::Display for Linalg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.problem {
            Problem::Cholesky => "cholesky",
            Problem::TriangularSolve { .. } => "triangular solve",
            Problem::Lu => "lu",
            Problem::Qr { .. } => "qr",
            Problem::Eigh { .. } => "eigh",
            Problem::Svd { .. } => "svd",
        };
        write!(f, "{name} of {} x [{}, {}]", self.batch, self.rows, self.columns)
    }
}
