//! Sparse matrices that stay on the device, their products with dense tensors, and conjugate
//! gradients.
//!
//! ```
//! use warpweft::sparse::{self, Coo};
//!
//! let a = Coo::new([4.0f32, 1.0, 1.0], [0, 1, 1], [0, 1, 1], [2, 2]).wait()?.to_csr();
//! assert_eq!(a.matmul([1.0f32, 3.0]).to_vec::<f32>()?, [4.0, 6.0]);
//! let x = sparse::cg(&a, [4.0f32, 6.0]).wait()?;
//! assert!((x - warpweft::Tensor::from([1, 3])).abs().max(..).item::<f32>()? < 1e-5);
//! # Ok::<(), warpweft::Error>(())
//! ```

mod assembly;
mod coo;
mod csr;
mod solve;

pub use coo::Coo;
pub use csr::Csr;
pub use solve::{CgOptions, cg, cg_with};

use crate::{IndexMode, Tensor};

/// Picks along the first axis by positions that are in range, or whose values go unused.
fn pick(source: &Tensor, positions: &Tensor) -> Tensor {
    source.take_with(positions, 0, IndexMode::Clip)
}
