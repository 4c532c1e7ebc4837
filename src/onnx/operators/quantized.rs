//! Quantisation, and products of quantised tensors.
//!
//! A product reads its 8-bit operands as they are. Their zero points are taken out afterwards,
//! with the sums of the rows and columns.

use super::call::{bad_node, to_length};
use super::convolution::{ATTRIBUTES, count, options};
use super::normalization::{chosen_type, wide};
use super::sliding::{AUTO_PAD, Slide, Sliding};
use super::{Call, Lowered, Operator, operator};
use crate::onnx::value::Value;
use crate::operand::{inexact, widened};
use crate::ops::lists::along;
use crate::{DType, Result, Tensor, iinfo, keep, nn};

pub const OPERATORS: &[Operator] = &[
    operator("ConvInteger", 4, |call| Ok(vec![integer_conv(call, [0, 2], [1, 3])?]))
        .attributes(ATTRIBUTES)
        .choices(AUTO_PAD),
    operator("DequantizeLinear", 3, dequantize)
        .attributes(&["axis", "block_size", "output_dtype"])
        .type_attributes(&["output_dtype"]),
    operator("DynamicQuantizeLinear", 1, quantize_dynamically),
    operator("MatMulInteger", 4, |call| matmul(call, [0, 2], [1, 3], Ok)),
    operator("QLinearConv", 9, linear_conv).attributes(ATTRIBUTES).choices(AUTO_PAD),
    operator("QLinearMatMul", 8, linear_matmul),
    // `saturate` concerns only 8-bit floats.
    operator("QuantizeLinear", 3, quantize)
        .attributes(&["axis", "block_size", "output_dtype", "precision", "saturate"])
        .type_attributes(&["output_dtype", "precision"]),
];

/// The shortest rows that are worth a reduction of their own.
const MIN_ROW: usize = 128;

/// The positions of a quantised input and of its zero point.
type Positions = [usize; 2];

/// Rounds `steps`, adds the zero point and saturates to that point's type.
fn to_integers(steps: &Tensor, zero: &Tensor) -> Result<Tensor> {
    let (dtype, steps) = (iinfo(zero.dtype()?)?.dtype, wide(steps)?.round());
    Ok((&steps + zero.astype(steps.dtype()?)).astype(dtype))
}

/// Scales or zero points for the whole first input, each slice of it or each block, made to
/// broadcast over it.
fn spread(call: &Call, values: &Tensor) -> Result<Tensor> {
    if values.size()? == 1 {
        return Ok(values.squeeze(Vec::from_iter(0..values.ndim()?)));
    }
    let (shape, own) = (call.input(0)?.shape()?, values.shape()?);
    let axis = if shape.len() == 1 { 0 } else { call.axis(1)? };
    let block = to_length("block_size", call.int("block_size")?.unwrap_or(0))?;
    let mut needed = vec![shape[axis]];
    if block > 0 {
        needed = shape.to_vec();
        needed[axis] = shape[axis].div_ceil(block);
    }
    if own[..] != needed[..] {
        return Err(bad_node(format!(
            "{shape} needs scales and zero points of {needed:?}, not {own}"
        )));
    }
    Ok(match block {
        0 => values.expand_dims(Vec::from_iter(1..shape.len() - axis)),
        _ => along(&values.repeat(block.min(shape[axis]), axis as isize), axis, ..shape[axis]),
    })
}

fn quantize(call: &Call) -> Lowered {
    let (x, scale) = (call.input(0)?, spread(call, call.input(1)?)?);
    let zero = match (call.optional_input(2), chosen_type(call, "output_dtype")?) {
        (Some(zero), Some(dtype)) if zero.dtype()? != dtype => {
            return Err(bad_node(format!("its zero point is not of the `output_dtype` {dtype}")));
        }
        (Some(zero), _) => spread(call, zero)?,
        (None, dtype) => Tensor::zeros_with([], dtype.unwrap_or(DType::U8)),
    };
    let precision = inexact(chosen_type(call, "precision")?.unwrap_or(scale.dtype()?));
    Ok(vec![to_integers(&(x.astype(precision) / scale.astype(precision)), &zero)?])
}

fn is_known_zero(call: &Call, position: usize) -> Result<bool> {
    call.inputs[position].map_or(Ok(true), Value::is_known_zero)
}

fn dequantize(call: &Call) -> Lowered {
    let (mut steps, scale) = (call.input(0)?.astype(DType::I32), spread(call, call.input(1)?)?);
    if call.optional_input(2).is_some() {
        let zero = spread(call, call.alike(0, 2)?.1)?;
        if !is_known_zero(call, 2)? {
            steps -= zero;
        }
    }
    let dtype = chosen_type(call, "output_dtype")?.unwrap_or(scale.dtype()?);
    Ok(vec![(steps.astype(widened(dtype)) * scale.astype(widened(dtype))).astype(dtype)])
}

fn quantize_dynamically(call: &Call) -> Lowered {
    let x = call.input(0)?;
    let seen = if x.size()? == 0 { Tensor::zeros([1]) } else { x.clone() };
    // The extremes of each row join the kernel that makes the rows, such as a layer norm.
    let (low, high) = match seen.shape()?[..] {
        [_, .., row] if row >= MIN_ROW => (seen.min(-1), seen.max(-1)),
        _ => (seen.clone(), seen),
    };
    let (low, high) = (low.min(..).minimum(0), high.max(..).maximum(0));
    let scale = high.equal(&low).where_(1, (high - &low) / u8::MAX);
    let zero = to_integers(&(-low / &scale), &Tensor::from(0u8))?;
    Ok(vec![to_integers(&(x / &scale), &zero)?, scale, zero])
}

/// An 8-bit input, and its zero point unless that is known to be 0.
fn operand(call: &Call, [values, zero]: Positions) -> Result<(Tensor, Option<Tensor>)> {
    let x = call.input(values)?.clone();
    if !matches!(x.dtype()?, DType::I8 | DType::U8) {
        return Err(bad_node(format!("input {values} is {}, not of 8 bits", x.dtype()?)));
    }
    if call.optional_input(zero).is_none() {
        return Ok((x, None));
    }
    let point = call.alike(values, zero)?.1;
    Ok((x, (!is_known_zero(call, zero)?).then(|| point.clone())))
}

/// `(a - a_zero) @ (b - b_zero)`, for zero points that broadcast over the rows of `a` and over the
/// columns of `b`.
fn centered_product(
    (a, a_zero): (Tensor, Option<Tensor>),
    (b, b_zero): (Tensor, Option<Tensor>),
) -> Result<Tensor> {
    // Each use has a cast of its own, so that no widened copy is worth storing.
    let sums = |x: &Tensor, axis: isize| x.sum(keep(axis)).astype(DType::I32);
    let mut product = a.astype(DType::I32).matmul(b.astype(DType::I32));
    let shape = product.shape()?;
    // Cast after the broadcast, a zero point needs no step of its own.
    let everywhere = |zero: &Tensor| zero.broadcast_to(&shape).astype(DType::I32);
    if let Some(a_zero) = &a_zero {
        product -= everywhere(a_zero) * sums(&b, -2);
    }
    if let Some(b_zero) = &b_zero {
        // The sums wrap, so their length may too.
        let inner = a.shape()?[a.ndim()? - 1] as i32;
        let rows =
            a_zero.iter().fold(sums(&a, -1), |rows, zero| rows - zero.astype(DType::I32) * inner);
        product -= everywhere(b_zero) * rows;
    }
    Ok(product)
}

/// A list of scales or zero points of a left operand has one for each row.
fn per_row(values: &Tensor) -> Result<Tensor> {
    Ok(if values.ndim()? == 1 { values.expand_dims(1) } else { values.clone() })
}

/// `finish` sees matrices, even where an operand is a vector.
fn matmul(
    call: &Call,
    left: Positions,
    right: Positions,
    finish: impl FnOnce(Tensor) -> Result<Tensor>,
) -> Lowered {
    let ((mut a, a_zero), (mut b, b_zero)) = (operand(call, left)?, operand(call, right)?);
    let mut added = Vec::new();
    for (x, axis) in [(&mut a, -2), (&mut b, -1)] {
        if x.ndim()? == 1 {
            *x = x.expand_dims(axis);
            added.push(axis);
        }
    }
    let product = centered_product((a, a_zero.as_ref().map(per_row).transpose()?), (b, b_zero))?;
    Ok(vec![finish(product)?.squeeze(added)])
}

/// The output of a `QLinear` operator, from the sums and the product of its operands' scales.
fn requantize(call: &Call, sums: &Tensor, scale: Tensor) -> Result<Tensor> {
    let [output_scale, zero] = [single(call.input(6)?)?, single(call.input(7)?)?];
    let factor = (scale / output_scale).broadcast_to(sums.shape()?);
    to_integers(&(sums.astype(DType::F32) * factor), &zero)
}

fn linear_matmul(call: &Call) -> Lowered {
    let scale = per_row(&wide(call.input(1)?)?)? * call.input(4)?;
    matmul(call, [0, 2], [3, 5], |sums| requantize(call, &sums, scale))
}

/// A scale or zero point that must be one for the whole tensor.
fn single(values: &Tensor) -> Result<Tensor> {
    match values.size()? {
        1 => Ok(values.reshape::<usize>([])),
        count => Err(bad_node(format!("it has {count} scales or zero points where one is needed"))),
    }
}

/// A value for each filter, or one for all, as a column with `rank` axes.
fn per_filter(values: &Tensor, filters: usize, rank: usize) -> Tensor {
    values.broadcast_to([filters]).expand_dims(Vec::from_iter(1..rank))
}

/// The weights times a matrix of the input's patches, in which padding is the zero point.
fn integer_conv(call: &Call, input: Positions, filters: Positions) -> Result<Tensor> {
    let ((x, x_zero), (weights, weights_zero)) = (operand(call, input)?, operand(call, filters)?);
    let x_zero = x_zero.as_ref().map(single).transpose()?;
    let sliding = Sliding::read_filters(call, &x, &weights)?.padded(call)?;
    let (own, bank, groups) = (x.shape()?, weights.shape()?, count(call, "group", Some(1))?);
    if bank[1].checked_mul(groups) != Some(own[1]) || !bank[0].is_multiple_of(groups) {
        return Err(bad_node(format!("weights of {bank} do not fit {own} in {groups} group(s)")));
    }
    let weights_zero = weights_zero.map(|zero| per_filter(&zero, bank[0], bank.len()));
    // With one filter to a group, no patch is used twice and the weights are few.
    if bank[0] == groups {
        let centered = |x: &Tensor, zero: Option<Tensor>| {
            zero.into_iter().fold(x.astype(DType::I32), |x, zero| x - zero.astype(DType::I32))
        };
        let options = options(call, &sliding, None)?;
        return Ok(nn::conv_with(centered(&x, x_zero), centered(&weights, weights_zero), options));
    }
    let mut padded = sliding.pad(&x, 0)?;
    if let Some(zero) = x_zero.as_ref().filter(|_| padded.shape().is_ok_and(|it| it != own)) {
        let is_inside = sliding.pad(&Tensor::full(&own[2..], true), false)?;
        padded = is_inside.where_(padded, zero.astype(x.dtype()?));
    }
    let (rank, outputs) = (sliding.axes.len(), sliding.each(Slide::count)?);
    let windows = sliding.windows(&padded)?.moveaxis(sliding.last(), Vec::from_iter(2..2 + rank));
    // The windows exist, so these products do not overflow.
    windows.shape()?;
    let product = |lengths: &[usize]| lengths.iter().map(|&length| length as u64).product::<u64>();
    let (inner, groups) = (product(&bank[1..]), groups as u64);
    let patches = windows.reshape([own[0] as u64, groups, inner, product(&outputs)]);
    let grouped = |x: &Tensor, columns| x.reshape([groups, bank[0] as u64 / groups, columns]);
    let weights = (grouped(&weights, inner), weights_zero.map(|zero| grouped(&zero, 1)));
    let sums = centered_product(weights, (patches, x_zero))?;
    Ok(sums.reshape([vec![own[0], bank[0]], outputs].concat()))
}

fn linear_conv(call: &Call) -> Lowered {
    let mut sums = integer_conv(call, [0, 2], [3, 5])?;
    let shape = sums.shape()?;
    let column = |values| per_filter(values, shape[1], shape.len() - 1);
    if let Some(bias) = call.optional_input(8) {
        sums += column(bias);
    }
    Ok(vec![requantize(call, &sums, single(call.input(1)?)? * column(call.input(4)?))?])
}
