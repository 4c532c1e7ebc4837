//! The description of the scatter routine.

use std::fmt;

use super::Lines;

/// Its sizes and settings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scatter {
    /// What it runs along.
    pub lines: Lines,
}

impl fmt::Display for Scatter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "scatter {}", self.lines)
    }
}
