//! Normalisations. They are computed in at least `f32`, and rounded once.

use super::call::bad_node;
use super::convolution::count;
use super::sliding::spatial_lengths;
use super::{Call, Lowered, Operator, operator};
use crate::operand::{inexact, widened};
use crate::{Axes, DType, Result, Tensor, keep};

const OVER_LAST_AXES: &[&str] = &["axis", "epsilon", "stash_type"];

pub const OPERATORS: &[Operator] = &[
    operator("BatchNormalization", 5, batch).attributes(&[
        "epsilon",
        "momentum",
        "spatial",
        "training_mode",
    ]),
    operator("GroupNormalization", 3, group)
        .attributes(&["epsilon", "num_groups", "stash_type"])
        .type_attributes(&["stash_type"]),
    operator("InstanceNormalization", 3, instance).attributes(&["epsilon"]),
    operator("LRN", 1, local_response).attributes(&["alpha", "beta", "bias", "size"]),
    operator("LayerNormalization", 3, layer)
        .attributes(OVER_LAST_AXES)
        .type_attributes(&["stash_type"]),
    operator("LpNormalization", 1, lp).attributes(&["axis", "p"]),
    operator("MeanVarianceNormalization", 1, mean_variance).attributes(&["axes", "epsilon"]),
    operator("RMSNormalization", 2, root_mean_square)
        .attributes(OVER_LAST_AXES)
        .type_attributes(&["stash_type"]),
];

/// `x` as floats of at least 32 bits.
pub fn wide(x: &Tensor) -> Result<Tensor> {
    Ok(x.astype(widened(inexact(x.dtype()?))))
}

/// Applies `formula` to the [`wide`] first input, and converts the result to that input's type.
pub fn in_floats(call: &Call, formula: impl FnOnce(&Tensor) -> Result<Tensor>) -> Lowered {
    let x = call.input(0)?;
    Ok(vec![formula(&wide(x)?)?.astype(x.dtype()?)])
}

/// The type that an attribute names. 0 names none.
pub fn chosen_type(call: &Call, name: &'static str) -> Result<Option<DType>> {
    if call.int(name)? == Some(0) { Ok(None) } else { call.element_type(name) }
}

/// `x` in the type that an attribute asks for, if that is more precise.
pub fn at_least(call: &Call, name: &'static str, x: &Tensor) -> Result<Tensor> {
    Ok(if chosen_type(call, name)? == Some(DType::F64) { x.astype(DType::F64) } else { x.clone() })
}

/// The norm whose order is the attribute `p`.
pub fn lp_norm(call: &Call, x: &Tensor, axes: impl Into<Axes>) -> Result<Tensor> {
    Ok(match count(call, "p", Some(2))? {
        1 => x.abs().sum(axes),
        2 => x.square().sum(axes).sqrt(),
        p => x.abs().pow(p).sum(axes).pow((p as f64).recip()),
    })
}

fn inverse_deviation(call: &Call, variance: Tensor) -> Result<Tensor> {
    Ok((variance + call.float("epsilon")?.unwrap_or(1e-5)).sqrt().reciprocal())
}

/// `x` with a mean of 0 and a variance of 1, then its mean and its inverse deviation.
fn standardize(call: &Call, x: &Tensor, axes: Vec<usize>) -> Result<[Tensor; 3]> {
    let (x, axes) = (at_least(call, "stash_type", x)?, keep(axes));
    let mean = x.mean(&axes);
    let centered = x - &mean;
    let inverse = inverse_deviation(call, centered.square().mean(&axes))?;
    Ok([centered * &inverse, mean, inverse])
}

/// An input that has the shape of `x` along `rank` axes from its channels on, made to broadcast.
fn per_channel(call: &Call, position: usize, x: &Tensor, rank: usize) -> Result<Tensor> {
    let (values, shape) = (call.input(position)?, x.shape()?);
    let (own, mut lengths) = (values.shape()?, shape.get(1..=rank).unwrap_or(&[1]).to_vec());
    if own[..] != lengths[..] {
        return Err(bad_node(format!("input {position} is {own}, not {lengths:?}")));
    }
    lengths.resize(shape.len().saturating_sub(1), 1);
    Ok(values.astype(x.dtype()?).reshape(lengths))
}

fn scaled_and_shifted(call: &Call, x: &Tensor) -> Result<Tensor> {
    Ok(x * per_channel(call, 1, x, 1)? + per_channel(call, 2, x, 1)?)
}

fn batch(call: &Call) -> Lowered {
    let (x, dtype) = (wide(call.input(0)?)?, call.input(0)?.dtype()?);
    let rank = if call.flag("spatial", true)? { 1 } else { x.ndim()?.max(2) - 1 };
    let parameter = |position| per_channel(call, position, &x, rank);
    let normalize = |mean: &Tensor, variance: &Tensor| -> Result<Tensor> {
        let factor = parameter(1)? * inverse_deviation(call, variance.clone())?;
        Ok(((&x - mean) * factor + parameter(2)?).astype(dtype))
    };
    let running = [parameter(3)?, parameter(4)?];
    // Before opset 14, asking for the statistics is what selects training.
    if !call.flag("training_mode", call.opset < 14 && call.outputs > 1)? {
        return Ok(vec![normalize(&running[0], &running[1])?]);
    }
    let axes = keep(Vec::from_iter((0..x.ndim()?).filter(|axis| !(1..=rank).contains(axis))));
    let current = [x.mean(&axes), x.var(&axes)];
    let momentum = f64::from(call.float("momentum")?.unwrap_or(0.9));
    let updated = [0, 1].map(|at| &running[at] * momentum + &current[at] * (1.0 - momentum));
    let (shape, dtype) = (call.input(3)?.shape()?, call.input(3)?.dtype()?);
    let mut outputs = vec![normalize(&current[0], &current[1])?];
    outputs.extend(updated.iter().chain(&current).map(|it| it.reshape(&shape).astype(dtype)));
    Ok(outputs)
}

fn instance(call: &Call) -> Lowered {
    in_floats(call, |x| {
        let axes = Vec::from_iter(2..2 + spatial_lengths(x)?.len());
        scaled_and_shifted(call, &standardize(call, x, axes)?[0])
    })
}

fn group(call: &Call) -> Lowered {
    in_floats(call, |x| {
        let (shape, groups) = (x.shape()?, count(call, "num_groups", None)?);
        if !shape.get(1).is_some_and(|channels| channels.is_multiple_of(groups)) {
            return Err(bad_node(format!("the channels of {shape} are not {groups} groups")));
        }
        let grouped = x.reshape([&[shape[0], groups, shape[1] / groups], &shape[2..]].concat());
        let [standard, ..] = standardize(call, &grouped, Vec::from_iter(2..=shape.len()))?;
        // Before opset 21, the scale and the bias have a value for each group.
        match call.opset < 21 {
            true => Ok(scaled_and_shifted(call, &standard)?.reshape(shape)),
            false => scaled_and_shifted(call, &standard.reshape(shape)),
        }
    })
}

fn last_axes(call: &Call) -> Result<Vec<usize>> {
    Ok(Vec::from_iter(call.axis(-1)?..call.input(0)?.ndim()?))
}

fn layer(call: &Call) -> Lowered {
    let (x, scale) = call.pair()?;
    let [standard, mean, inverse] = standardize(call, &wide(x)?, last_axes(call)?)?;
    let mut y = standard * scale.broadcast_to(x.shape()?);
    if let Some(bias) = call.optional_input(2) {
        y += bias.broadcast_to(x.shape()?);
    }
    let stash = chosen_type(call, "stash_type")?.unwrap_or(DType::F32);
    Ok(vec![y.astype(x.dtype()?), mean.astype(stash), inverse.astype(stash)])
}

fn root_mean_square(call: &Call) -> Lowered {
    let (x, scale) = (at_least(call, "stash_type", &wide(call.input(0)?)?)?, call.input(1)?);
    let inverse = inverse_deviation(call, x.square().mean(keep(last_axes(call)?)))?;
    Ok(vec![(&x * inverse * scale.broadcast_to(x.shape()?)).astype(scale.dtype()?)])
}

fn mean_variance(call: &Call) -> Lowered {
    in_floats(call, |x| {
        let axes = call.ints("axes")?.unwrap_or(vec![0, 2, 3]);
        let axes = if axes.is_empty() { keep(..) } else { keep(axes) };
        Ok((x - x.mean(&axes)) / (x.std(&axes) + call.float("epsilon")?.unwrap_or(1e-9)))
    })
}

fn lp(call: &Call) -> Lowered {
    in_floats(call, |x| {
        if x.size()? == 0 {
            return Ok(x.clone());
        }
        // Dividing by the largest magnitude first keeps the powers from overflowing or vanishing.
        let axis = keep(call.axis(-1)?);
        let peak = x.abs().max(&axis);
        let x = x / (peak.greater(0) & peak.isfinite()).where_(&peak, 1);
        Ok(&x / peak.equal(0).where_(1, lp_norm(call, &x, axis)?))
    })
}

fn local_response(call: &Call) -> Lowered {
    in_floats(call, |x| {
        let (shape, size) = (x.shape()?, count(call, "size", None)?);
        let Some(&channels) = shape.get(1) else {
            return Err(bad_node(format!("{shape} has no axis of channels")));
        };
        if channels == 0 {
            return Ok(x.clone());
        }
        let [before, after] = [(size - 1) / 2, size / 2].map(|reach| reach.min(channels));
        let mut widths = vec![(0, 0); shape.len()];
        widths[1] = (before, after);
        let sums = x.square().pad(widths).sliding_window_view(before + 1 + after, 1).sum(-1);
        let alpha = f64::from(call.float("alpha")?.unwrap_or(1e-4)) / size as f64;
        let base = sums * alpha + call.float("bias")?.unwrap_or(1.0);
        Ok(x / base.pow(call.float("beta")?.unwrap_or(0.75)))
    })
}
