//! Fourier transforms, as a chain of the passes in `wgsl/fft`.
//!
//! A length with no prime factor over 7 is transformed directly, and any other as a convolution,
//! by Bluestein's algorithm. Passes go forward only: an inverse conjugates at both ends. Padding,
//! scaling, real data and Bluestein's products all ride on the first load or the last store.

mod factors;
mod pass;

use std::f64::consts::FRAC_PI_2;

use warpweft_core::DType;
use warpweft_core::routine::{Call, Fft, FftForm, Lines, smooth_length};

use crate::{Job, Slot, Target, WORKGROUP};
use factors::{LARGE_TILE, TILE, spans};
use pass::{Passes, Sink, Source};

const ROOTS: &str = include_wgsl!("../../../wgsl/fft/roots.wgsl");
const CHIRP: &str = include_wgsl!("../../../wgsl/fft/chirp.wgsl");
const COMPLEX_BYTES: u64 = 8;
/// The most in a buffer of partial results, unless the lines that share an outer index need more.
const PARTIAL_BYTES: u64 = 32 << 20;

pub fn generate(fft: &Fft, call: &Call, target: &Target) -> Result<Job, String> {
    if call.output.dtype.real() == DType::F64 {
        return Err("shaders cannot compute an FFT's twiddles to f64 accuracy".to_owned());
    }
    let Lines { outer, length, inner } = fft.lines;
    let points = fft.points;
    // Only a contiguous line may take a whole tile.
    let tile = if target.workgroup_bytes >= LARGE_TILE * COMPLEX_BYTES { LARGE_TILE } else { TILE };
    let longest_whole = if inner == 1 { tile } else { 0 };
    let is_direct = spans(points, longest_whole).is_some();
    let padded = if is_direct { points } else { smooth_length(2 * points - 1) as u64 };
    let spans = spans(padded, longest_whole).expect("the padded length has only small factors");

    // Partial results can be several times the input's size, so take as many lines as fit.
    let slab_bytes = padded * inner * COMPLEX_BYTES;
    let has_partials = !is_direct || spans.len() > 1;
    let slabs = if has_partials { (PARTIAL_BYTES / slab_bytes).clamp(1, outer) } else { outer };
    let mut passes = Passes::new(spans, slabs * slab_bytes);
    let weights =
        if is_direct { None } else { Some(bluestein_weights(&mut passes, points, padded)?) };

    let sign = if fft.is_inverse { -1.0 } else { 1.0 };
    for first in (0..outer).step_by(slabs as usize) {
        let lines = Lines { outer: slabs.min(outer - first), length: padded, inner };
        let source = Source {
            start: first * length * inner,
            points,
            is_real: fft.form.reads_real(),
            is_half: fft.form == FftForm::HalfToReal,
            sign,
            weights: weights.map(|weights| weights.chirp),
            ..Source::plain(Slot::Input(0), length)
        };
        let sink = Sink {
            start: first * fft.writes() * inner,
            is_real: fft.form == FftForm::HalfToReal,
            scale: [fft.scale(), fft.scale() * sign],
            weights: source.weights,
            ..Sink::plain(Slot::Output(0), fft.writes())
        };
        if let Some(Weights { spectrum, .. }) = weights {
            let product = passes.spare_after_transform();
            let weighted = Sink { weights: Some(spectrum), ..Sink::plain(product, padded) };
            passes.transform(lines, source, weighted)?;
            passes.transform(lines, Source::plain(product, padded), sink)?;
        } else {
            passes.transform(lines, source, sink)?;
        }
    }
    Ok(passes.job)
}

/// What Bluestein's algorithm multiplies by: at both ends, and between its two transforms.
#[derive(Clone, Copy)]
struct Weights {
    chirp: Slot,
    spectrum: Slot,
}

fn bluestein_weights(passes: &mut Passes, points: u64, padded: u64) -> Result<Weights, String> {
    let job = &mut passes.job;
    let [chirp, spectrum] = [(); 2].map(|()| job.scratch(padded * COMPLEX_BYTES));
    let shader = job.shader([CHIRP, ROOTS].join("\n"), 0, 1);
    let parameters = [points, padded, unit_angle(2 * points)];
    job.dispatch(shader, padded.div_ceil(WORKGROUP), &[chirp], &parameters)?;

    let line = Lines { outer: 1, length: padded, inner: 1 };
    let sink = Sink { scale: [(padded as f64).recip(); 2], ..Sink::plain(spectrum, padded) };
    passes.transform(line, Source::plain(chirp, padded), sink)?;
    Ok(Weights { chirp, spectrum })
}

/// A parameter that the shader reads as an `f32`.
fn float(value: f64) -> u64 {
    (value as f32).to_bits().into()
}

/// The `unit` that `root_of_unity` needs for `order`.
fn unit_angle(order: u64) -> u64 {
    float(FRAC_PI_2 / order as f64)
}
