//! The description of the sort routine.

use std::fmt;

use super::Lines;

/// Its sizes and settings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sort {
    /// What it runs along.
    pub lines: Lines,
}

impl fmt::Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sort {}", self.lines)
    }
}
