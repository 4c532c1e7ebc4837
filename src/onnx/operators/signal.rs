//! Fourier transforms and their windows. A complex number is a last axis of two.

use std::f64::consts::TAU;

use super::call::{bad_node, required, to_axis};
use super::{Call, Lowered, Operator, operator};
use crate::axes::resolve_axis;
use crate::fft::{self, FftOptions};
use crate::{DType, Result, SlidingWindowOptions, Tensor, s};

const MAX_MEL_BANDS: usize = 1 << 20;

pub const OPERATORS: &[Operator] = &[
    window("BlackmanWindow", |call| cosine_sum(call, &[0.42, -0.5, 0.08])),
    operator("DFT", 3, dft).attributes(&["axis", "inverse", "onesided"]).shape_operands(&[1, 2]),
    window("HammingWindow", hamming).attributes(&["alpha", "beta", "periodic", "output_datatype"]),
    window("HannWindow", |call| cosine_sum(call, &[0.5, -0.5])),
    operator("MelWeightMatrix", 5, mel_weight_matrix)
        .attributes(&["output_datatype"])
        .type_attributes(&["output_datatype"])
        .shape_operands(&[0, 1, 2, 3, 4]),
    operator("STFT", 4, stft).attributes(&["onesided"]).shape_operands(&[1, 3]),
];

const fn window(name: &'static str, lower: fn(&Call) -> Lowered) -> Operator {
    operator(name, 1, lower)
        .attributes(&["periodic", "output_datatype"])
        .type_attributes(&["output_datatype"])
        .shape_operands(&[0])
}

/// The output's type, and the one to compute in.
fn output_types(call: &Call) -> Result<(DType, DType)> {
    let dtype = call.element_type("output_datatype")?.unwrap_or(DType::F32);
    Ok((dtype, if dtype == DType::F64 { dtype } else { DType::F32 }))
}

/// `weights[k]` multiplies the cosine that makes `k` turns.
fn cosine_sum(call: &Call, weights: &[f64]) -> Lowered {
    let (size, (dtype, working)) =
        (required("size", call.length("size", 0)?)?, output_types(call)?);
    let period = size as f64 - if call.flag("periodic", true)? { 0.0 } else { 1.0 };
    let angles = Tensor::arange(size).astype(working) * (TAU / period);
    let mut sum = angles.full_like(weights[0]);
    for (turns, &weight) in weights.iter().enumerate().skip(1) {
        sum += (&angles * turns).cos() * weight;
    }
    Ok(vec![sum.astype(dtype)])
}

fn hamming(call: &Call) -> Lowered {
    let alpha = if call.opset < 29 { 25.0 / 46.0 } else { 0.54 };
    let beta = call.float("beta")?.map_or(1.0 - alpha, f64::from);
    cosine_sum(call, &[call.float("alpha")?.map_or(alpha, f64::from), -beta])
}

/// The corners of the triangles are whole bins, spaced as ONNX's reference spaces them.
fn mel_weight_matrix(call: &Call) -> Lowered {
    let length = |name, position| required(name, call.length(name, position)?);
    let (bands, points) = (length("num_mel_bins", 0)?, length("dft_length", 1)?);
    if bands > MAX_MEL_BANDS {
        return Err(bad_node(format!("{bands} bands are over the limit of {MAX_MEL_BANDS}")));
    }
    let real =
        |name, position| Ok::<_, crate::Error>(required(name, call.number(position)?)?.0.to_f64());
    let pitch = |hertz: f64| (hertz / 700.0).ln_1p();
    let (low, high) = (pitch(real("lower_edge_hertz", 3)?), pitch(real("upper_edge_hertz", 4)?));
    let rate = real("sample_rate", 2)?;
    let corner = |at: usize| {
        let hertz = 700.0 * (low + (high - low) * at as f64 / (bands + 2) as f64).exp_m1();
        ((points as f64 + 1.0) * hertz / rate).floor()
    };
    let (dtype, working) = output_types(call)?;
    let corners = |first: usize| {
        let bins = (first..first + bands).map(|at| corner(at) as i32);
        Tensor::from(bins.collect::<Vec<_>>()).astype(working)
    };
    let (left, peak, right) = (corners(0), corners(1), corners(2));
    let bins = Tensor::arange(points / 2 + 1).astype(working).expand_dims(1);
    let foot = bins.less(&peak).where_(left, right);
    let slope = bins.equal(&peak).where_(1, (&bins - &foot) / (&peak - &foot));
    let is_inside = (&bins - &peak).abs().less((&foot - &peak).abs()) | bins.equal(&peak);
    Ok(vec![is_inside.where_(slope, 0).astype(dtype)])
}

/// The real or complex values whose parts lie along the last axis.
fn from_parts(parts: &Tensor) -> Result<Tensor> {
    let (shape, part) = (parts.shape()?, |at: i32| parts.slice(s![..., at]));
    match shape.last() {
        Some(1) => Ok(part(0)),
        Some(2) => Ok(Tensor::complex(part(0), part(1))),
        _ => Err(bad_node(format!("the last axis of {shape} is not one or two parts"))),
    }
}

fn to_parts(values: &Tensor, dtype: DType) -> Lowered {
    let parts = match values.dtype()?.is_complex() {
        true => Tensor::stack([values.real(), values.imag()], -1),
        false => values.expand_dims(-1),
    };
    Ok(vec![parts.astype(dtype)])
}

fn dft(call: &Call) -> Lowered {
    let (parts, x) = (call.input(0)?, from_parts(call.input(0)?)?);
    let axis = call.integer("axis", 2)?.unwrap_or(if call.opset < 20 { 1 } else { -2 });
    let axis = resolve_axis(to_axis(axis), parts.ndim()?)? as isize;
    let options =
        call.length("dft_length", 1)?.map_or(FftOptions::new(), |n| FftOptions::new().n(n));
    let values = match (call.flag("inverse", false)?, call.flag("onesided", false)?) {
        (false, false) => fft::fft_with(&x, axis, options),
        (false, true) => fft::rfft_with(&x, axis, options),
        (true, false) => fft::ifft_with(&x, axis, options),
        (true, true) => fft::irfft_with(&x, axis, options),
    };
    to_parts(&values, parts.dtype()?)
}

fn stft(call: &Call) -> Lowered {
    let (given, window) = (call.input(0)?, call.optional_input(2));
    // PyTorch exports real signals with no axis of parts, and ONNX Runtime takes them.
    let signal = if given.ndim()? == 2 { given.clone() } else { from_parts(given)? };
    let shape = signal.shape()?;
    let [_, samples] = *shape else {
        return Err(bad_node(format!("{shape} is not a batch of signals")));
    };
    let own_length = window.map(Tensor::size).transpose()?.map(|size| size as usize);
    let length = call.length("frame_length", 3)?.or(own_length).unwrap_or(samples);
    let step = required("frame_step", call.length("frame_step", 1)?)?;
    let mut frames =
        signal.sliding_window_view_with(length, 1, SlidingWindowOptions::new().step(step));
    if let Some(window) = window {
        frames *= window.reshape([length]);
    }
    let transform = if call.flag("onesided", true)? { fft::rfft } else { fft::fft };
    to_parts(&transform(&frames, -1), given.dtype()?)
}
