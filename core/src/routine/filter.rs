//! Recursive filters with constant coefficients.

use std::fmt;

use super::Lines;

/// Passes each line through some sections in turn, each in transposed direct form II.
///
/// The inputs are all `f32` or all `f64`: the signal, and the coefficients as
/// `[sections, 2, order + 1]`. Each numerator is followed by its denominator, whose
/// first coefficient is taken to be 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Filter {
    /// What it runs along.
    pub lines: Lines,
    /// How many sections there are.
    pub sections: u64,
    /// The delays in each, at least 1.
    pub order: u64,
    /// Whether a third input gives the initial state, as `[sections, outer, order, inner]`.
    /// The final state then follows the filtered signal in the result.
    pub has_state: bool,
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "filter {}, {} of order {}", self.lines, self.sections, self.order)
    }
}
