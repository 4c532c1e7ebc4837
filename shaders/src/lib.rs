//! Turns a [`Step`] into a [`Shader`]: WGSL text, and how to dispatch it.
//!
//! No device is involved. The text depends only on the step's structure, so it
//! can key a cache of pipelines. Sizes, strides and scalars are parameters.
//!
//! This crate is internal: use `warpweft`, which re-exports what is stable.

mod arithmetic;
mod code;
mod elementwise;
mod emitter;
mod fold;
mod grid;
mod lanes;
mod library;
mod matmul;
mod parameters;
mod reduction;
mod storage;
mod support;

use warpweft_core::backend::Budget;
use warpweft_core::kernel::Step;

use grid::Grid;
pub use parameters::Word;

/// The render shader that paints packed pixels. Its header gives its contract.
pub const PAINT: &str = include_str!("../wgsl/paint.wgsl");

/// Invocations in every workgroup, which is the most that WebGPU guarantees.
const WORKGROUP: u64 = 256;

/// The most workgroups along one dimension of a dispatch.
const MAX_GROUPS_EACH_WAY: u64 = 65_535;

/// What the device offers beyond WebGPU's fixed features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// Whether shaders may use `f64`, and `u64` to reach its bits.
    pub float64: bool,
    /// The most bytes in one storage binding. At most 2³¹.
    pub binding_bytes: u64,
    /// The most storage bindings in one shader.
    pub storage_bindings: usize,
}

/// A compute shader whose entry point is `main`.
///
/// Its bindings, all in group 0, are numbered in this order: the parameter
/// block, the kernel's inputs, its outputs, the status, and the scratch buffer.
#[derive(Clone, Debug)]
pub struct Shader {
    /// The WGSL.
    pub source: String,
    /// Whether it binds the run's status.
    pub uses_status: bool,
    /// The size of the scratch buffer, if it binds one. Any contents will do.
    pub scratch_bytes: Option<u64>,
    /// The dispatches to make, in order.
    pub dispatches: Vec<Dispatch>,
}

/// One launch of a [`Shader`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dispatch {
    /// Workgroups along x and y.
    pub groups: [u32; 2],
    /// The contents of the parameter block.
    pub parameters: Vec<Word>,
}

impl Target {
    /// WebGPU's default limits, with no optional features.
    pub const BASELINE: Target =
        Target { float64: false, binding_bytes: 128 << 20, storage_bindings: 8 };

    /// The size of kernel that fits this target.
    pub fn budget(&self) -> Budget {
        Budget {
            // One is kept for the scratch buffer.
            bindings: self.storage_bindings - 1,
            // Each word is a member of one struct, which may have 1,023.
            parameter_bytes: 3072,
            instructions: 192,
        }
    }
}

impl Dispatch {
    /// Spreads `groups` over two dimensions, which may add a few that have no work.
    fn new(groups: u64, parameters: Vec<Word>) -> Result<Dispatch, String> {
        support::check_count("workgroups", groups)?;
        let height = groups.div_ceil(MAX_GROUPS_EACH_WAY);
        Ok(Dispatch { groups: [groups.div_ceil(height) as u32, height as u32], parameters })
    }
}

/// Generates the shader for a step, or gives the reason why `target` cannot run it.
pub fn generate(step: &Step, target: &Target) -> Result<Shader, String> {
    support::check_step(step, target)?;
    let shader = match &step.matmul {
        Some(product) => matmul::generate(&step.kernel, product, target),
        None if step.kernel.reduced.is_empty() => elementwise::generate(&step.kernel),
        None => reduction::generate(&Grid::of(&step.kernel)),
    }?;
    support::check_shader(step, &shader, target)?;
    Ok(shader)
}
