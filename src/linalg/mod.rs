//! Factorisations, solves and norms, like `numpy.linalg` and `scipy.linalg`.
//!
//! The last two axes hold the matrices, real or complex, and any before them are a batch.
//! Integers become floats, and halves are computed in `f32`. A matrix that has no answer is an
//! error at the read, which gives its place in the batch. `docs/linalg.md` has the conventions.
//!
//! ```
//! use warpweft::{Tensor, linalg};
//!
//! let a = Tensor::from([[[2.0f32, 0.0], [0.0, 4.0]], [[1.0, 2.0], [2.0, 4.0]]]);
//! assert_eq!(linalg::det(&a).to_vec::<f32>()?, [8.0, 0.0]);
//! let error = linalg::inv(&a).to_vec::<f32>().unwrap_err();
//! assert_eq!(error.to_string(), "inv: matrix 1 of the batch is singular");
//! # Ok::<(), warpweft::Error>(())
//! ```

mod check;
mod elimination;
mod lu;
pub(crate) mod matrices;
mod norms;
mod products;
mod pullback;
mod qr;
mod rank;
mod scaling;
mod solve;
mod spectral;
mod systems;
pub(crate) mod triangular;

pub use crate::Transpose;
pub use lu::{Lu, LuFactors, lu, lu_factor, lu_solve};
pub use norms::{
    NormOptions, NormOrder, cond, cond_with, matrix_norm, matrix_norm_with, norm, norm_with,
    vector_norm, vector_norm_with,
};
pub use products::{
    cross, diagonal, matmul, matrix_power, matrix_transpose, outer, tensordot, trace, vecdot,
};
pub use qr::{Qr, QrMode, QrOptions, qr, qr_with};
pub use rank::{
    Lstsq, RankOptions, lstsq, lstsq_with, matrix_rank, matrix_rank_with, pinv, pinv_with,
};
pub use solve::{Slogdet, det, inv, slogdet, solve};
pub use spectral::{Eigh, Svd, SvdOptions, eigh, eigvalsh, svd, svd_with, svdvals};
pub use triangular::{
    CholeskyOptions, TriangularOptions, cho_solve, cho_solve_with, cholesky, cholesky_with,
    solve_triangular, solve_triangular_with,
};
