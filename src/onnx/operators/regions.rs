//! Pools over regions of interest.
//!
//! How many samples a bin has may depend on its region's size. Then each run reads the largest
//! count from the device, and the bins that have fewer repeat their last.

use super::call::{bad_node, required};
use super::convolution::count;
use super::normalization::wide;
use super::recurrent::{lengths, shaped};
use super::sampling::{Outside, Taps, sampled_lengths, weighted};
use super::sliding::{plane_size, sizes};
use super::{Call, Operator, waiting};
use crate::onnx::value::Value;
use crate::{DType, Result, Tensor, s};

/// The most samples along one side of a bin.
const MAX_SAMPLES: usize = 4096;

pub const OPERATORS: &[Operator] = &[
    waiting("MaxRoiPool", 2, |call| Box::pin(max_pool(call)))
        .attributes(&["pooled_shape", "spatial_scale"]),
    waiting("RoiAlign", 3, |call| Box::pin(align(call)))
        .attributes(&[
            "coordinate_transformation_mode",
            "mode",
            "output_height",
            "output_width",
            "sampling_ratio",
            "spatial_scale",
        ])
        .choices(&[
            ("coordinate_transformation_mode", &["half_pixel", "output_half_pixel"]),
            ("mode", &["avg", "max"]),
        ]),
];

/// The regions as `[regions, corners, axes]` in the input's pixels, with the rows' axis first.
fn corners(call: &Call, regions: &Tensor) -> Result<Tensor> {
    let scaled = wide(regions)? * call.float("spatial_scale")?.unwrap_or(1.0);
    Ok(scaled.reshape([lengths::<2>(regions)?[0], 2, 2]).flip(2))
}

/// The largest of `counts`, and at least 1. A number that is the same for all is not read back.
async fn most(counts: Tensor) -> Result<usize> {
    let largest = match counts.node()?.as_scalar() {
        Some(number) => number,
        None if counts.size()? == 0 => return Ok(1),
        None => Value::deferred(counts.max(..)).fetched().await?.number()?,
    };
    match largest.to_f64().max(1.0) as usize {
        count @ ..=MAX_SAMPLES => Ok(count),
        count => {
            Err(bad_node(format!("a bin is {count} samples wide, and the most is {MAX_SAMPLES}")))
        }
    }
}

/// Sets `[regions, samples, bins]` along the rows against the same along the columns, as
/// `[regions, row bins, column bins, row samples, column samples]`.
fn crossed(rows: &Tensor, columns: &Tensor) -> [Tensor; 2] {
    let (rows, columns) = (rows.swapaxes(1, 2), columns.swapaxes(1, 2));
    [rows.expand_dims([2, 4]), columns.expand_dims([1, 3])]
}

/// The pixels at the [`crossed`] indices, with the channels on a new last axis.
fn pixels(x: &Tensor, images: &Tensor, rows: &Tensor, columns: &Tensor) -> Result<Tensor> {
    let [count, channels, height, width] = lengths(x)?;
    let [rows, columns] = crossed(rows, columns);
    // Picking from a list makes an image that is not there an error.
    let starts = Tensor::arange(count).take(images, 0).expand_dims([1, 2, 3, 4]) * height;
    let all = plane_size(&[count, height, width])?;
    Ok(x.moveaxis(1, -1).reshape([all, channels]).take((starts + rows) * width + columns, 0))
}

async fn align(call: &Call<'_>) -> Result<Vec<Value>> {
    let (x, regions) = call.alike(0, 1)?;
    let ([rows, _], sides) = (lengths(regions)?, sampled_lengths(x)?);
    lengths::<4>(x)?;
    shaped(call, 1, &[rows, 4])?;
    let images = required("batch_indices", shaped(call, 2, &[rows])?)?;
    let is_centered = match call.string("coordinate_transformation_mode")? {
        Some(mode) => mode == "half_pixel",
        None => call.opset >= 16,
    };
    let corners = corners(call, regions)? - if is_centered { 0.5 } else { 0.0 };
    let is_max = call.string("mode")? == Some("max");

    let mut axes = Vec::new();
    for (axis, name) in ["output_height", "output_width"].into_iter().enumerate() {
        let [start, end] = [0, 1].map(|corner| corners.slice(s![.., corner, axis, None, None]));
        let size = if is_centered { end - &start } else { (end - &start).maximum(1) };
        let (bins, dtype) = (count(call, name, Some(1))?, size.dtype()?);
        let counts = match call.int("sampling_ratio")? {
            Some(ratio @ 1..) => Tensor::full_with([rows, 1, 1], ratio, DType::I32),
            _ => -(-size.ceil().clip(0, 1 << 30).astype(DType::I32)).floor_divide(bins),
        };
        let samples = most(counts.clone()).await?;
        let (sample, divisor) =
            (Tensor::arange(samples).expand_dims(1), counts.maximum(1).astype(dtype));
        let within = (sample.minimum(&counts - 1).astype(dtype) + 0.5) / &divisor;
        let places = start + (Tensor::arange(bins).astype(dtype) + within) * (size / bins);
        let is_inside = places.greater_equal(-1) & places.less_equal(sides[axis]);
        let share = match is_max {
            true => (is_inside & counts.greater(0)).astype(dtype),
            false => (is_inside & sample.less(&counts)).astype(dtype) / divisor,
        };
        let places = places.clip(0, sides[axis] - 1);
        let Taps { indices, weights } =
            Taps::around(&places, sides[axis], "linear", Outside::Border)?;
        let merged = |taps: Tensor| taps.reshape([rows, 2 * samples, bins]);
        axes.push((merged(indices), merged(weights * share.expand_dims(1))));
    }
    let [down, across] = crossed(&axes[0].1, &axes[1].1);
    let values = pixels(&wide(x)?, images, &axes[0].0, &axes[1].0)?;
    let terms = weighted(values, &(down * across).expand_dims(-1));
    // ONNX takes the largest weighted pixel, not the largest sample.
    let pooled = if is_max { terms.max([3, 4]) } else { terms.sum([3, 4]) };
    Ok(vec![Value::deferred(pooled.moveaxis(-1, 1).astype(x.dtype()?))])
}

async fn max_pool(call: &Call<'_>) -> Result<Vec<Value>> {
    let (x, regions) = call.pair()?;
    let ([rows, _], sides) = (lengths(regions)?, sampled_lengths(x)?);
    lengths::<4>(x)?;
    shaped(call, 1, &[rows, 5])?;
    required("pooled_shape", call.ints("pooled_shape")?)?;
    let corners = corners(call, &regions.slice(s![.., 1..]))?.clip(-(1 << 30), 1 << 30);
    let corners = (corners.abs() + 0.5).floor().copysign(corners).astype(DType::I64);

    let mut axes = Vec::new();
    for (axis, bins) in sizes(call, "pooled_shape", 2, 1)?.into_iter().enumerate() {
        let [start, end] = [0, 1].map(|corner| corners.slice(s![.., corner, axis, None, None]));
        let (size, bin) = ((end - &start + 1).maximum(1), Tensor::arange(bins));
        let edge = |scaled: Tensor| {
            (scaled.floor_divide(bins) + &start).clip(0, sides[axis]).astype(DType::I32)
        };
        let (first, end) = (edge(&bin * &size), edge((bin + 1) * size + (bins - 1)));
        let sample = Tensor::arange(most(&end - &first).await?).expand_dims(1);
        axes.push(((&first + sample).minimum(&end - 1).maximum(0), end.less_equal(first)));
    }
    let images = regions.slice(s![.., 0]).astype(DType::I32);
    let [no_rows, no_columns] = crossed(&axes[0].1, &axes[1].1);
    let values = pixels(x, &images, &axes[0].0, &axes[1].0)?;
    let pooled = (no_rows | no_columns).expand_dims(-1).where_(0, values).max([3, 4]);
    Ok(vec![Value::deferred(pooled.moveaxis(-1, 1))])
}
