//! Adds the factorisations' dispatches to a job. All follow `wgsl/linalg/blocks.wgsl`.

use std::collections::HashMap;

use warpweft_core::DType;

use super::scalar;
use super::stack::Stack;
use crate::{Job, Slot};

macro_rules! wgsl {
    ($($name:literal),*) => {
        &[$(include_wgsl!(concat!("../../../wgsl/linalg/", $name, ".wgsl"))),*]
    };
}

/// A shader. The header of its last file says what it does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pass {
    Copy,
    Update,
    Cholesky,
    Substitute,
    Sweep,
    SmallLu,
    LuPanel,
    Swap,
    SmallQr,
    QrPanel,
}

impl Pass {
    fn files(self) -> &'static [&'static str] {
        match self {
            Pass::Copy => wgsl!("copy"),
            Pass::Update => wgsl!("quads", "update"),
            Pass::Cholesky => wgsl!("tile", "cholesky"),
            Pass::Substitute => wgsl!("tile", "substitute"),
            Pass::Sweep => wgsl!("tile", "sweep"),
            Pass::SmallLu => wgsl!("tile", "lu/pivot", "lu/small"),
            Pass::LuPanel => wgsl!("quads", "lu/pivot", "lu/panel"),
            Pass::Swap => wgsl!("quads", "lu/swap"),
            Pass::SmallQr => wgsl!("tile", "qr/reflector", "qr/small"),
            Pass::QrPanel => wgsl!("qr/reflector", "qr/panel"),
        }
    }

    fn source(self, dtype: DType, side: u64) -> String {
        let side = format!("const SIDE = {side}u;\n");
        let shared: &[&str] = match dtype.is_complex() {
            true => wgsl!("scalar/complex_quad", "blocks"),
            false => wgsl!("scalar/real_quad", "blocks"),
        };
        scalar::source(dtype, &[&[side.as_str()], shared, self.files()].concat())
    }
}

/// A job that works on `batch` matrices at a time.
pub struct Launcher<'a> {
    pub batch: u64,
    /// The most rows or columns of a matrix that is held in workgroup memory.
    pub side: u64,
    job: &'a mut Job,
    dtype: DType,
    /// Fills the binding of an operand that is reached through a writable one.
    stand_in: Slot,
    /// Saves writing a shader out again for each of thousands of dispatches.
    shaders: HashMap<Pass, usize>,
}

impl<'a> Launcher<'a> {
    pub fn new(job: &'a mut Job, dtype: DType, batch: u64) -> Self {
        let side = if dtype.size() > 8 { 16 } else { 32 };
        let stand_in = job.scratch(dtype.size() as u64);
        Launcher { batch, side, job, dtype, stand_in, shaders: HashMap::new() }
    }

    /// A scratch buffer with this many elements for each matrix.
    pub fn scratch(&mut self, elements: u64) -> Slot {
        self.job.scratch(self.batch * elements * self.dtype.size() as u64)
    }

    /// Whether a team of invocations can hold one of these matrices.
    pub fn is_small(&self, matrices: Stack) -> bool {
        matrices.rows.max(matrices.columns) <= self.side
    }

    /// Launches a shader on its `lhs`, `rhs` and `sink`.
    pub fn launch(
        &mut self,
        pass: Pass,
        groups: u64,
        blocks: [Stack; 3],
        sizes: &[u64],
    ) -> Result<(), String> {
        self.launch_writing(pass, groups, blocks, &[], sizes)
    }

    /// Launches a shader that follows `tile.wgsl`. `sizes` come after the two that it needs.
    pub fn launch_teams(
        &mut self,
        pass: Pass,
        lanes: u64,
        tasks: u64,
        blocks: [Stack; 3],
        sizes: &[u64],
    ) -> Result<(), String> {
        let groups = tasks.div_ceil(self.side / lanes);
        self.launch(pass, groups, blocks, &[&[lanes, tasks], sizes].concat())
    }

    /// Launches a shader that also writes `others`.
    pub fn launch_writing(
        &mut self,
        pass: Pass,
        groups: u64,
        blocks @ [lhs, rhs, sink]: [Stack; 3],
        others: &[Slot],
        sizes: &[u64],
    ) -> Result<(), String> {
        let written = [&[sink.slot], others].concat();
        let read = [lhs.slot, rhs.slot]
            .map(|slot| if written.contains(&slot) { self.stand_in } else { slot });
        let shader = *self.shaders.entry(pass).or_insert_with(|| {
            self.job.shader(pass.source(self.dtype, self.side), read.len(), written.len())
        });
        let mut parameters = blocks.map(|block| block.words(sink.slot)).concat();
        // Structs in a uniform block start and end on multiples of four words.
        for words in [&[0, groups], sizes] {
            parameters.extend(words);
            parameters.resize(parameters.len().next_multiple_of(4), 0);
        }
        self.job.dispatch(shader, groups, &[&read[..], &written].concat(), &parameters)
    }
}
