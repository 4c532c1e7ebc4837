//! What the tests in `tests/` need beyond the `Backend` trait.

use warpweft_core::backend::Buffer;

use crate::CpuBackend;
pub use crate::interpreter::dense_strides;
use crate::memory::CpuBuffer;
use crate::simd::SimdLevel;

/// For each SIMD level of this machine, a backend with each count of threads.
pub fn at_every_level<const N: usize>(threads: [usize; N]) -> Vec<[CpuBackend; N]> {
    let backends = |level| threads.map(|threads| CpuBackend::with_level(level, threads));
    SimdLevel::available().map(backends).collect()
}

/// Whether a product has kept a packed copy of `buffer`.
pub fn is_packed(buffer: &Buffer) -> bool {
    CpuBuffer::of(buffer).is_ok_and(|buffer| !buffer.packed.is_empty())
}
