//! The description of the fft routine.

use std::fmt;

use super::Lines;

/// Its sizes and settings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fft {
    /// What it runs along.
    pub lines: Lines,
}

impl fmt::Display for Fft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "fft {}", self.lines)
    }
}
