//! Convolution as the product of each filter with each patch, written out.

use super::types::{is_float, promote};
use super::{Array, Hardware, Value, folds};

/// The options of `nn::conv` or `nn::conv_transpose`, the same on every axis.
#[derive(Clone, Copy, Debug)]
pub struct Convolution {
    pub stride: usize,
    pub dilation: usize,
    pub padding: (usize, usize),
    pub groups: usize,
    pub is_transposed: bool,
}

impl Convolution {
    pub fn output_length(&self, input: usize, taps: usize) -> Option<usize> {
        let (span, padding) = ((taps - 1) * self.dilation + 1, self.padding.0 + self.padding.1);
        match self.is_transposed {
            true => (input * self.stride + span).checked_sub(self.stride + padding),
            false => Some((input + padding).checked_sub(span)? / self.stride + 1),
        }
    }

    /// The position on an axis of `length` that `output` takes `tap` from.
    fn source(&self, output: usize, tap: usize, length: usize) -> Option<usize> {
        let at = if self.is_transposed {
            let spread = (output + self.padding.0).checked_sub(tap * self.dilation)?;
            spread.is_multiple_of(self.stride).then_some(spread / self.stride)?
        } else {
            (output * self.stride + tap * self.dilation).checked_sub(self.padding.0)?
        };
        (at < length).then_some(at)
    }
}

pub fn apply(op: Convolution, input: &Array, weights: &Array, hardware: Hardware) -> Option<Array> {
    let dtype = promote(input.dtype, weights.dtype);
    let (input, weights) = (input.cast(dtype, hardware)?, weights.cast(dtype, hardware)?);
    let (&[images, all_channels], lengths) = input.shape.split_first_chunk()?;
    let (&[first, second], taps) = weights.shape.split_first_chunk()?;
    let channels = all_channels / op.groups;
    let (filters, taken) =
        if op.is_transposed { (second, first) } else { (first / op.groups, second * op.groups) };
    if taken != all_channels || channels * op.groups != taken || taps.len() != lengths.len() {
        return None;
    }
    let outputs = lengths.iter().zip(taps).map(|(&length, &taps)| op.output_length(length, taps));
    let outputs: Vec<usize> = outputs.collect::<Option<_>>()?;
    let (depth, positions) = (channels * taps.iter().product::<usize>(), outputs.iter().product());

    let mut bank =
        Array::tabulate(&[&[op.groups, filters, channels], taps].concat(), dtype, |at| {
            let (group, filter, channel) = (at[0], at[1], at[2]);
            let own = match op.is_transposed {
                true => [group * channels + channel, filter],
                false => [group * filters + filter, channel],
            };
            weights.at(&[&own, &at[3..]].concat())
        });
    // Whether a weight that is not finite spoils the zeros that stand for no input is left open.
    let is_finite = |it: &Value| matches!(it, Value::Float(low, high) if (high - low).is_finite());
    let zero = match is_float(dtype) {
        false => Value::Int(0),
        true if bank.values.iter().all(is_finite) => Value::exactly(0.0),
        true if op.is_transposed || input.values.is_empty() => Value::Unknown,
        true => Value::exactly(0.0),
    };
    let shape = [&[images, op.groups, channels], taps, &outputs].concat();
    let mut patches = Array::tabulate(&shape, dtype, |at| {
        let (tap, output) = at[3..].split_at(taps.len());
        let sources = (0..taps.len()).map(|axis| op.source(output[axis], tap[axis], lengths[axis]));
        let index = [Some(at[0]), Some(at[1] * channels + at[2])].into_iter().chain(sources);
        index.collect::<Option<Vec<_>>>().map_or(zero, |index| input.at(&index))
    });
    bank.shape = vec![op.groups, filters, depth];
    patches.shape = vec![images, op.groups, depth, positions];
    let product = folds::matmul(&bank, &patches, hardware)?;
    Some(Array { shape: [&[images, op.groups * filters], &outputs[..]].concat(), ..product })
}
