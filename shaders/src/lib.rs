//! Turns a [`Step`] into a [`Job`]: WGSL text, and how to dispatch it.
//!
//! No device is involved. The text depends only on the step's structure, so it
//! can key a cache of pipelines. Sizes, strides and scalars are parameters.
//!
//! The CUDA generator shares [`Code`], [`Grid`] and [`Lanes`], which know no language.
//!
//! This crate is internal: use `warpweft`, which re-exports what is stable.

#[macro_use]
mod text;

mod arithmetic;
mod bytes;
mod code;
mod convolution;
mod elementwise;
mod emitter;
mod fold;
mod grid;
mod holding;
pub mod interface;
mod job;
mod lanes;
mod library;
mod matmul;
mod parameters;
mod reduction;
mod routines;
mod storage;
mod support;
mod transposition;

use warpweft_core::backend::Budget;
use warpweft_core::kernel::{Fused, Matmul, Step};

pub use arithmetic::op_name;
pub use code::Code;
pub use grid::Grid;
pub use job::{Dispatch, Job, Shader, Slot};
pub use lanes::Lanes;
pub use parameters::Word;

/// The render shader that paints packed pixels. Its header gives its contract.
pub const PAINT: &str = include_wgsl!("../wgsl/paint.wgsl");

/// Invocations in a workgroup, which is the most that WebGPU guarantees.
pub const WORKGROUP: u64 = 256;

/// Those in the forms for a software adapter, where a workgroup is one thread's task.
const SOFTWARE_WORKGROUP: u64 = 64;

/// What the device offers beyond WebGPU's fixed features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// Whether shaders may use `f64`, and `u64` to reach its bits.
    pub float64: bool,
    /// Whether shaders may use `dot4I8Packed` and `dot4U8Packed`.
    pub packed_dots: bool,
    /// The fewest invocations in a subgroup, if shaders may use them as naga does, with no `enable`.
    pub subgroup_size: Option<u32>,
    /// The most bytes of workgroup memory.
    pub workgroup_bytes: u64,
    /// The most bytes in one storage binding. At most 2³¹.
    pub binding_bytes: u64,
    /// The most storage bindings in one shader.
    pub storage_bindings: usize,
    /// Whether to write for an adapter that runs shaders on the CPU. There a barrier is dear,
    /// workgroup memory is no faster than any other, and loads do not coalesce.
    pub software: bool,
}

impl Target {
    /// WebGPU's default limits, with no optional features.
    pub const BASELINE: Target = Target {
        float64: false,
        packed_dots: false,
        subgroup_size: None,
        workgroup_bytes: 16 << 10,
        binding_bytes: 128 << 20,
        storage_bindings: 8,
        software: false,
    };

    /// The size of kernel that fits this target.
    pub fn budget(&self) -> Budget {
        Budget {
            // One is kept for the scratch buffer.
            bindings: self.storage_bindings - 1,
            // Each word is a member of one struct, which may have 1,023.
            parameter_bytes: 3072,
            instructions: 192,
            // Small slabs would leave a GPU idle, so only what hardly fits is cut.
            slab_bytes: self.binding_bytes.min(1 << 30) / 2,
            strand_bytes: None,
        }
    }
}

/// Generates the work for a step, or gives the reason why `target` cannot run it.
pub fn generate(step: &Step, target: &Target) -> Result<Job, String> {
    support::check_buffers(step, target)?;
    let job = match step {
        Step::Fused(fused) => generate_fused(fused, target),
        Step::Routine(call) => routines::generate(call, target),
    }?;
    support::check_job(&job, target)?;
    Ok(job)
}

fn generate_fused(fused: &Fused, target: &Target) -> Result<Job, String> {
    support::check_fused(fused, target)?;
    match &fused.matmul {
        Some(product @ Matmul { convolution: Some(geometry), .. }) => {
            convolution::generate(&fused.kernel, product, geometry, target)
        }
        Some(product) if bytes::suits(&fused.kernel, product, target) => {
            bytes::generate(&fused.kernel, product)
        }
        Some(product) => matmul::generate(&fused.kernel, product, target),
        None if fused.kernel.reduced.is_empty() => elementwise::generate(&fused.kernel, target),
        None => reduction::generate(&Grid::of(&fused.kernel), target),
    }
}
