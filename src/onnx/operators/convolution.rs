//! Convolutions of floats, and `Gemm`.

use super::call::{bad_node, required, to_length};
use super::sliding::{AUTO_PAD, Slide, Sliding, auto_pad, sizes};
use super::{Call, Lowered, Operator, operator};
use crate::nn::{self, ConvOptions};
use crate::operand::widened;
use crate::{Combine, DType, GemmOptions, Number, PutOptions, Result, Tensor, s};

pub const ATTRIBUTES: &[&str] =
    &["auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"];

pub const OPERATORS: &[Operator] = &[
    operator("Col2Im", 3, col2im)
        .attributes(&["dilations", "pads", "strides"])
        .shape_operands(&[1, 2]),
    operator("Conv", 3, conv).attributes(ATTRIBUTES).choices(AUTO_PAD).max_spatial_axes(3),
    operator("ConvTranspose", 3, conv_transpose)
        .attributes(&[
            "auto_pad",
            "dilations",
            "group",
            "kernel_shape",
            "output_padding",
            "output_shape",
            "pads",
            "strides",
        ])
        .choices(AUTO_PAD)
        .max_spatial_axes(3),
    operator("Gemm", 3, gemm).attributes(&["alpha", "beta", "transA", "transB"]),
];

/// An attribute that counts groups or heads.
pub fn count(call: &Call, name: &'static str, default: Option<i64>) -> Result<usize> {
    match required(name, call.int(name)?.or(default))? {
        0 => Err(bad_node(format!("`{name}` is 0"))),
        count => to_length(name, count),
    }
}

pub fn options(call: &Call, sliding: &Sliding, bias: Option<&Tensor>) -> Result<ConvOptions> {
    let options = ConvOptions::new()
        .stride(sliding.each(|it| it.stride)?)
        .dilation(sliding.each(|it| it.dilation)?)
        .padding(sliding.pads()?)
        .groups(count(call, "group", Some(1))?);
    Ok(bias.into_iter().fold(options, ConvOptions::bias))
}

/// The input and the weights. Constant weights of 16 bits were widened at load.
fn operands<'a>(call: &'a Call) -> Result<(&'a Tensor, &'a Tensor)> {
    let (x, weights) = (call.input(0)?, call.input(1)?);
    match (x.dtype()?, weights.dtype()?) {
        (DType::F16 | DType::BF16, DType::F32) => Ok((x, weights)),
        _ => call.pair(),
    }
}

fn conv(call: &Call) -> Lowered {
    let (x, weights) = operands(call)?;
    let sliding = Sliding::read_filters(call, x, weights)?.padded(call)?;
    let options = options(call, &sliding, call.optional_input(2))?;
    Ok(vec![nn::conv_with(x, weights, options).astype(x.dtype()?)])
}

fn conv_transpose(call: &Call) -> Lowered {
    let (x, weights) = operands(call)?;
    let (mut sliding, mode) = (Sliding::read_filters(call, x, weights)?, auto_pad(call)?);
    let rank = sliding.axes.len();
    let wanted = match call.ints("output_shape")?.map(|shape| shape.len()) {
        // Some exporters give the batch and channel axes too.
        Some(all) if all == rank + 2 => sizes(call, "output_shape", all, 0)?.split_off(2),
        Some(_) => sizes(call, "output_shape", rank, 0)?,
        None if mode.starts_with("SAME") => {
            sliding.axes.iter().map(|it| it.length * it.stride).collect()
        }
        None => Vec::new(),
    };
    let mut extras = sizes(call, "output_padding", rank, 0)?;
    for ((axis, extra), wanted) in sliding.axes.iter_mut().zip(&mut extras).zip(wanted) {
        let surplus = (axis.length - 1) * axis.stride + axis.span() + *extra - wanted;
        axis.pad_by(surplus.max(0), mode);
        *extra -= surplus.min(0);
    }
    let extras = extras.into_iter().map(|extra| to_length("output_padding", extra));
    let options = options(call, &sliding, call.optional_input(2))?
        .output_padding(extras.collect::<Result<Vec<_>>>()?);
    Ok(vec![nn::conv_transpose_with(x, weights, options).astype(x.dtype()?)])
}

fn col2im(call: &Call) -> Lowered {
    let (columns, image) =
        (call.input(0)?, required("image_shape", call.lengths("image_shape", 1)?)?);
    let block = required("block_shape", call.integers("block_shape", 2)?)?;
    let sliding = Sliding::read(call, &image, block)?.padded(call)?;
    let (positions, plane) = (sliding.positions()?, sliding.plane()?);
    let (size, shape) = (positions.size()?, columns.shape()?);
    let blocks: u64 = sliding.each(Slide::count)?.iter().map(|&count| count as u64).product();
    let taps = size / blocks;
    let (images, channels) = match *shape {
        [images, rows, own] if own as u64 == blocks && (rows as u64).is_multiple_of(taps) => {
            (images, (rows as u64 / taps) as usize)
        }
        _ => return Err(bad_node(format!("{shape} is not {blocks} blocks of {taps} elements"))),
    };
    let dtype = columns.dtype()?;
    // The padding is summed in one more position, which is dropped.
    let sums = Tensor::zeros_with([images, channels, plane + 1], widened(dtype)).put_with(
        positions.reshape([blocks, taps]).transpose(),
        columns.reshape([images as u64, channels as u64, taps, blocks]),
        2,
        PutOptions::new().combine(Combine::Add),
    );
    Ok(vec![
        sums.slice(s![..., ..plane])
            .reshape([vec![images, channels], image].concat())
            .astype(dtype),
    ])
}

fn gemm(call: &Call) -> Lowered {
    let (a, b) = call.pair()?;
    let (dtype, is_vector) = (a.dtype()?, a.ndim()? == 1);
    if b.ndim()? != 2 {
        return Err(bad_node(format!("its second input is {}, not a matrix", b.shape()?)));
    }
    let oriented = |x: &Tensor, name| -> Result<Tensor> {
        Ok(if call.flag(name, false)? { x.matrix_transpose() } else { x.clone() })
    };
    let a = if is_vector { a.expand_dims(0) } else { oriented(a, "transA")? };
    // A whole factor keeps a product of integers exact.
    let factor = |value: f32| match dtype.is_integer() && value.fract() == 0.0 {
        true => Number::from(value as i64),
        false => Number::from(value),
    };
    let mut options = call.optional_input(2).into_iter().fold(GemmOptions::new(), GemmOptions::c);
    if let Some(alpha) = call.float("alpha")?.filter(|&alpha| alpha != 1.0) {
        options = options.alpha(factor(alpha));
    }
    if let Some(beta) = call.float("beta")?.filter(|&beta| beta != 1.0) {
        options = options.beta(factor(beta));
    }
    let product = a.gemm_with(oriented(b, "transB")?, options).astype(dtype);
    Ok(vec![if is_vector { product.squeeze(0) } else { product }])
}
