//! Pools over windows and over whole planes, and `MaxUnpool`.

use super::call::{bad_node, required};
use super::normalization::{in_floats, lp_norm};
use super::sliding::{AUTO_PAD, Sliding, spatial_lengths};
use super::{Call, Lowered, Operator, operator};
use crate::nn::{self, PoolOptions};
use crate::onnx::unsupported;
use crate::{ArangeOptions, Axes, DType, Result, Tensor, keep};

/// The attributes of every pool, and one of its own.
const fn attributes(own: &'static str) -> [&'static str; 7] {
    ["auto_pad", "ceil_mode", "dilations", "kernel_shape", "pads", "strides", own]
}

pub const OPERATORS: &[Operator] = &[
    operator("AveragePool", 1, average_pool)
        .attributes(&attributes("count_include_pad"))
        .choices(AUTO_PAD)
        .max_spatial_axes(3),
    operator("GlobalAveragePool", 1, |call| Ok(vec![call.input(0)?.mean(planes(call)?)])),
    operator("GlobalLpPool", 1, |call| in_floats(call, |x| lp_norm(call, x, planes(call)?)))
        .attributes(&["p"]),
    operator("GlobalMaxPool", 1, |call| Ok(vec![call.input(0)?.max(planes(call)?)])),
    operator("LpPool", 1, lp_pool).attributes(&attributes("p")).choices(AUTO_PAD),
    operator("MaxPool", 1, max_pool)
        .attributes(&attributes("storage_order"))
        .choices(AUTO_PAD)
        .max_spatial_axes(3),
    operator("MaxUnpool", 3, max_unpool)
        .attributes(&["kernel_shape", "pads", "strides"])
        .shape_operands(&[2]),
];

fn planes(call: &Call) -> Result<Axes> {
    Ok(keep(Vec::from_iter(2..call.input(0)?.ndim()?)))
}

fn options(sliding: &Sliding) -> Result<PoolOptions> {
    Ok(PoolOptions::new()
        .stride(sliding.each(|it| it.stride)?)
        .dilation(sliding.each(|it| it.dilation)?)
        .padding(sliding.pads()?)
        .ceil_mode(sliding.axes[0].rounds_up))
}

fn average_pool(call: &Call) -> Lowered {
    let sliding = Sliding::of_pool(call)?;
    let options = options(&sliding)?.count_include_pad(call.flag("count_include_pad", false)?);
    Ok(vec![nn::avg_pool_with(call.input(0)?, sliding.each(|it| it.taps)?, options)])
}

fn lp_pool(call: &Call) -> Lowered {
    let sliding = Sliding::of_pool(call)?;
    in_floats(call, |x| lp_norm(call, &sliding.windows(&sliding.pad(x, 0)?)?, sliding.last()))
}

fn max_pool(call: &Call) -> Lowered {
    let (x, sliding) = (call.input(0)?, Sliding::of_pool(call)?);
    let peaks = nn::max_pool_with(x, sliding.each(|it| it.taps)?, options(&sliding)?);
    if call.outputs < 2 {
        return Ok(vec![peaks]);
    }
    // Padding has the largest position, so it does not matter what it equals.
    let (windows, plane) = (sliding.windows(&sliding.pad(x, 0)?)?, sliding.plane()?);
    let is_peak = windows.equal(peaks.expand_dims(sliding.last())) | windows.not_equal(&windows);
    let mut firsts = is_peak.where_(sliding.positions()?, plane).min(sliding.last());
    if call.flag("storage_order", false)? {
        let (mut rows, mut columns) = (firsts.clone(), firsts.zeros_like());
        for length in sliding.each(|it| it.length)?.into_iter().rev() {
            (rows, columns) = (rows.floor_divide(length), columns * length + &rows % length);
        }
        firsts = columns;
    }
    let mut shape = x.shape()?.to_vec();
    shape[2..].fill(1);
    let count = shape[0] as u64 * shape[1] as u64;
    let planes = Tensor::arange_with(count, ArangeOptions::new().dtype(DType::I64)).reshape(shape);
    Ok(vec![peaks, planes * plane + firsts])
}

fn max_unpool(call: &Call) -> Lowered {
    let (x, indices) = (call.input(0)?, call.input(1)?);
    let (own, picks) = (x.shape()?, indices.shape()?);
    if own != picks {
        return Err(bad_node(format!("its values are {own} and its indices {picks}")));
    }
    let taps = required("kernel_shape", call.ints("kernel_shape")?)?;
    let lengths = Sliding::read(call, &spatial_lengths(x)?, taps)?
        .each(|it| (it.length - 1) * it.stride + it.taps - it.before - it.after)?;
    let shape = [&own[..2], &lengths].concat();
    if let Some(other) = call.lengths("output_shape", 2)?.filter(|given| *given != shape) {
        // ONNX's test cases count the indices within `shape`, and its reference evaluator otherwise.
        return Err(unsupported([format!(
            "MaxUnpool to {other:?}, where its windows make {shape:?}"
        )]));
    }
    let zeros = Tensor::zeros_with(&shape, x.dtype()?).flatten();
    Ok(vec![zeros.put(indices.flatten(), x.flatten(), 0).reshape(shape)])
}
