//! Running folds along lines, and the positions of a mask's true elements.

use std::fmt;

use super::Lines;
use crate::DType;

/// Replaces each element by the fold of its line up to there.
///
/// The inputs are the values, then a recurrence's factors or a segmented scan's
/// restarts. All have the result's shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scan {
    /// What it runs along.
    pub lines: Lines,
    /// How it folds.
    pub op: ScanOp,
    /// The type of the values and results, of at least 32 bits. It is real for an
    /// extreme, and for a segmented sum.
    pub dtype: DType,
    /// Whether each result leaves out its own element. The fold of none is 0, 1, or
    /// the type's greatest or least value.
    pub exclusive: bool,
    /// Whether it runs from the end of each line.
    pub reverse: bool,
    /// Whether it starts again at each element whose restart, a boolean, is true.
    pub segmented: bool,
}

/// How a scan takes in the next element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScanOp {
    /// Blocked, so the error grows slowly with the length.
    Sum,
    /// No product of a part of the line overflows or underflows by itself.
    Prod,
    /// NaN from the first NaN on.
    Min,
    /// NaN from the first NaN on.
    Max,
    /// `y[i] = factors[i] * y[i - 1] + values[i]`, from `y[0] = values[0]`. It is
    /// neither exclusive nor segmented.
    Recurrence,
}

impl Scan {
    /// An inclusive, forward scan of whole lines.
    pub fn new(op: ScanOp, dtype: DType, lines: Lines) -> Scan {
        Scan { lines, op, dtype, exclusive: false, reverse: false, segmented: false }
    }

    /// A scan that gives the same bits, so that backends need fewer forms. Wrapping
    /// arithmetic ignores the sign, and a complex sum is two real ones.
    pub fn canonical(self) -> Scan {
        match (self.op, self.dtype) {
            (ScanOp::Min | ScanOp::Max, _) => self,
            (_, DType::I32) => Scan { dtype: DType::U32, ..self },
            (_, DType::I64) => Scan { dtype: DType::U64, ..self },
            (ScanOp::Sum, dtype) => {
                let inner = self.lines.inner * dtype.extent() as u64;
                Scan { dtype: dtype.real(), lines: Lines { inner, ..self.lines }, ..self }
            }
            _ => self,
        }
    }
}

impl fmt::Display for Scan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "scan {} {}", format!("{:?}", self.op).to_ascii_lowercase(), self.lines)?;
        let settings =
            [(self.exclusive, "exclusive"), (self.reverse, "reversed"), (self.segmented, "by key")];
        settings
            .iter()
            .filter(|(is_set, _)| *is_set)
            .try_for_each(|(_, name)| write!(f, ", {name}"))
    }
}

/// The `i32` positions of the true elements of its one input, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Nonzero {
    /// Booleans in the input, fewer than 2³¹.
    pub length: u64,
    /// How many of them are true.
    pub count: u64,
}

impl fmt::Display for Nonzero {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "nonzero [{}] of [{}]", self.count, self.length)
    }
}
