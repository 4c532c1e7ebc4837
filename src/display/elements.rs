//! Turns values into words by NumPy's rules: one notation and one width for a whole tensor.

use warpweft_core::Number;

use super::digits::{Decimal, nearest};
use crate::DType;

pub(super) const DEFAULT_PRECISION: usize = 8;
/// Magnitudes below this are shown in scientific notation.
const SMALL: f64 = 1e-4;
/// So are tensors whose magnitudes are further apart than this.
const SPREAD: f64 = 1e3;

/// The magnitude from which a tensor with axes is shown in scientific notation.
fn large(dtype: DType) -> f64 {
    match dtype.size() {
        2 => 1e3,
        4 => 1e6,
        _ => 1e8,
    }
}

/// The word for anything but a finite float.
fn plain(value: Number) -> String {
    match value {
        Number::Bool(true) => "True".into(),
        Number::Bool(false) => "False".into(),
        Number::Int(value) => value.to_string(),
        _ => value.to_f64().to_string().to_ascii_lowercase(),
    }
}

fn exponent_text(exponent: i32, digits: usize) -> String {
    format!("e{exponent:+0width$}", width = digits + 1)
}

/// The word for a tensor with no axes, which shows all its digits unless told otherwise.
pub(super) fn alone(value: Number, dtype: DType, precision: Option<usize>) -> String {
    let Number::Float(value @ f64::MIN..=f64::MAX) = value else { return plain(value) };
    let precision = precision.unwrap_or(usize::MAX);
    let large = if dtype == DType::F64 { 1e16 } else { large(dtype) };
    if value == 0.0 || (SMALL..large).contains(&value.abs()) {
        let Decimal { whole, fraction, .. } = Decimal::positional(value, dtype, precision);
        return format!("{whole}.{fraction:0<1}");
    }
    let Decimal { whole, fraction, exponent } = Decimal::scientific(value, dtype, 0, precision);
    let point = if fraction.is_empty() { "" } else { "." };
    format!("{whole}{point}{fraction}{}", exponent_text(exponent, 2))
}

/// Words of one width for the values of a tensor with axes.
pub(super) fn aligned(values: &[Number], dtype: DType, precision: Option<usize>) -> Vec<String> {
    let words: Vec<String> = match dtype.is_float() {
        true => floats(values, dtype, precision.unwrap_or(DEFAULT_PRECISION)),
        false => values.iter().copied().map(plain).collect(),
    };
    padded(&words, if dtype == DType::Bool { "False".len() } else { 0 })
}

/// The words with spaces in front, all as wide as the widest and at least as `least`.
pub(super) fn padded(words: &[String], least: usize) -> Vec<String> {
    let width = words.iter().map(String::len).fold(least, usize::max);
    words.iter().map(|word| format!("{word:>width$}")).collect()
}

/// Words whose points line up when their right ends do.
pub(super) fn floats(values: &[Number], dtype: DType, precision: usize) -> Vec<String> {
    let finite: Vec<f64> =
        values.iter().map(|value| value.to_f64()).filter(|value| value.is_finite()).collect();
    let mut words = match needs_exponents(&finite, dtype) {
        true => scientific(&finite, dtype, precision),
        false => positional(&finite, dtype, precision),
    }
    .into_iter();
    let word = |&value: &Number| match value.to_f64().is_finite() {
        true => words.next().unwrap_or_default(),
        false => plain(value),
    };
    values.iter().map(word).collect()
}

fn needs_exponents(values: &[f64], dtype: DType) -> bool {
    let magnitudes = values.iter().map(|value| value.abs()).filter(|&value| value != 0.0);
    let least = magnitudes.clone().fold(f64::INFINITY, f64::min);
    let greatest = magnitudes.fold(0.0, f64::max);
    // NumPy makes these comparisons in the array's own type.
    greatest >= large(dtype)
        || least < nearest(SMALL, dtype)
        || nearest(greatest / least, dtype) > SPREAD
}

fn most_decimals(numbers: &[Decimal]) -> usize {
    numbers.iter().map(|number| number.fraction.len()).max().unwrap_or(0)
}

fn positional(values: &[f64], dtype: DType, precision: usize) -> Vec<String> {
    let numbers: Vec<_> =
        values.iter().map(|&value| Decimal::positional(value, dtype, precision)).collect();
    let decimals = most_decimals(&numbers);
    numbers.iter().map(|number| format!("{}.{:decimals$}", number.whole, number.fraction)).collect()
}

fn scientific(values: &[f64], dtype: DType, precision: usize) -> Vec<String> {
    let shortest: Vec<_> =
        values.iter().map(|&value| Decimal::scientific(value, dtype, 0, precision)).collect();
    let decimals = most_decimals(&shortest);
    let digits = if shortest.iter().any(|number| number.exponent.abs() >= 100) { 3 } else { 2 };
    let word = |&value: &f64| {
        let Decimal { whole, fraction, exponent } =
            Decimal::scientific(value, dtype, decimals, decimals);
        format!("{whole}.{fraction:0<decimals$}{}", exponent_text(exponent, digits))
    };
    values.iter().map(word).collect()
}
