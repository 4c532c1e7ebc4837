//! Discrete Fourier transforms of every line along one axis.

use std::fmt;

use super::Lines;

/// Transforms of `points` values. Its one input and its output are both single or both
/// double precision, and complex unless `form` says otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fft {
    /// The input's lines. Each is cut, or padded with zeros, to [`Fft::reads`] elements.
    pub lines: Lines,
    /// The length of the transform.
    pub points: u64,
    /// Which side is real, if either.
    pub form: FftForm,
    /// Whether the exponent is positive.
    pub is_inverse: bool,
    /// What the results are divided by.
    pub divisor: FftDivisor,
}

/// What goes into an [`Fft`] and what comes out.
///
/// A *half* spectrum is the first `points / 2 + 1` bins of one whose others are their conjugates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FftForm {
    /// Complex values to a whole spectrum.
    Complex,
    /// Real values to a whole spectrum.
    RealToWhole,
    /// Real values to a half spectrum.
    RealToHalf,
    /// A half spectrum to real values. A bin that is its own conjugate counts as real.
    HalfToReal,
}

/// What an [`Fft`] divides its sums by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum FftDivisor {
    One,
    RootOfPoints,
    Points,
}

impl FftForm {
    /// Whether the input is real.
    pub fn reads_real(self) -> bool {
        matches!(self, FftForm::RealToWhole | FftForm::RealToHalf)
    }
}

impl Fft {
    /// The elements that one transform takes.
    pub fn reads(&self) -> u64 {
        if self.form == FftForm::HalfToReal { self.points / 2 + 1 } else { self.points }
    }

    /// The length of each line of the output.
    pub fn writes(&self) -> u64 {
        if self.form == FftForm::RealToHalf { self.points / 2 + 1 } else { self.points }
    }

    /// The factor on every result.
    pub fn scale(&self) -> f64 {
        match self.divisor {
            FftDivisor::One => 1.0,
            FftDivisor::RootOfPoints => (self.points as f64).sqrt().recip(),
            FftDivisor::Points => (self.points as f64).recip(),
        }
    }
}

/// The least length from `least` up whose only prime factors are 2, 3 and 5.
pub fn smooth_length(least: u64) -> u128 {
    let least = u128::from(least.max(1));
    let multiples = |start: u128, factor: u128| {
        std::iter::successors(Some(start), move |&odd| (odd < least).then_some(odd * factor))
    };
    let odd_parts = multiples(1, 5).flat_map(|fives| multiples(fives, 3));
    odd_parts.map(|odd| odd * least.div_ceil(odd).next_power_of_two()).fold(u128::MAX, u128::min)
}

impl fmt::Display for Fft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = if self.is_inverse { "inverse " } else { "" };
        let kind = if self.form == FftForm::Complex { "" } else { "real " };
        write!(f, "{direction}{kind}fft of {} points, {}", self.points, self.lines)
    }
}
