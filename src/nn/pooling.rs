//! Pooling: the maximum of a view of windows, and the mean as a depthwise convolution with ones.

use warpweft_core::kernel::{Access, SpatialAxis};
use warpweft_core::{integer_range, refuse_complex};

use super::FloatType;
use super::convolution::convolve;
use super::sliding::{Fit, Padding, Placed, Sliding, result_shape, spatial_lengths};
use crate::ops::{axis_length, bad_argument};
use crate::scope::try_op;
use crate::{ArangeOptions, DType, Number, PadOptions, PerAxis, Result, Shape, Tensor, keep};

/// Settings for [`max_pool_with`] and [`avg_pool_with`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PoolOptions {
    sliding: Sliding,
    ceil_mode: bool,
    skips_padding: bool,
}

impl PoolOptions {
    /// Whole windows that lie side by side, with no padding.
    pub fn new() -> Self {
        Self::default()
    }

    /// The step between windows. The default is their size.
    pub fn stride(mut self, stride: impl Into<PerAxis<usize>>) -> Self {
        self.sliding.stride = Some(stride.into());
        self
    }

    /// How far windows may reach past the input. Padding never wins a maximum, and is 0 in a mean.
    pub fn padding(mut self, padding: impl Into<Padding>) -> Self {
        self.sliding.padding = padding.into();
        self
    }

    /// The step between a window's elements.
    pub fn dilation(mut self, dilation: impl Into<PerAxis<usize>>) -> Self {
        self.sliding.dilation = Some(dilation.into());
        self
    }

    /// Keeps a last window that runs past the end of the padding, unless it starts after the input.
    pub fn ceil_mode(self, ceil_mode: bool) -> Self {
        Self { ceil_mode, ..self }
    }

    /// Whether a mean counts the padding among its elements, as by default it does.
    pub fn count_include_pad(self, counts: bool) -> Self {
        Self { skips_padding: !counts, ..self }
    }

    /// The windows along each spatial axis, and the result's shape.
    fn place(&self, input: &Shape, window: &PerAxis<usize>) -> Result<(Vec<Placed>, Shape)> {
        let taps = window.resolve("window", spatial_lengths(input)?.len())?;
        if taps.contains(&0) {
            return Err(bad_argument("window", 0, "at least 1"));
        }
        let mut sliding = self.sliding.clone();
        sliding.stride.get_or_insert_with(|| window.clone());
        let placed =
            sliding.place(input, &taps, if self.ceil_mode { Fit::Ceil } else { Fit::Floor })?;
        let shape = result_shape([input[0], input[1]], &placed)?;
        Ok((placed, shape))
    }
}

/// The length that the windows cover, from the start of the padding.
fn reach(axis: &SpatialAxis) -> u64 {
    axis.output.saturating_sub(1) * axis.stride + (axis.taps - 1) * axis.dilation + 1
}

/// The greatest value in each `window` of `[batch, channels, lengths..]`, over 1 to 3 axes.
///
/// ```
/// # use warpweft::*;
/// assert_eq!(nn::max_pool([[[1, 5, 4, 2, 9]]], 2).to_vec::<i32>()?, [5, 4]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
#[doc(alias = "max_pool1d", alias = "max_pool2d", alias = "max_pool3d")]
pub fn max_pool(x: impl Into<Tensor>, window: impl Into<PerAxis<usize>>) -> Tensor {
    max_pool_with(x, window, PoolOptions::new())
}

/// [`max_pool`] with a stride, padding or dilation.
///
/// ```
/// # use warpweft::{*, nn::*};
/// let options = PoolOptions::new().stride(2).padding(1);
/// assert_eq!(max_pool_with([[[-1, -5, -4, -2]]], 3, options).to_vec::<i32>()?, [-1, -2]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn max_pool_with(
    x: impl Into<Tensor>,
    window: impl Into<PerAxis<usize>>,
    options: PoolOptions,
) -> Tensor {
    let (x, window) = (x.into(), window.into());
    try_op("max_pool", || {
        let (placed, shape) = options.place(&x.shape()?, &window)?;
        let least = match refuse_complex(x.dtype()?)? {
            DType::Bool => Number::from(false),
            dtype if dtype.is_integer() => Number::from(integer_range(dtype).0 as i64),
            _ => Number::from(f64::NEG_INFINITY),
        };
        if shape.size() == 0 {
            return least.fill(shape, x.dtype()?);
        }
        // One axis at a time takes fewer comparisons, and all but the last run along whole rows.
        let mut axes = (2..).zip(&placed);
        axes.try_fold(x, |x, (position, it)| max_along(&x, position, &it.axis, least))?.into_node()
    })
}

fn max_along(x: &Tensor, position: usize, axis: &SpatialAxis, least: Number) -> Result<Tensor> {
    let mut widths = vec![(0, 0); x.ndim()?];
    let after = reach(axis).saturating_sub(axis.before + axis.input);
    widths[position] = (axis_length(axis.before.into())?, axis_length(after.into())?);
    let padded = x.pad_with(widths, PadOptions::new().constant_value(least));

    let (mut dims, mut layout) = (padded.shape()?.to_vec(), Access::contiguous(&padded.shape()?));
    dims[position] = axis.output as usize;
    dims.push(axis.taps as usize);
    layout.strides.push(layout.strides[position] * axis.dilation as i64);
    layout.strides[position] *= axis.stride as i64;
    Ok(Tensor::new(padded.node()?.view(Shape::new(&dims)?, layout)).max(-1))
}

/// The mean of each `window` of `[batch, channels, lengths..]`, over 1 to 3 axes, as a float.
///
/// ```
/// # use warpweft::*;
/// assert_eq!(nn::avg_pool([[[1, 5, 4, 1, 9]]], 2).to_vec::<f32>()?, [3.0, 2.5]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
#[doc(alias = "avg_pool1d", alias = "avg_pool2d", alias = "avg_pool3d")]
pub fn avg_pool(x: impl Into<Tensor>, window: impl Into<PerAxis<usize>>) -> Tensor {
    avg_pool_with(x, window, PoolOptions::new())
}

/// [`avg_pool`] with a stride, padding or dilation.
///
/// ```
/// # use warpweft::{*, nn::*};
/// let options = PoolOptions::new().padding(1).count_include_pad(false);
/// assert_eq!(avg_pool_with([[[8, 1, 3]]], 2, options).to_vec::<f32>()?, [8.0, 2.0]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn avg_pool_with(
    x: impl Into<Tensor>,
    window: impl Into<PerAxis<usize>>,
    options: PoolOptions,
) -> Tensor {
    let (x, window) = (x.into(), window.into());
    try_op("avg_pool", || {
        let (placed, shape) = options.place(&x.shape()?, &window)?;
        let float = FloatType::of([&x])?;
        let x = float.widen(&x);
        let is_whole = |Placed { axis, .. }: &Placed| {
            *axis == SpatialAxis { input: axis.input, taps: axis.input, ..SpatialAxis::UNIT }
        };
        if placed.iter().all(is_whole) {
            return float.round(&x.mean(keep(Vec::from_iter(2..shape.len()))));
        }
        let taps = placed.iter().map(|it| it.axis.taps as usize);
        let ones = Tensor::ones_with(
            Vec::from_iter([shape[1], shape[1].min(1)].into_iter().chain(taps)),
            x.dtype()?,
        );
        let sums = Tensor::new(convolve(&x, &ones, shape[1].max(1), &placed, false, shape));
        let counts = placed.iter().map(|it| float.widen(&counted(it, options.skips_padding)));
        float.round(
            &(sums
                / counts
                    .reduce(|outer, inner| outer.expand_dims(-1) * inner)
                    .expect("there is an axis")),
        )
    })
}

/// How many elements of each window count, as a vector that may have length 1.
fn counted(Placed { axis, after }: &Placed, skips_padding: bool) -> Tensor {
    let end = axis.before + axis.input;
    let (start, end) = if skips_padding { (axis.before, end) } else { (0, end + after) };
    let dtype = if reach(axis).max(end) < 1 << 30 { DType::I32 } else { DType::I64 };
    if start == 0 && reach(axis) <= end {
        return Tensor::full_with([1], axis.taps, dtype);
    }
    let firsts = Tensor::arange_with(axis.output, ArangeOptions::new().dtype(dtype)) * axis.stride;
    let taps_before = |bound: u64| {
        let distance = -&firsts + (bound + axis.dilation - 1);
        let taps = if axis.dilation == 1 { distance } else { distance.floor_divide(axis.dilation) };
        taps.clip(0, axis.taps)
    };
    taps_before(end) - taps_before(start)
}
