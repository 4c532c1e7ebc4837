//! Operators that read a tensor between its elements, at places that are data.

use super::call::{bad_node, required};
use super::convolution::count;
use super::normalization::{in_floats, wide};
use super::recurrent::shaped;
use super::sliding::{Slide, Sliding, plane_size, spatial_lengths};
use super::{Call, Lowered, Operator, operator};
use crate::{DType, Result, Tensor, s};

pub const OPERATORS: &[Operator] = &[
    operator("AffineGrid", 2, affine_grid).attributes(&["align_corners"]).shape_operands(&[1]),
    operator("DeformConv", 5, deform_conv).attributes(&[
        "dilations",
        "group",
        "kernel_shape",
        "offset_group",
        "pads",
        "strides",
    ]),
    operator("GridSample", 2, grid_sample)
        .attributes(&["align_corners", "mode", "padding_mode"])
        .choices(&[
            ("mode", &["bicubic", "bilinear", "cubic", "linear", "nearest"]),
            ("padding_mode", &["border", "reflection", "zeros"]),
        ]),
];

/// Places are held to this distance from 0, so that their taps fit an `i32`.
const FARTHEST: f64 = (1 << 30) as f64;

/// What lies outside the input.
#[derive(Clone, Copy)]
pub enum Outside {
    Zeros,
    Border,
    /// A mirror through the centres of the outermost elements, or else along their outer edges.
    Reflection {
        is_through_centers: bool,
    },
}

/// The elements that a sample is made of. The taps are on axis 1.
pub struct Taps {
    pub indices: Tensor,
    pub weights: Tensor,
}

impl Taps {
    /// The taps around `places`, along an axis of `length` elements.
    pub fn around(places: &Tensor, length: usize, mode: &str, outside: Outside) -> Result<Taps> {
        let places = places.clip(-FARTHEST, FARTHEST).expand_dims(1);
        let (base, steps) = match mode {
            "nearest" => (places.round(), 0..1),
            "cubic" | "bicubic" => (places.floor(), -1..3),
            _ => (places.floor(), 0..2),
        };
        let count = steps.len();
        let steps = Tensor::arange(steps).expand_dims(Vec::from_iter(1..places.ndim()? - 1));
        let distances = (&places - &base - steps.astype(places.dtype()?)).abs();
        let mut weights = match count {
            1 => distances.ones_like(),
            2 => 1 - distances,
            _ => cubic(&distances),
        };
        let mut indices = base.astype(DType::I32) + steps;
        match outside {
            Outside::Zeros => {
                weights = (indices.less(0) | indices.greater_equal(length)).where_(0, weights);
            }
            Outside::Border => {}
            Outside::Reflection { is_through_centers } => {
                let turn = 2 * length - 1 - usize::from(is_through_centers);
                let phase = indices % (turn + usize::from(!is_through_centers)).max(1);
                indices = phase.minimum(-&phase + turn);
            }
        }
        Ok(Taps { indices: indices.clip(0, length - 1), weights })
    }

    /// Every pair of one of these taps and one along the next axis, which has `length` elements.
    fn across(self, next: Taps, length: usize) -> Result<Taps> {
        let merged = |pairs: Tensor| -> Result<Tensor> {
            let mut shape = Vec::from_iter(pairs.shape()?.iter().map(|&length| length as u64));
            shape[1] *= shape.remove(2);
            Ok(pairs.reshape(shape))
        };
        Ok(Taps {
            indices: merged(self.indices.expand_dims(2) * length + next.indices.expand_dims(1))?,
            weights: merged(self.weights.expand_dims(2) * next.weights.expand_dims(1))?,
        })
    }
}

/// Keys's kernel with a slope of -0.75, for distances up to 2.
fn cubic(distances: &Tensor) -> Tensor {
    let near = (distances * 1.25 - 2.25) * distances.square() + 1;
    let far = (((distances - 5) * distances + 8) * distances - 4) * -0.75;
    distances.less_equal(1).where_(near, far)
}

/// `values × weights`, in which a weight of 0 hides even a NaN.
pub fn weighted(values: Tensor, weights: &Tensor) -> Tensor {
    weights.equal(0).where_(0, values * weights)
}

/// The spatial lengths of `x`, which has elements that positions of 32 bits can reach.
pub fn sampled_lengths(x: &Tensor) -> Result<Vec<usize>> {
    let lengths = spatial_lengths(x)?;
    match plane_size(&lengths)? {
        0 => Err(bad_node(format!("{} has nothing to sample", x.shape()?))),
        _ => Ok(lengths),
    }
}

/// Samples `[images, channels, ...]` at `[images, ...]` places, of which there is a tensor for each
/// spatial axis. The result has the channels, and then the places' axes.
fn sample(x: &Tensor, places: &[Tensor], mode: &str, outside: Outside) -> Result<Tensor> {
    let (shape, lengths) = (x.shape()?, sampled_lengths(x)?);
    let around = |axis: usize| Taps::around(&places[axis], lengths[axis], mode, outside);
    let Taps { indices, weights } = (1..lengths.len())
        .try_fold(around(0)?, |taps, axis| taps.across(around(axis)?, lengths[axis]))?;
    let mut planes = vec![shape[0], shape[1], plane_size(&lengths)?];
    planes.resize(indices.ndim()? + 1, 1);
    let values = x.reshape(planes).take_along_axis(indices.expand_dims(1), 2);
    Ok(weighted(values, &weights.expand_dims(1)).sum(2))
}

fn grid_sample(call: &Call) -> Lowered {
    in_floats(call, |x| {
        let (grid, lengths) = (wide(call.input(1)?)?, spatial_lengths(x)?);
        let (own, shape) = (grid.shape()?, x.shape()?);
        if own.len() != shape.len() || own[0] != shape[0] || own.last() != Some(&lengths.len()) {
            return Err(bad_node(format!("a grid of {own} does not fit {shape}")));
        }
        let is_through_centers = call.flag("align_corners", false)?;
        let outside = match call.string("padding_mode")? {
            Some("border") => Outside::Border,
            Some("reflection") => Outside::Reflection { is_through_centers },
            _ => Outside::Zeros,
        };
        // The grid lists the last axis first.
        let place = |(normalized, length): (Tensor, usize)| match is_through_centers {
            true => (normalized + 1) * ((length as f64 - 1.0) / 2.0),
            false => (normalized + 1) * (length as f64 / 2.0) - 0.5,
        };
        let places = Vec::from_iter(grid.unstack(-1)?.into_iter().rev().zip(lengths).map(place));
        sample(x, &places, call.string("mode")?.unwrap_or("linear"), outside)
    })
}

fn affine_grid(call: &Call) -> Lowered {
    in_floats(call, |theta| {
        let size = required("size", call.lengths("size", 1)?)?;
        let ([images, _, lengths @ ..], 4 | 5) = (&size[..], size.len()) else {
            return Err(bad_node(format!("`size` is {size:?}, not of 2 or 3 spatial axes")));
        };
        let (rank, is_aligned) = (lengths.len(), call.flag("align_corners", false)?);
        shaped(call, 0, &[*images, rank, rank + 1])?;
        let column = |at: usize| theta.slice(s![..., at]).expand_dims(Vec::from_iter(1..=rank));
        let mut grid = column(rank);
        for (at, &length) in lengths.iter().rev().enumerate() {
            let doubled = Tensor::arange(length).astype(theta.dtype()?) * 2;
            let normalized = match is_aligned {
                true => doubled / (length.max(2) - 1) - 1,
                false => (doubled + 1) / length - 1,
            };
            grid += normalized.expand_dims(Vec::from_iter(1..at + 2)) * column(at);
        }
        Ok(grid)
    })
}

/// Samples a matrix of patches, and multiplies the weights by it.
fn deform_conv(call: &Call) -> Lowered {
    let weights = wide(call.pair()?.1)?;
    in_floats(call, |x| {
        let sliding = Sliding::read_filters(call, x, &weights)?.padded(call)?;
        let (own, bank, rank) = (x.shape()?, weights.shape()?, sliding.axes.len());
        let (groups, sets) =
            (count(call, "group", Some(1))?, count(call, "offset_group", Some(1))?);
        let divides = bank[0].is_multiple_of(groups) && own[1].is_multiple_of(sets);
        if bank[1].checked_mul(groups) != Some(own[1]) || !divides || x.size()? == 0 {
            return Err(bad_node(format!("weights of {bank} and the groups do not fit {own}")));
        }
        let outputs = sliding.each(Slide::count)?;
        let (taps, positions) = (plane_size(&bank[2..])?, plane_size(&outputs)?);
        let images = plane_size(&[own[0], sets])?;
        let field = |position, values| {
            let leading = vec![own[0], plane_size(&[sets, taps, values])?];
            let found = shaped(call, position, &[leading, outputs.clone()].concat())?;
            found.map(|it| wide(&it.reshape([images, taps, values, positions]))).transpose()
        };
        let offsets = required("offset", field(2, rank)?)?;
        // The place along `axis` of each element of a block of `lengths`, with `step` between them.
        let steps = |lengths: &[usize], axis: usize, step: i64| {
            let line = Tensor::arange(lengths[axis]).expand_dims(Vec::from_iter(1..rank - axis));
            line.broadcast_to(lengths).flatten().astype(DType::F32) * step
        };
        let place = |(axis, slide): (usize, &Slide)| {
            let within = steps(&bank[2..], axis, slide.dilation).expand_dims(1);
            within + steps(&outputs, axis, slide.stride) - slide.before
                + offsets.slice(s![.., .., axis])
        };
        let places = Vec::from_iter(sliding.axes.iter().enumerate().map(place));
        let by_set = x.reshape([&[images, own[1] / sets], &own[2..]].concat());
        let mut patches = sample(&by_set, &places, "linear", Outside::Zeros)?;
        if let Some(mask) = field(4, 1)? {
            patches *= mask.swapaxes(1, 2);
        }
        let inner = plane_size(&bank[1..])?;
        let filters = weights.reshape([groups, bank[0] / groups, inner]);
        let sums = filters.matmul(patches.reshape([own[0], groups, inner, positions]));
        let sums = sums.reshape([&[own[0], bank[0]], &outputs[..]].concat());
        let bias = shaped(call, 3, &[bank[0]])?;
        Ok(bias
            .into_iter()
            .fold(sums, |sums, bias| sums + bias.expand_dims(Vec::from_iter(1..=rank))))
    })
}
