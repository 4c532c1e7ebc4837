//! Any part of the full convolution of a batch of signals with one kernel, by either method.

use std::ops::Range;

use super::ConvolveMethod;
use crate::fft::{self, FftnOptions};
use crate::nn::{self, ConvOptions};
use crate::{ErrorKind, Result, SliceItem, Tensor};

/// The multiply-adds of a direct convolution that cost as much as one of the `n * log2(n)` of a
/// convolution by FFT, as measured with AVX2.
const FFT_STEP_COST: f64 = 9.0;
/// The multiply-adds that cost as much as the further steps that a convolution by FFT takes.
const FFT_FIXED_COST: f64 = 100_000.0;

/// Convolves `kernel`, which has 1 to 3 axes, with as many of the last axes of `signals`, and
/// gives the `kept` positions along each. Neither is empty along those axes.
pub(super) fn convolution(
    signals: &Tensor,
    kernel: &Tensor,
    kept: &[Range<usize>],
    method: ConvolveMethod,
) -> Result<Tensor> {
    let (shape, taps) = (signals.shape()?, kernel.shape()?);
    let (batch, lengths) = shape.split_at(shape.len() - taps.len());
    let dtype = signals.dtype()?.promote(kernel.dtype()?);
    // The transform is circular, but what wraps around may land on positions that are dropped.
    let points = Vec::from_iter((0..kept.len()).map(|axis| {
        let full = lengths[axis].saturating_add(taps[axis] - 1);
        even_fast_length(kept[axis].end.max(full - kept[axis].start))
    }));
    let by_fft = match method {
        ConvolveMethod::Direct => false,
        ConvolveMethod::Auto if !dtype.real().is_float() => false,
        ConvolveMethod::Auto => {
            let lines = product(batch.iter().copied());
            let (results, points) = (kept.iter().map(Range::len), product(points.iter().copied()));
            let parts = dtype.extent() as f64;
            let direct = lines * product(results) * taps.size() as f64 * parts * parts;
            let transforms = (2.0 * lines + 1.0) / 3.0 * points * points.log2() * parts;
            direct > transforms * FFT_STEP_COST + FFT_FIXED_COST
        }
        ConvolveMethod::Fft if dtype.real().is_float() => true,
        ConvolveMethod::Fft => {
            let needed = "a float or complex type, since an FFT would not keep integers exact";
            return Err(ErrorKind::DType { dtype, needed }.into());
        }
    };
    if by_fft {
        let [signals, kernel] = [signals, kernel].map(|it| it.astype(dtype));
        return Ok(by_transforms(&signals, &kernel, kept, &points).astype(dtype));
    }

    // Each side is padded with zeros, or cut, to just what the kept positions reach.
    let (mut reached, mut padding) = (Vec::new(), Vec::new());
    for ((kept, &length), &taps) in kept.iter().zip(lengths).zip(taps.iter()) {
        reached.push(kept.start.saturating_sub(taps - 1)..kept.end.min(length));
        padding.push(((taps - 1).saturating_sub(kept.start), kept.end.saturating_sub(length)));
    }
    let images = batch.iter().fold(1, |count: usize, &length| count.saturating_mul(length));
    let image_shape = [images, 1].into_iter().chain(reached.iter().map(Range::len));
    let images = last_axes(signals, &reached).reshape(Vec::from_iter(image_shape));
    let weights = kernel.flip(..).expand_dims([0, 1]);
    let sums = nn::conv_with(images, weights, ConvOptions::new().padding(padding));
    Ok(sums.reshape(Vec::from_iter(batch.iter().copied().chain(kept.iter().map(Range::len)))))
}

fn by_transforms(
    signals: &Tensor,
    kernel: &Tensor,
    kept: &[Range<usize>],
    points: &[usize],
) -> Tensor {
    let options = || FftnOptions::new().s(points);
    let circular = if signals.is_complex() {
        let [signals, kernel] = [signals, kernel].map(|it| fft::fftn_with(it, .., options()));
        fft::ifftn_with(&(signals * kernel), .., options())
    } else {
        let [signals, kernel] = [signals, kernel].map(|it| fft::rfftn_with(it, .., options()));
        fft::irfftn_with(&(signals * kernel), .., options())
    };
    last_axes(&circular, kept)
}

/// Real transforms of even length cost half as much on the CPU.
fn even_fast_length(least: usize) -> usize {
    if least == 1 { 1 } else { fft::next_fast_len(least.div_ceil(2)).saturating_mul(2) }
}

fn product(lengths: impl Iterator<Item = usize>) -> f64 {
    lengths.map(|length| length as f64).product()
}

fn last_axes(x: &Tensor, ranges: &[Range<usize>]) -> Tensor {
    let ranges = ranges.iter().cloned().map(SliceItem::from);
    x.slice(Vec::from_iter([SliceItem::Ellipsis].into_iter().chain(ranges)))
}
