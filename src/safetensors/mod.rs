//! `.safetensors` files: named tensors, with strings as metadata.
//!
//! ```
//! use warpweft::{DType, Tensor, safetensors};
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("layer.safetensors");
//!
//! let x = Tensor::arange(3);
//! safetensors::save(&path, [("weight", &x.astype(DType::BF16)), ("bias", &x.square())])?;
//! let (name, bias) = &safetensors::load(&path)?[1];
//! assert_eq!(format!("{name} = {bias}"), "bias = [0 1 4]");
//! # Ok::<(), warpweft::Error>(())
//! ```

mod header;
mod reader;
mod writer;

#[cfg(not(target_arch = "wasm32"))]
use std::path::Path;

pub use header::Entry;
pub use reader::Reader;
pub use writer::{SaveOptions, to_bytes, to_bytes_with};
#[cfg(not(target_arch = "wasm32"))]
pub use writer::{save, save_with};

use crate::{Result, Tensor};

const FORMAT: &str = "a .safetensors file";

/// Reads the tensors of a file, in its header's order, with their names.
///
/// A [`Reader`] gives the metadata too, and reads only the tensors that are asked for.
#[cfg(not(target_arch = "wasm32"))]
pub fn load(path: impl AsRef<Path>) -> Result<Vec<(String, Tensor)>> {
    Reader::open(path)?.read_all()
}

/// [`load`] for a file in memory.
pub fn from_bytes(bytes: &[u8]) -> Result<Vec<(String, Tensor)>> {
    Reader::from_bytes(bytes)?.read_all()
}
