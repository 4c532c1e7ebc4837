//! Interval arithmetic for one float type.
//!
//! A result's interval holds the exact value as well as the rounded one, because
//! fused work may skip a rounding. Errors are counted in units in the last place
//! (ULP) of `f32`, or of `f64` for that type.

use warpweft::DType;

use super::Hardware;
use super::types::{accumulator, format, smallest_normal};
use super::value::Value::{self, *};

/// The error of a backend's `f64` is measured against `libm`, which has this much itself.
const OWN_ULPS: f64 = 2.0;

/// The distance between the values of `dtype` around `x`.
pub fn ulp(dtype: DType, x: f64) -> f64 {
    let power_of_two = f64::from_bits(x.to_bits() & 0x7FF << 52).max(smallest_normal(dtype));
    power_of_two / (1u64 << (format(dtype).0 - 1)) as f64
}

/// The nearest value of `dtype`, with halves to even.
pub fn round(dtype: DType, x: f64) -> f64 {
    match dtype {
        DType::F32 => (x as f32).into(),
        DType::F16 | DType::BF16 if x.is_finite() => {
            let step = ulp(dtype, x);
            let rounded = (x / step).round_ties_even() * step;
            let overflows = rounded.abs() >= 4.0 / smallest_normal(dtype);
            if overflows { f64::INFINITY.copysign(x) } else { rounded }
        }
        _ => x,
    }
}

/// The least interval that holds all of `samples`.
pub fn hull(samples: &[f64]) -> Value {
    let (mut low, mut high) = (samples[0], samples[0]);
    for &sample in &samples[1..] {
        if sample.is_nan() != low.is_nan() {
            return Unknown;
        } else if sample < low || (sample == low && sample.is_sign_negative()) {
            low = sample;
        }
        if sample > high || (sample == high && sample.is_sign_positive()) {
            high = sample;
        }
    }
    Float(low, high)
}

/// An interval's ends, and the points in it where some function turns, jumps or stops being defined.
fn landmarks(low: f64, high: f64) -> Vec<f64> {
    let is_inside = |x: &f64| low.total_cmp(x).is_lt() && x.total_cmp(&high).is_lt();
    [-1.0, -0.0, 0.0, 1.0].into_iter().filter(is_inside).chain([low, high]).collect()
}

fn is_point(low: f64, high: f64) -> bool {
    low.to_bits() == high.to_bits()
}

#[derive(Clone, Copy)]
pub struct Floats {
    pub dtype: DType,
    pub hardware: Hardware,
}

impl Floats {
    /// The arithmetic that formulas of several steps use.
    pub fn widened(self) -> Floats {
        Floats { dtype: accumulator(self.dtype), ..self }
    }

    /// The bound for an op that a CPU rounds correctly.
    pub fn on_gpu(self, ulps: f64) -> f64 {
        if self.hardware == Hardware::Gpu { ulps } else { 0.0 }
    }

    /// Also allows zero in place of a subnormal, on a GPU.
    pub fn flushed(self, value: Value) -> Value {
        let (Float(low, high), Hardware::Gpu) = (value, self.hardware) else { return value };
        let normal = smallest_normal(self.dtype);
        let low = if 0.0 < low && low < normal { 0.0 } else { low };
        Float(low, if -normal < high && high < 0.0 { -0.0 } else { high })
    }

    /// `value` as an op may see it. What may or may not have overflowed is unknown.
    pub fn operand(self, value: Value) -> Value {
        match value {
            Float(low, high) if low != high && (low.is_infinite() || high.is_infinite()) => Unknown,
            _ => self.flushed(value),
        }
    }

    /// Widens an exact result by `ulps`, and rounds it. Zeros and infinities stay exact.
    pub fn result(self, exact: Value, ulps: f64) -> Value {
        let Float(mut low, mut high) = exact else { return exact };
        let working = accumulator(self.dtype);
        if ulps > 0.0 {
            let ulps = if working == DType::F64 { ulps + OWN_ULPS } else { ulps };
            let moved = |x: f64, ulps: f64| match x + ulps * ulp(working, x) {
                _ if x == 0.0 || !x.is_finite() => x,
                moved if moved.signum() == x.signum() => moved,
                _ => 0f64.copysign(x),
            };
            (low, high) = (moved(low, -ulps), moved(high, ulps));
        }
        let rounded = |x| round(self.dtype, round(working, x));
        let (least, greatest) = (rounded(low), rounded(high));
        let is_out_of_range = is_point(least, greatest) && (least == 0.0 || least.is_infinite());
        self.flushed(match is_out_of_range {
            true => Float(least, greatest),
            false => hull(&[low, high, least, greatest]),
        })
    }

    /// The exact range of a function that is monotonic between landmarks.
    pub fn range(self, x: Value, function: impl Fn(f64) -> f64) -> Value {
        self.range_of_two(x, Value::exactly(0.0), |x, _| function(x))
    }

    /// [`Floats::range`] for a function of two values.
    pub fn range_of_two(self, a: Value, b: Value, function: impl Fn(f64, f64) -> f64) -> Value {
        let (Float(a_low, a_high), Float(b_low, b_high)) = (self.operand(a), self.operand(b))
        else {
            return Unknown;
        };
        if is_point(a_low, a_high) && is_point(b_low, b_high) {
            return Value::exactly(function(a_low, b_low));
        }
        let (mut samples, seconds) = (Vec::new(), landmarks(b_low, b_high));
        for first in landmarks(a_low, a_high) {
            samples.extend(seconds.iter().map(|&second| function(first, second)));
        }
        hull(&samples)
    }

    pub fn add(self, a: Value, b: Value) -> Value {
        self.result(self.range_of_two(a, b, |a, b| a + b), 0.0)
    }

    pub fn subtract(self, a: Value, b: Value) -> Value {
        self.result(self.range_of_two(a, b, |a, b| a - b), 0.0)
    }

    /// A multiply-add sees the exact product, even one that would overflow.
    pub fn multiply(self, a: Value, b: Value) -> Value {
        let exact = self.range_of_two(a, b, |a, b| match a * b {
            // Past `f64` itself. The widening below takes it back to infinity.
            huge if huge.is_infinite() && a.is_finite() && b.is_finite() => f64::MAX.copysign(huge),
            product => product,
        });
        let is_single = |x: Value| matches!(x, Float(x, _) if round(DType::F32, x) == x);
        let is_rounded_here = self.dtype == DType::F64 && !(is_single(a) && is_single(b));
        match (exact, self.result(exact, if is_rounded_here { 0.5 } else { 0.0 })) {
            (Float(low, high), Float(least, greatest)) => hull(&[low, high, least, greatest]),
            _ => Unknown,
        }
    }

    pub fn divide(self, a: Value, b: Value) -> Value {
        self.result(self.range_of_two(a, b, |a, b| a / b), self.on_gpu(2.5))
    }

    /// The greater or the lesser. Of two zeros it may be either.
    pub fn extreme(self, a: Value, b: Value, greater: bool) -> Value {
        let pick = |keep_first: bool| {
            self.range_of_two(a, b, |a, b| match a.partial_cmp(&b) {
                None => f64::NAN,
                Some(order) if order.is_eq() && keep_first => a,
                Some(order) if order.is_ne() && order.is_gt() == greater => a,
                Some(_) => b,
            })
        };
        match pick(true) {
            Float(low, high) if low == 0.0 || high == 0.0 => match pick(false) {
                Float(least, greatest) => hull(&[low, high, least, greatest]),
                other => other,
            },
            other => other,
        }
    }

    /// The sum in any order whose error is that of at most `depth` additions in a row.
    pub fn sum(self, terms: &[Value], depth: usize) -> Value {
        let (mut lows, mut highs, mut magnitude, mut is_coarse) = (vec![], vec![], 0.0, true);
        for &term in terms {
            let Float(low, high) = self.operand(term) else { return Unknown };
            magnitude += if low.is_finite() { low.abs().max(high.abs()) } else { 0.0 };
            is_coarse &= low == high && (low * 64.0).fract() == 0.0;
            lows.push(low);
            highs.push(high);
        }
        let (low, high) = (pairwise(&lows), pairwise(&highs));
        if round(self.dtype, magnitude * 1.001).is_infinite() {
            return Unknown;
        } else if !low.is_finite() {
            return Value::exactly(low);
        }
        // Small multiples of 1/64 add up without rounding.
        let step = ulp(self.dtype, magnitude);
        let steps = if is_coarse && step <= 1.0 / 64.0 { 0 } else { terms.len().min(depth) };
        let flushed = self.on_gpu(smallest_normal(self.dtype)) * steps as f64;
        let (low, high) =
            (low - steps as f64 * step - flushed, high + steps as f64 * step + flushed);
        // A sum may or may not start from +0.
        Float(if low == 0.0 { -0.0 } else { low }, if high == 0.0 { 0.0 } else { high })
    }

    /// The product in any order, unless some order would leave the range on the way.
    pub fn product(self, factors: &[Value]) -> Value {
        let (mut total, mut largest, mut smallest) = (Value::exactly(1.0), 1.0, 1.0);
        for &factor in factors {
            let Float(low, high) = self.operand(factor) else { return Unknown };
            if low != high || (low.is_finite() && low != 0.0) {
                largest *= low.abs().max(high.abs()).max(1.0);
                smallest *= low.abs().min(high.abs()).min(1.0);
            }
            total = self.range_of_two(total, factor, |a, b| a * b);
        }
        let normal = smallest_normal(self.dtype);
        match largest * normal < 1.0 && smallest > 2.0 * normal {
            true => self.result(total, factors.len().saturating_sub(1) as f64),
            false => Unknown,
        }
    }
}

fn pairwise(terms: &[f64]) -> f64 {
    match terms.split_at(terms.len() / 2) {
        ([], rest) => rest.iter().sum(),
        (first, second) => pairwise(first) + pairwise(second),
    }
}
