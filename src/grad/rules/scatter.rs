//! The rules of gathers and scatters, each of which is made of the other.

use warpweft_core::graph::Op;
use warpweft_core::kernel::Access;
use warpweft_core::routine::{Lines, Scatter, ScatterOp};

use super::views::transpose;
use super::{Pull, Shares, attains};
use crate::ops::{self, axis_length};
use crate::{Combine, DType, IndexMode, Result, Shape, Tensor};

/// Scatters whole rows along the axes where the indices only repeat.
pub(super) fn gather(pull: &Pull, layout: &Access, length: u64, stride: i64) -> Result<Shares> {
    let (shape, indices, length) = (pull.g.shape()?, pull.input(1), length as usize);
    let steps = match indices.node()?.recipe() {
        Some((Op::View(own), _)) => own.strides.clone(),
        _ => Access::contiguous(&shape).strides,
    };
    let long_axes = (0..shape.len()).filter(|&axis| shape[axis] > 1);
    let (rows, varying): (Vec<usize>, Vec<usize>) = long_axes.partition(|&axis| steps[axis] == 0);
    // Along a batch axis, both the indices and the source vary.
    let (batch, picks): (Vec<usize>, Vec<usize>) =
        varying.iter().partition(|&&axis| layout.strides[axis] != 0);
    let lengths = |axes: &[usize]| Vec::from_iter(axes.iter().map(|&axis| shape[axis]));
    let size = |axes: &[usize]| axis_length(axes.iter().map(|&at| shape[at] as u128).product());
    let along = |x: &Tensor, axes: &[usize]| -> Result<Tensor> {
        let own = Access::contiguous(&shape).strides;
        let layout = Access { offset: 0, strides: axes.iter().map(|&axis| own[axis]).collect() };
        Ok(Tensor::new(x.node()?.view(Shape::new(&lengths(axes))?, layout)))
    };
    let (batches, count, width) = (size(&batch)?, size(&picks)?, size(&rows)?);
    let varying = [&batch[..], &picks].concat();

    // This gather counts negative indices from the end, and reports those out of range.
    let mut places = Tensor::arange(length).take(along(&indices, &varying)?, 0);
    places = places.reshape([batches, count]);
    if batches > 1 {
        places += Tensor::arange(batches).expand_dims(1) * length;
    }
    let updates = along(&pull.g, &[&varying[..], &rows].concat())?.reshape([batches, count, width]);
    let height = axis_length(batches as u128 * length as u128)?;
    let zeros = Tensor::zeros_with([height, width], pull.g.dtype()?);
    let sums = combine(&zeros, 0, &places, &updates, Combine::Add)?;

    let strides = |axes: &[usize]| Vec::from_iter(axes.iter().map(|&axis| layout.strides[axis]));
    let strides = [strides(&batch), vec![stride], strides(&rows)].concat().into();
    let sums = sums.reshape([lengths(&batch), vec![length], lengths(&rows)].concat());
    let layout = Access { offset: layout.offset, strides };
    pull.each(|at| transpose(&sums, &layout, pull.input_shape(at)))
}

fn combine(
    target: &Tensor,
    axis: usize,
    indices: &Tensor,
    updates: &Tensor,
    how: Combine,
) -> Result<Tensor> {
    Ok(Tensor::new(ops::scatter::scatter(target.node()?, axis, indices, updates.node()?, how)))
}

pub(super) fn scatter(pull: &Pull, &Scatter { lines, count, op }: &Scatter) -> Result<Shares> {
    let dtype = pull.g.dtype()?;
    let Lines { outer, length, inner } = lines;
    let inner = if op == ScatterOp::ComplexMul { inner } else { inner / dtype.extent() as u64 };
    let spread = |x: Tensor, length: u64| -> Result<Tensor> {
        let dims = [outer, length, inner].map(|dim| dim as usize);
        Ok(if x.size()? == 1 { x.reshape([1]).broadcast_to(dims) } else { x.reshape(dims) })
    };
    let (g, indices) = (spread(pull.g.clone(), length)?, pull.input(1).flatten());
    let operands = [spread(pull.input(0), length)?, spread(pull.input(2), count)?];
    let is_inside = indices.astype(DType::U32).less(length).expand_dims(1);
    // The values at each element of the target, and at the place of each update.
    let seen_by = |side, x: &Tensor| match side {
        0 => x.clone(),
        _ => x.take_with(indices.astype(DType::I32), 1, IndexMode::Clip),
    };
    let fold = |how, of: &dyn Fn(usize) -> Tensor| combine(&of(0), 1, &indices, &of(1), how);

    let share = |side: usize| -> Result<Tensor> {
        let g = seen_by(side, &g);
        match op {
            ScatterOp::Add => Ok(g),
            ScatterOp::Set => {
                let turns =
                    [Tensor::full_with([length as usize], -1, DType::I32), Tensor::arange(count)];
                let turn = |side: usize| turns[side].reshape([1, -1, 1]);
                Ok(seen_by(side, &fold(Combine::Set, &turn)?).equal(turn(side)).where_(g, 0))
            }
            ScatterOp::Min | ScatterOp::Max => {
                let y = spread(pull.result(), length)?;
                let is_extreme = |side: usize| attains(&operands[side], &seen_by(side, &y));
                let ties = fold(Combine::Add, &|side| is_extreme(side).astype(dtype))?;
                Ok(is_extreme(side).where_(g / seen_by(side, &ties), 0))
            }
            // Zeros are counted and left out of the product, which can then be divided.
            ScatterOp::Mul | ScatterOp::ComplexMul => {
                let is_zero = |side: usize| operands[side].equal(0);
                let nonzero = |side: usize| is_zero(side).where_(1, &operands[side]);
                let zero = |side: usize| is_zero(side).where_(&operands[side], 0);
                let counted = |side: usize| is_zero(side).astype(DType::I32);
                let others = |of: &dyn Fn(usize) -> Tensor| -> Result<Tensor> {
                    Ok(seen_by(side, &fold(Combine::Add, of)?) - of(side))
                };
                let product = seen_by(side, &fold(Combine::Multiply, &nonzero)?) / nonzero(side);
                // A lone zero stays a factor, for the sake of the second derivative.
                let zeros = others(&counted)?;
                let with_zeros = zeros.equal(1).where_(&product * others(&zero)?, 0);
                Ok(g * zeros.equal(0).where_(product, with_zeros).conj())
            }
        }
    };
    pull.each(|at| {
        let share = if at == 0 { share(0)? } else { is_inside.where_(share(1)?, 0) };
        Ok(if pull.input_shape(at).size() == 1 { share.sum(..) } else { share })
    })
}
