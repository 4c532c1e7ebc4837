//! How windows slide over the spatial axes, for convolution and pooling alike.

use warpweft_core::MAX_ELEMENTS;
use warpweft_core::kernel::SpatialAxis;

use crate::ops::{axis_length, bad_argument, bad_shape};
use crate::{PerAxis, Result, Shape};

/// What is added to the ends of each spatial axis.
///
/// A width (`1`), a width for each axis (`[1, 2]`), and the same with `(before, after)` pairs
/// convert to it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Padding {
    /// Nothing, so that every window lies inside the input.
    #[default]
    Valid,
    /// Enough for the result's length to be the input's divided by the stride, rounded up, or
    /// multiplied by it if transposed. An odd element goes at the end.
    Same,
    /// The widths before and after.
    Explicit(PerAxis<(usize, usize)>),
}

macro_rules! padding_from {
    ($($width:ty => $pair:expr),*) => {$(
        impl From<Vec<$width>> for Padding {
            fn from(widths: Vec<$width>) -> Padding {
                Padding::Explicit(Vec::<(usize, usize)>::from_iter(widths.into_iter().map($pair)).into())
            }
        }

        impl<const N: usize> From<[$width; N]> for Padding {
            fn from(widths: [$width; N]) -> Padding {
                Vec::from(widths).into()
            }
        }

        impl From<$width> for Padding {
            fn from(width: $width) -> Padding {
                [width].into()
            }
        }
    )*};
}

padding_from!(usize => |width| (width, width), (usize, usize) => |pair| pair);

/// How the number of windows follows from the other sizes.
pub(super) enum Fit<'a> {
    /// Only whole windows count.
    Floor,
    /// So does one that runs past the end, unless it starts in the padding there.
    Ceil,
    /// The input has a window for each element, and the result is this much longer than they reach.
    Transposed(&'a PerAxis<usize>),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Sliding {
    pub stride: Option<PerAxis<usize>>,
    pub padding: Padding,
    pub dilation: Option<PerAxis<usize>>,
}

/// The windows along one axis, and the padding after it.
pub(super) struct Placed {
    pub axis: SpatialAxis,
    pub after: u64,
}

/// The lengths after the batch and the channels.
pub(super) fn spatial_lengths(input: &Shape) -> Result<&[usize]> {
    let lengths = input.get(2..).filter(|lengths| (1..=3).contains(&lengths.len()));
    lengths.ok_or_else(|| bad_shape(input, "a batch axis, a channel axis and 1 to 3 spatial axes"))
}

/// `[batch, channels]` and then the number of windows along each axis.
pub(super) fn result_shape(leading: [usize; 2], placed: &[Placed]) -> Result<Shape> {
    let lengths = placed.iter().map(|it| axis_length(it.axis.output.into()));
    Shape::new(&leading.map(Ok).into_iter().chain(lengths).collect::<Result<Vec<_>>>()?)
}

fn positive(name: &'static str, given: Option<&PerAxis<usize>>, rank: usize) -> Result<Vec<usize>> {
    let values = given.map_or(Ok(vec![1; rank]), |given| given.resolve(name, rank))?;
    if values.contains(&0) { Err(bad_argument(name, 0, "at least 1")) } else { Ok(values) }
}

impl Sliding {
    /// Places windows of `taps`, none of which is 0, on `input`.
    pub fn place(&self, input: &Shape, taps: &[usize], fit: Fit<'_>) -> Result<Vec<Placed>> {
        let (lengths, rank) = (spatial_lengths(input)?, taps.len());
        let strides = positive("stride", self.stride.as_ref(), rank)?;
        let dilations = positive("dilation", self.dilation.as_ref(), rank)?;
        let widths = match &self.padding {
            Padding::Explicit(widths) => widths.resolve("padding", rank)?,
            _ => vec![(0, 0); rank],
        };
        let extras = match fit {
            Fit::Transposed(extras) => Some(extras.resolve("output_padding", rank)?),
            _ => None,
        };
        let place = |at: usize| {
            let [length, taps, stride, dilation] =
                [lengths[at], taps[at], strides[at], dilations[at]].map(|size| size as i128);
            let span = (taps - 1).saturating_mul(dilation).min(1 << 100) + 1;
            let (mut before, mut after) = (widths[at].0 as i128, widths[at].1 as i128);
            let is_same = self.padding == Padding::Same;
            if is_same {
                let last_stride =
                    if extras.is_some() { stride } else { (length - 1).rem_euclid(stride) + 1 };
                let total = (span - last_stride).max(0);
                (before, after) = (total / 2, total - total / 2);
            }
            let (padded, output) = match &extras {
                Some(extras) => {
                    let (reach, extra) = ((length - 1) * stride + span, extras[at] as i128);
                    let output =
                        if is_same { length * stride } else { reach - before - after } + extra;
                    (output.max(reach + extra).max(span), (output >= 0).then_some(output))
                }
                None if is_same => (length + before + after, Some((length + stride - 1) / stride)),
                None => {
                    let slack = length + before + after - span;
                    let whole = slack.div_euclid(stride) + 1;
                    let has_part = slack % stride != 0 && whole * stride < length + before;
                    let output = whole + i128::from(matches!(fit, Fit::Ceil) && has_part);
                    (span.max(span + slack), (output > 0).then_some(output))
                }
            };
            let number = at + 2;
            let output = output.ok_or_else(|| match extras {
                Some(_) => bad_argument("padding", widths[at], "no more than the result's length"),
                None => bad_shape(
                    input,
                    format!("a window of {span} to fit axis {number} with its padding"),
                ),
            })?;
            if padded > MAX_ELEMENTS.into() {
                return Err(bad_argument("a padded axis's length", padded, "at most 2^59"));
            }
            // A step that is never taken may be of any size.
            let windows = if extras.is_some() { length } else { output };
            let axis = SpatialAxis {
                input: length as u64,
                output: output as u64,
                taps: taps as u64,
                stride: if windows > 1 { stride as u64 } else { 1 },
                dilation: if taps > 1 { dilation as u64 } else { 1 },
                before: before as u64,
            };
            Ok(Placed { axis, after: after as u64 })
        };
        (0..rank).map(place).collect()
    }
}
