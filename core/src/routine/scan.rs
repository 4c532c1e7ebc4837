//! The description of the scan routine.

use std::fmt;

use super::Lines;

/// Its sizes and settings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scan {
    /// What it runs along.
    pub lines: Lines,
}

impl fmt::Display for Scan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "scan {}", self.lines)
    }
}
