//! The rules of matrix products and convolutions. Each is another of its own kind, and then
//! the transpose of the operand's layout.

use warpweft_core::kernel::{Access, Convolution, SpatialAxis};

use super::views::transpose;
use super::{Pull, Shares};
use crate::{Result, Shape, Tensor};

fn operand(pull: &Pull, at: usize, dims: &[usize], layout: &Access) -> Result<Tensor> {
    Ok(Tensor::new(pull.input(at).node()?.view(Shape::new(dims)?, layout.clone())))
}

fn conjugated(x: Tensor, is_conjugated: bool) -> Tensor {
    if is_conjugated { x.conj() } else { x }
}

/// With `g` pairing the cotangents of the parts, those of `a b` are `g bᴴ` and `aᴴ g`.
pub(super) fn matmul(
    pull: &Pull,
    layouts: [&Access; 2],
    conjugate: [bool; 2],
    k: usize,
) -> Result<Shares> {
    let shape = pull.g.shape()?;
    let rank = shape.len();
    pull.each(|at| {
        let mut dims = shape.to_vec();
        dims[rank - 2 + at] = k;
        let other = conjugated(operand(pull, 1 - at, &dims, layouts[1 - at])?, !conjugate[1 - at]);
        // The batch axes that share this operand join the inner axis, so no stack is stored.
        let (shared, own): (Vec<usize>, Vec<usize>) =
            (0..rank - 2).partition(|&axis| layouts[at].strides[axis] == 0);
        let (kept, inner) = (rank - 2 + at, rank - 1 - at);
        let order = [&own[..], &shared, &[inner, kept]].concat();
        let stacked = |x: &Tensor| -> Result<Tensor> {
            let (dims, batch) = (x.shape()?, own.iter().map(|&axis| shape[axis] as i64));
            let dims = Vec::from_iter(batch.chain([-1, dims[kept] as i64]));
            Ok(x.permute_dims(order.clone()).reshape(dims))
        };
        let (g, other) = (stacked(&pull.g)?, stacked(&other)?);
        let (left, right) = if at == 0 { (g, other) } else { (other, g) };

        let mut dims = shape.to_vec();
        dims[inner] = k;
        shared.iter().for_each(|&axis| dims[axis] = 1);
        let product = left.matrix_transpose().matmul(right).reshape(dims);
        transpose(&conjugated(product, conjugate[at]), layouts[at], pull.input_shape(at))
    })
}

fn dims(lengths: [u64; 6]) -> [usize; 6] {
    lengths.map(|length| length as usize)
}

fn convolve(weights: &Tensor, input: &Tensor, geometry: Convolution) -> Result<Tensor> {
    let shape = Shape::new(&dims(geometry.output_lengths()))?;
    Ok(Tensor::new(weights.node()?.convolve(input.node()?, geometry, shape)))
}

/// Reorders the three axes before the spatial ones.
fn leading(x: &Tensor, [a, b, c]: [usize; 3]) -> Tensor {
    x.permute_dims([a, b, c, 3, 4, 5])
}

pub(super) fn convolution(
    pull: &Pull,
    layouts: [&Access; 2],
    geometry: &Convolution,
) -> Result<Shares> {
    let g = pull.g.reshape(geometry.output_lengths());
    let reversed = Convolution {
        filters: geometry.channels,
        channels: geometry.filters,
        axes: geometry.axes.map(|it| SpatialAxis { input: it.output, output: it.input, ..it }),
        is_transposed: !geometry.is_transposed,
        ..*geometry
    };
    pull.each(|at| {
        let share = if at == 1 {
            let weights = operand(pull, 0, &dims(geometry.weight_lengths()), layouts[0])?;
            convolve(&leading(&weights, [0, 2, 1]), &g, reversed.clone())?
        } else {
            let input = operand(pull, 1, &dims(geometry.input_lengths()), layouts[1])?;
            match geometry.is_transposed {
                false => by_weights(&input, &g, geometry)?,
                true => leading(&by_weights(&g, &input, &reversed)?, [0, 2, 1]),
            }
        };
        transpose(&share, layouts[at], pull.input_shape(at))
    })
}

/// The weights' cotangent in a convolution that is not transposed. `g` is the filter, images
/// change places with channels, and strides with dilations.
fn by_weights(input: &Tensor, g: &Tensor, geometry: &Convolution) -> Result<Tensor> {
    let axes = geometry.axes.map(|it| SpatialAxis {
        output: it.taps,
        taps: it.output,
        stride: it.dilation,
        dilation: it.stride,
        ..it
    });
    let swapped =
        Convolution { images: geometry.channels, channels: geometry.images, axes, ..*geometry };
    Ok(leading(&convolve(&leading(g, [1, 2, 0]), &leading(input, [2, 1, 0]), swapped)?, [1, 2, 0]))
}
