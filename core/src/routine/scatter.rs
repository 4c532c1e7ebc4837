//! The description of the scatter routine.

use std::fmt;

use super::Lines;

/// Combines rows of updates into the rows of a target that their indices name. The target is
/// copied first, unless the result has taken over its buffer.
///
/// | Operand | Layout |
/// |---|---|
/// | target | `lines`, or one element that stands for all |
/// | indices | `[count]` of `i32` or `u32`. One outside `0..lines.length` is left out. |
/// | updates | `[lines.outer, count, lines.inner]`, or one element that stands for all |
///
/// The target, the updates and the result have one type, of 32 or 64 bits. For
/// [`ScatterOp::Set`] it may be narrower, if rows are whole 32-bit words and both operands are
/// written out. `lines.length` and `count` are at most [`Scatter::MAX_LENGTH`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scatter {
    /// The target, and the axis that the indices run along.
    pub lines: Lines,
    /// The number of indices.
    pub count: u64,
    /// How an update meets what is there.
    pub op: ScatterOp,
}

/// How a scatter combines values. Collisions give the same bits on every run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScatterOp {
    /// The last update wins.
    Set,
    /// The error grows at most slowly with the number of collisions.
    Add,
    /// Product.
    Mul,
    /// The product of elements that are pairs of floats.
    ComplexMul,
    /// NaN if any is.
    Min,
    /// NaN if any is.
    Max,
}

impl Scatter {
    /// The most indices, and the longest axis that they index.
    pub const MAX_LENGTH: u64 = i32::MAX as u64;

    /// Elements in the result.
    pub fn results(&self) -> u64 {
        self.lines.outer * self.lines.length * self.lines.inner
    }

    /// Elements in the updates, written out in full.
    pub fn updates(&self) -> u64 {
        self.lines.outer * self.count * self.lines.inner
    }
}

impl fmt::Display for Scatter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let op = format!("{:?}", self.op).to_ascii_lowercase();
        write!(f, "scatter {op} of [{}] into {}", self.count, self.lines)
    }
}
