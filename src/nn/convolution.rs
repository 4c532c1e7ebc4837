//! Convolution and its transpose.

use warpweft_core::graph::Node;
use warpweft_core::kernel::{Convolution, SpatialAxis};

use super::sliding::{Fit, Padding, Placed, Sliding, result_shape, spatial_lengths};
use crate::operand::widened;
use crate::ops::complex::arithmetic::bilinear;
use crate::ops::{bad_argument, bad_shape};
use crate::scope::try_op;
use crate::{PerAxis, Result, Shape, Tensor};

/// Settings for [`conv_with`] and [`conv_transpose_with`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ConvOptions {
    sliding: Sliding,
    groups: usize,
    bias: Option<Tensor>,
    output_padding: Option<PerAxis<usize>>,
}

impl Default for ConvOptions {
    fn default() -> Self {
        Self { sliding: Sliding::default(), groups: 1, bias: None, output_padding: None }
    }
}

impl ConvOptions {
    /// A stride and a dilation of 1, no padding, one group and no bias.
    pub fn new() -> Self {
        Self::default()
    }

    /// The step between windows.
    pub fn stride(mut self, stride: impl Into<PerAxis<usize>>) -> Self {
        self.sliding.stride = Some(stride.into());
        self
    }

    /// The zeros around the input. [`conv_transpose`] takes as much off its result.
    pub fn padding(mut self, padding: impl Into<Padding>) -> Self {
        self.sliding.padding = padding.into();
        self
    }

    /// The step between a filter's taps.
    pub fn dilation(mut self, dilation: impl Into<PerAxis<usize>>) -> Self {
        self.sliding.dilation = Some(dilation.into());
        self
    }

    /// How many sets of channels are convolved apart. One for each channel is depthwise.
    pub fn groups(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    /// A value to add to each output channel.
    pub fn bias(self, bias: impl Into<Tensor>) -> Self {
        Self { bias: Some(bias.into()), ..self }
    }

    /// For [`conv_transpose`] only: how much longer to make the end of each axis, since a
    /// strided convolution takes several lengths to the same one.
    pub fn output_padding(self, widths: impl Into<PerAxis<usize>>) -> Self {
        Self { output_padding: Some(widths.into()), ..self }
    }
}

/// Slides filters over 1 to 3 axes, as in PyTorch and ONNX, and so without flipping them.
///
/// `input` is `[batch, channels, lengths..]`, `weights` is `[filters, channels / groups, taps..]`,
/// and the result is `[batch, filters, lengths..]`. Elementwise work on it is fused.
///
/// ```
/// # use warpweft::{*, nn::*};
/// let (signal, taps) = (Tensor::from([[[1, 4, 9, 16]]]), Tensor::from([[[-1, 1]]]));
/// assert_eq!(conv(&signal, &taps).to_vec::<i32>()?, [3, 5, 7]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
#[doc(alias = "conv1d", alias = "conv2d", alias = "conv3d", alias = "convolve2NN")]
pub fn conv(input: impl Into<Tensor>, weights: impl Into<Tensor>) -> Tensor {
    conv_with(input, weights, ConvOptions::new())
}

/// [`conv`] with a stride, padding, dilation, groups or a bias.
///
/// ```
/// # use warpweft::{*, nn::*};
/// let options = ConvOptions::new().stride(2).padding(1);
/// let features = conv_with(Tensor::ones([8, 3, 32, 32]), Tensor::ones([16, 3, 3, 3]), options);
/// assert_eq!(features.shape()?, [8, 16, 16, 16]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn conv_with(
    input: impl Into<Tensor>,
    weights: impl Into<Tensor>,
    options: ConvOptions,
) -> Tensor {
    let (input, weights) = (input.into(), weights.into());
    try_op("conv", || match options.output_padding {
        Some(_) => {
            Err(bad_argument("output_padding", format_args!("set"), "left to `conv_transpose`"))
        }
        None => layer(&input, &weights, &options, Fit::Floor),
    })
}

/// The transpose of [`conv`]: each input adds a scaled copy of the filters to the result.
///
/// `weights` is `[channels, filters / groups, taps..]`, so the same weights and options take a
/// convolution's result back to the shape of its input.
///
/// ```
/// # use warpweft::{*, nn::*};
/// assert_eq!(conv_transpose([[[1, 10]]], [[[1, 2, 3]]]).to_vec::<i32>()?, [1, 12, 23, 30]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
#[doc(alias = "conv_transpose2d", alias = "deconvolution")]
pub fn conv_transpose(input: impl Into<Tensor>, weights: impl Into<Tensor>) -> Tensor {
    conv_transpose_with(input, weights, ConvOptions::new())
}

/// [`conv_transpose`] with a stride, padding, dilation, groups or a bias.
///
/// ```
/// # use warpweft::{*, nn::*};
/// let (signal, taps) = (Tensor::from([[[1, 10]]]), Tensor::from([[[1, 2, 3]]]));
/// let spread = conv_transpose_with(signal, taps, ConvOptions::new().stride(2));
/// assert_eq!(spread.to_vec::<i32>()?, [1, 2, 13, 20, 30]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn conv_transpose_with(
    input: impl Into<Tensor>,
    weights: impl Into<Tensor>,
    options: ConvOptions,
) -> Tensor {
    let (input, weights) = (input.into(), weights.into());
    let extras = options.output_padding.clone().unwrap_or(0.into());
    try_op("conv_transpose", || layer(&input, &weights, &options, Fit::Transposed(&extras)))
}

fn layer(input: &Tensor, weights: &Tensor, options: &ConvOptions, fit: Fit<'_>) -> Result<Node> {
    let (own, bank, groups) = (input.shape()?, weights.shape()?, options.groups);
    let rank = spatial_lengths(&own)?.len();
    if bank.len() != own.len() || bank[2..].contains(&0) {
        let needed = format!("weights with {} axes and at least one tap", own.len());
        return Err(bad_shape(&bank, needed));
    }
    if groups == 0 || !own[1].is_multiple_of(groups) {
        return Err(bad_argument("groups", groups, "a divisor of the input's channels"));
    }
    let is_transposed = matches!(fit, Fit::Transposed(_));
    let (axis, channels) = if is_transposed { (0, own[1]) } else { (1, own[1] / groups) };
    if bank[axis] != channels {
        let needed = format!(
            "weights of length {channels} on axis {axis}, for the input {own} in {groups} group(s)"
        );
        return Err(bad_shape(&bank, needed));
    }
    if !bank[0].is_multiple_of(groups) {
        return Err(bad_argument("groups", groups, "a divisor of the number of filters"));
    }
    let filters = if is_transposed { bank[1].saturating_mul(groups) } else { bank[0] };
    let placed = options.sliding.place(&own, &bank[2..], fit)?;
    let shape = result_shape([own[0], filters], &placed)?;

    let mut dtype = input.dtype()?.promote(weights.dtype()?);
    if let Some(bias) = &options.bias {
        if bias.shape()? != [filters] {
            return Err(bad_shape(&bias.shape()?, format!("a bias of shape [{filters}]")));
        }
        dtype = dtype.promote(bias.dtype()?);
    }
    let product = |input: &Tensor, weights: &Tensor| {
        let [input, weights] =
            [input, weights].map(|it| it.astype(dtype.real()).astype(widened(dtype.real())));
        Tensor::new(convolve(&input, &weights, groups, &placed, is_transposed, shape.clone()))
    };
    let mut sums = match [input.is_complex(), weights.is_complex()] {
        [false, false] => product(input, weights),
        are_complex => bilinear(input, weights, are_complex, product),
    };
    if let Some(bias) = &options.bias {
        sums += bias.astype(widened(dtype)).reshape(&[filters, 1, 1, 1][..=rank]);
    }
    sums.node()?.cast(dtype)
}

/// The primitive, on checked operands of one real type of at least 32 bits.
pub(super) fn convolve(
    input: &Tensor,
    weights: &Tensor,
    groups: usize,
    placed: &[Placed],
    is_transposed: bool,
    shape: Shape,
) -> Result<Node> {
    let mut axes = [SpatialAxis::UNIT; 3];
    axes[3 - placed.len()..].iter_mut().zip(placed).for_each(|(axis, it)| *axis = it.axis);
    // Axes along which nothing slides are one long axis, which has longer runs and fewer indices.
    let is_pointwise = |axis: &SpatialAxis| {
        *axis == SpatialAxis { input: axis.input, output: axis.input, ..SpatialAxis::UNIT }
    };
    let positions = axes.iter().map(|axis| axis.input).product();
    if axes.iter().all(is_pointwise) && usize::try_from(positions).is_ok() {
        axes = [SpatialAxis::UNIT; 3];
        (axes[2].input, axes[2].output) = (positions, positions);
    }
    let [images, filters, channels] =
        [shape[0], shape[1] / groups, input.shape()?[1] / groups].map(|count| count as u64);
    let geometry =
        Convolution { images, groups: groups as u64, filters, channels, axes, is_transposed };
    let mut lengths = geometry.weight_lengths();
    let weights = if is_transposed {
        lengths.swap(1, 2);
        weights.reshape(lengths).swapaxes(1, 2)
    } else {
        weights.reshape(lengths)
    };
    weights.node()?.convolve(input.reshape(geometry.input_lengths()).node()?, geometry, shape)
}
