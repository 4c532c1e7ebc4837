//! Words for complex values, whose real and imaginary parts NumPy formats apart.

use warpweft_core::Number;

use super::elements::{self, DEFAULT_PRECISION};
use crate::DType;

/// The word with a sign in front, as an imaginary part has.
fn signed(word: &str) -> String {
    if word.starts_with('-') { word.into() } else { format!("+{word}") }
}

/// The word for a tensor with no axes, such as `(1.5-2j)`. `dtype` is that of a part.
pub(super) fn alone(parts: [Number; 2], dtype: DType, precision: Option<usize>) -> String {
    let words = parts.map(|part| elements::alone(part, dtype, precision));
    let [real, imaginary] = words.each_ref().map(|word| word.strip_suffix(".0").unwrap_or(word));
    match parts[0].to_f64().to_bits() {
        0 => format!("{imaginary}j"),
        _ => format!("({real}{}j)", signed(imaginary)),
    }
}

/// Words of one width for interleaved `parts` of `dtype`.
pub(super) fn aligned(parts: &[Number], dtype: DType, precision: Option<usize>) -> Vec<String> {
    let [real, imaginary] = [0, 1].map(|part| {
        let values = Vec::from_iter(parts.iter().copied().skip(part).step_by(2));
        elements::floats(&values, dtype, precision.unwrap_or(DEFAULT_PRECISION))
    });
    let imaginary = Vec::from_iter(imaginary.iter().map(|word| signed(word)));
    let word = |(real, imaginary): (String, String)| {
        let (digits, padding) = imaginary.split_at(imaginary.trim_end().len());
        format!("{real}{digits}j{padding}")
    };
    elements::padded(&real, 0).into_iter().zip(elements::padded(&imaginary, 0)).map(word).collect()
}
