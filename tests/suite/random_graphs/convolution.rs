//! Convolutions in random graphs. The moves that follow one become its epilogue.

use warpweft::Tensor;
use warpweft::nn::{ConvOptions, conv_transpose_with, conv_with};

use super::builder::{Builder, size};
use crate::reference::{Convolution, Op};

pub fn convolve(b: &mut Builder, mut x: usize) -> Option<usize> {
    let mut shape = b.shape_of(x);
    if !(3..=5).contains(&shape.len()) {
        shape = [vec![1; 3usize.checked_sub(shape.len())?], shape].concat();
        x = b.push(Op::Reshape(shape.clone()), &[x])?;
    }
    let channels = shape[1];
    let groups = b.pick(&[1, 1, 2, channels.max(1)]);
    let op = Convolution {
        stride: b.pick(&[1, 1, 2, 3]),
        dilation: b.pick(&[1, 1, 2]),
        padding: (b.rng.usize(..3), b.rng.usize(..3)),
        groups: if channels.is_multiple_of(groups) { groups } else { 1 },
        is_transposed: b.chance(35),
    };
    let filters = b.pick(&[1, 1, 2, 7, 18]);
    let taps = Vec::from_iter(shape[2..].iter().map(|_| b.rng.usize(1..4)));
    let outputs =
        shape[2..].iter().zip(&taps).map(|(&length, &taps)| op.output_length(length, taps));
    let positions = shape[0].max(1) * size(&outputs.collect::<Option<Vec<_>>>()?);
    b.affordable(vec![positions, op.groups, filters])?;
    b.affordable(vec![positions, channels, (size(&taps) * filters).div_ceil(16)])?;
    let bank = match op.is_transposed {
        true => [channels, filters],
        false => [op.groups * filters, channels / op.groups],
    };
    let weights = b.of_shape(&b.affordable([&bank, &taps[..]].concat())?)?;
    b.push(Op::Convolution(op), &[x, weights])
}

pub fn call(op: Convolution, input: &Tensor, weights: &Tensor) -> Tensor {
    let Convolution { stride, dilation, padding, groups, is_transposed } = op;
    let options =
        ConvOptions::new().stride(stride).dilation(dilation).padding(padding).groups(groups);
    if is_transposed {
        conv_transpose_with(input, weights, options)
    } else {
        conv_with(input, weights, options)
    }
}
