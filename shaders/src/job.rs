//! A step as a list of dispatches over numbered buffers, built with no device.

use std::ops::Range;

use crate::{Word, library, support};

/// The most workgroups along one dimension of a dispatch.
const MAX_GROUPS_EACH_WAY: u64 = 65_535;

/// Everything that a device needs to run one step.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// Each different shader.
    pub shaders: Vec<Shader>,
    /// The size of each scratch buffer. They start with arbitrary contents.
    pub scratch_bytes: Vec<u64>,
    /// The dispatches to make, in order.
    pub dispatches: Vec<Dispatch>,
    /// The first dispatch copies the first input to the output, and no other reads that input. So
    /// the two may be one buffer, if that dispatch is left out.
    pub starts_with_copy: bool,
}

/// A compute shader whose entry point is `main`.
///
/// Its bindings, all in group 0, are numbered in this order: the uniform block
/// of parameters, the buffers that it only reads, and those that it may write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shader {
    /// The WGSL.
    pub source: String,
    /// How many buffers it only reads.
    pub reads: usize,
    /// How many it may write.
    pub writes: usize,
    /// A user wrote it, so it keeps every check that wgpu can add.
    pub is_custom: bool,
}

/// One launch of a [`Shader`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dispatch {
    /// A position in [`Job::shaders`].
    pub shader: usize,
    /// Workgroups along x, y and z.
    pub groups: [u32; 3],
    /// The contents of the parameter block.
    pub parameters: Vec<Word>,
    /// What its storage bindings are bound to.
    pub buffers: Vec<Slot>,
    /// The bytes to bind of each of those. Empty to bind them whole.
    pub ranges: Vec<Range<u64>>,
}

/// One of a step's buffers, by its position among those of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Slot {
    Input(usize),
    Output(usize),
    /// The run's status.
    Status,
    Scratch(usize),
}

impl Job {
    /// The text of all its shaders.
    pub fn source(&self) -> String {
        Vec::from_iter(self.shaders.iter().map(|shader| shader.source.as_str())).join("\n")
    }

    /// Adds a scratch buffer.
    pub(crate) fn scratch(&mut self, bytes: u64) -> Slot {
        self.scratch_bytes.push(bytes);
        Slot::Scratch(self.scratch_bytes.len() - 1)
    }

    /// Adds a shader with the library's helpers that it names, unless it is here already.
    pub(crate) fn shader(&mut self, source: String, reads: usize, writes: usize) -> usize {
        let shader = Shader { source: library::link(source), reads, writes, is_custom: false };
        self.shaders.iter().position(|known| *known == shader).unwrap_or_else(|| {
            self.shaders.push(shader);
            self.shaders.len() - 1
        })
    }

    /// Adds a dispatch whose parameters are `u32`s, in the order of the shader's struct.
    /// A buffer that it may write is bound only once.
    pub(crate) fn dispatch(
        &mut self,
        shader: usize,
        groups: u64,
        buffers: &[Slot],
        parameters: &[u64],
    ) -> Result<(), String> {
        let words = parameters.iter().map(|&word| Word::Fixed(word as u32)).collect();
        let buffers = buffers.to_vec();
        self.dispatches.push(Dispatch { shader, buffers, ..Dispatch::new(groups, words)? });
        Ok(())
    }
}

impl Dispatch {
    /// Spreads `groups` over two dimensions, which may add a few that have no work.
    /// It launches the first shader, and has no buffers yet.
    pub(crate) fn new(groups: u64, parameters: Vec<Word>) -> Result<Dispatch, String> {
        support::check_count("workgroups", groups)?;
        let height = groups.div_ceil(MAX_GROUPS_EACH_WAY);
        let groups = [groups.div_ceil(height) as u32, height as u32, 1];
        Ok(Dispatch { shader: 0, groups, parameters, buffers: Vec::new(), ranges: Vec::new() })
    }
}
