//! Fused kernels as CUDA C, which calls the functions in `cuda/`.

mod bundle;
mod elementwise;
mod emitter;
mod reduction;

use warpweft_core::kernel::Kernel;

use crate::job::{Job, Slot};
use emitter::Emitter;

/// What comes before every kernel.
pub const PRELUDE: &str = concat!(
    include_str!("../../cuda/types.cuh"),
    include_str!("../../cuda/operations.cuh"),
    include_str!("../../cuda/folds.cuh"),
);

/// The name of every kernel.
pub const ENTRY: &str = "fused";

/// Adds the launches of a kernel that reads and writes these buffers.
pub fn add(
    job: &mut Job,
    kernel: &Kernel,
    inputs: &[Slot],
    outputs: &[Slot],
) -> Result<(), String> {
    let emitter = Emitter::new(kernel, inputs, outputs);
    match kernel.reduced.is_empty() {
        true => elementwise::add(job, emitter),
        false => reduction::add(job, emitter),
    }
}
