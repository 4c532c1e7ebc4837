//! Turns a step into a [`Job`]: CUDA C, and a list of launches and cuBLAS calls.
//!
//! No device is involved. The text depends only on the step's structure, so it can key a
//! cache. Sizes, strides and scalars are arguments.

use warpweft_core::backend::Budget;
use warpweft_core::kernel::{Fused, Step};

use crate::kernel;
use crate::product::{self, Product};

/// The size of kernel that fits. A launch takes 4,096 bytes of arguments in all.
pub const BUDGET: Budget = Budget {
    bindings: 32,
    parameter_bytes: 3072,
    instructions: 192,
    slab_bytes: 1 << 29,
    strand_bytes: None,
};

/// One of a step's buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Input(usize),
    Output(usize),
    /// Holds what one command leaves for a later one.
    Scratch(usize),
    Status,
}

/// What is passed for one of a kernel's parameters, which reads the low bytes that it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Buffer(Slot),
    Fixed(u64),
    /// The run's scalar at this position.
    Scalar(usize),
}

#[derive(Debug)]
pub enum Command {
    /// Launches the kernel at this position in the job's sources.
    Kernel {
        source: usize,
        blocks: u32,
        arguments: Vec<Argument>,
    },
    Product(Box<Product>),
}

/// All the work of one step.
#[derive(Debug, Default)]
pub struct Job {
    pub sources: Vec<String>,
    pub scratch_bytes: Vec<u64>,
    pub commands: Vec<Command>,
}

impl Job {
    /// The work for a step, or the reason why this backend declines it.
    pub fn of(step: &Step) -> Result<Job, String> {
        let Step::Fused(Fused { matmul, kernel }) = step else {
            return Err("the CUDA backend runs only fused kernels and matrix products".into());
        };
        let inputs = Vec::from_iter((0..kernel.inputs.len()).map(Slot::Input));
        let outputs = Vec::from_iter((0..kernel.outputs.len()).map(Slot::Output));
        let mut job = Job::default();
        match matmul {
            Some(matmul) => product::add(&mut job, matmul, kernel, inputs, &outputs),
            None => kernel::add(&mut job, kernel, &inputs, &outputs),
        }?;
        Ok(job)
    }

    /// A new buffer that lives for one run of the job.
    pub fn scratch(&mut self, bytes: u64) -> Slot {
        self.scratch_bytes.push(bytes);
        Slot::Scratch(self.scratch_bytes.len() - 1)
    }

    /// The commands as text, for `explain()`.
    pub fn listing(&self) -> String {
        let describe = |command: &Command| match command {
            Command::Kernel { source, .. } => self.sources[*source].clone(),
            Command::Product(product) => format!("// {product}\n"),
        };
        let mut pieces = Vec::from_iter(self.commands.iter().map(describe));
        pieces.dedup();
        pieces.join("\n")
    }
}
