//! The decimal digits of a finite float: the fewest that identify it within its own type.

use warpweft_core::Number;

use crate::DType;

/// The value of `dtype` that is nearest to `value`.
pub(super) fn nearest(value: f64, dtype: DType) -> f64 {
    Number::Float(value).cast(dtype).to_f64()
}

/// A number's text, in pieces.
pub(super) struct Decimal {
    /// What comes before the point, with the sign.
    pub whole: String,
    /// What comes after the point, without trailing zeros.
    pub fraction: String,
    pub exponent: i32,
}

impl Decimal {
    fn parse(text: &str) -> Decimal {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        Decimal {
            whole: whole.into(),
            fraction: fraction.trim_end_matches('0').into(),
            exponent: exponent.parse().unwrap_or_default(),
        }
    }

    /// Like `-12.5`, with at most `precision` decimals.
    pub fn positional(value: f64, dtype: DType, precision: usize) -> Decimal {
        let Decimal { whole, fraction, exponent } = Decimal::shortest(value, dtype);
        let decimals = (fraction.len() as i32 - exponent).max(0) as usize;
        if decimals > precision {
            return Decimal::parse(&format!("{value:.precision$}"));
        }
        let (sign, first) = whole.split_at(whole.len() - 1);
        let leading_zeros = "0".repeat((-exponent).max(0) as usize);
        let point = exponent.max(0) as usize + 1;
        let digits = format!("{:0<point$}", [&leading_zeros, first, &fraction].concat());
        Decimal::parse(&format!("{sign}{}.{}", &digits[..point], &digits[point..]))
    }

    /// Like `-1.25e1`. It has true digits up to `least` decimals, and none past `most`.
    pub fn scientific(value: f64, dtype: DType, least: usize, most: usize) -> Decimal {
        let shortest = Decimal::shortest(value, dtype);
        match shortest.fraction.len().clamp(least, most) {
            decimals if decimals == shortest.fraction.len() => shortest,
            decimals => Decimal::parse(&format!("{value:.decimals$e}")),
        }
    }

    /// Rust's own shortest form does not cover 16-bit floats, and breaks ties unlike NumPy's.
    fn shortest(value: f64, dtype: DType) -> Decimal {
        let identifies = |text: &String| match dtype {
            DType::F32 => text.parse::<f32>().is_ok_and(|read| f64::from(read) == value),
            _ => text.parse().is_ok_and(|read| nearest(read, dtype) == value),
        };
        let is_power_of_two = value.to_bits() << 12 == 0;
        let found = (0..17).find_map(|decimals| {
            let rounded = format!("{value:.decimals$e}");
            // A power of two has more room above than below, so rounding up may do instead.
            let above = is_power_of_two.then(|| next_above(&rounded)).flatten();
            [Some(rounded), above].into_iter().flatten().find(identifies)
        });
        Decimal::parse(&found.unwrap_or_else(|| format!("{value:e}")))
    }
}

/// Raises the last digit of a number like `1.25e1`. A carry would give a shorter form.
fn next_above(text: &str) -> Option<String> {
    let (mantissa, exponent) = text.split_once('e')?;
    let (start, last) = mantissa.split_at(mantissa.len() - 1);
    let raised = last.parse::<u8>().ok()? + 1;
    (raised < 10).then(|| format!("{start}{raised}e{exponent}"))
}
