//! A user's own compute shader, which only a backend that runs WGSL accepts.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// One dispatch of a shader whose entry point is `main`.
///
/// Its bindings, all in group 0, are the parameters, each input, and each part of the output.
/// Nothing is known of its code: it may loop forever, or leave some of the output unwritten.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Custom {
    /// The WGSL. It starts with the user's text, so a compiler's line numbers are the user's.
    pub source: Arc<str>,
    /// The contents of its uniform block.
    pub parameters: Vec<u32>,
    /// The bytes of the output that hold each of the shader's results. Each starts at a
    /// multiple of [`Custom::ALIGNMENT`], and none is empty.
    pub parts: Vec<Range<u64>>,
    /// Workgroups along x, y and z. Any may be 0.
    pub workgroups: [u32; 3],
    /// The output starts as zeros.
    pub is_zeroed: bool,
}

impl Custom {
    /// WebGPU's default `minStorageBufferOffsetAlignment`, which no device exceeds.
    pub const ALIGNMENT: u64 = 256;
}

impl fmt::Display for Custom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "custom kernel on {:?} workgroups", self.workgroups)
    }
}
