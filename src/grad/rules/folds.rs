//! The rules of reductions and scans. No product is divided, so zeros are safe, and equal
//! extremes share a cotangent evenly.

use warpweft_core::ReduceOp;
use warpweft_core::graph::Node;
use warpweft_core::routine::{Routine, Scan, ScanOp};

use super::{Pull, Shares, as_lines, attains, placed, window};
use crate::{Result, ScanOptions, Tensor, keep};

pub(super) fn reduce(pull: &Pull, op: ReduceOp) -> Result<Shares> {
    let (shape, rows) = (pull.input_shape(0), pull.g.size()?);
    let (mut dims, mut folded) = (shape.to_vec(), Vec::new());
    while dims.iter().map(|&dim| dim as u64).product::<u64>() > rows {
        let axis = shape.len() - 1 - folded.len();
        dims[axis] = 1;
        folded.insert(0, axis);
    }
    let (x, g) = (pull.input(0), pull.g.reshape(&dims));
    pull.each(|_| match op {
        ReduceOp::Sum => Ok(g.broadcast_to(shape)),
        ReduceOp::Prod => {
            let (x, before) = (x.reshape([rows as i64, -1]), ScanOptions::new().exclusive(true));
            let others =
                x.cumprod_with(1, before.clone()) * x.cumprod_with(1, before.reverse(true));
            Ok(pull.times(&g, others.reshape(shape)))
        }
        _ => {
            let is_extreme = attains(&x, &pull.result().reshape(&dims));
            let ties = is_extreme.astype(g.dtype()?).sum(keep(folded.clone()));
            Ok(is_extreme.where_(&g / ties, 0))
        }
    })
}

/// Runs `scan` on `[outer, length, inner]`. `second` is its restarts, or a recurrence's factors.
fn run(scan: Scan, values: &Tensor, second: Option<&Tensor>) -> Result<Tensor> {
    let operands = [values].into_iter().chain(second).map(Tensor::node);
    let operands = operands.collect::<Result<Vec<_>>>()?;
    let segmented = second.is_some() && scan.op != ScanOp::Recurrence;
    let routine = Routine::Scan(Scan { segmented, ..scan });
    Ok(Tensor::new(Node::routine(routine, &operands, values.shape()?, scan.dtype)))
}

/// Each element's predecessor in `scan`'s direction, or zero.
fn previous(scan: Scan, x: &Tensor) -> Result<Tensor> {
    let length = scan.lines.length as usize;
    if length == 1 {
        return Ok(x.zeros_like());
    }
    placed(&window(x, 1, scan.reverse.into(), length - 1), 1, (!scan.reverse).into(), length)
}

pub(super) fn scan(pull: &Pull, &scan: &Scan) -> Result<Shares> {
    let lines = |x: &Tensor| as_lines(x, scan.lines);
    let (x, g, y) = (lines(&pull.input(0)), lines(&pull.g), lines(&pull.result()));
    let restarts = scan.segmented.then(|| lines(&pull.input(1)));
    let restarts = restarts.as_ref();
    let back = Scan { reverse: !scan.reverse, exclusive: false, ..scan };
    let next = |x: &Tensor| previous(back, x);
    let next_in_segment = |x: &Tensor| next(&restarts.map_or(x.clone(), |it| it.where_(0, x)));
    // An exclusive scan is an inclusive one moved along by one place.
    let inclusive_g = || if scan.exclusive { next_in_segment(&g) } else { Ok(g.clone()) };
    let with = |exclusive: bool| match exclusive == scan.exclusive {
        true => Ok(y.clone()),
        false => run(Scan { exclusive, ..scan }, &x, restarts),
    };
    let carry_back = |g: &Tensor, factors: &Tensor| {
        run(Scan { op: ScanOp::Recurrence, ..back }, g, Some(&next_in_segment(factors)?.conj()))
    };
    match scan.op {
        ScanOp::Sum => pull.each(|_| {
            let ends = restarts.map(next).transpose()?;
            run(Scan { exclusive: scan.exclusive, ..back }, &g, ends.as_ref())
        }),
        ScanOp::Prod => pull.each(|_| Ok(carry_back(&inclusive_g()?, &x)? * with(true)?.conj())),
        ScanOp::Recurrence => {
            let carried = carry_back(&g, &lines(&pull.input(1)))?;
            pull.each(|at| match at {
                0 => Ok(carried.clone()),
                _ => Ok(&carried * previous(scan, &y)?.conj()),
            })
        }
        // Along a run of one extreme, each result is shared by the ties so far.
        ScanOp::Min | ScanOp::Max => pull.each(|_| {
            let y = with(false)?;
            let changes = !attains(&y, &previous(scan, &y)?);
            let starts = restarts.map_or(changes.clone(), |restarts| restarts | &changes);
            let (is_extreme, sum) = (attains(&x, &y), Scan { op: ScanOp::Sum, ..back });
            let forward = Scan { reverse: scan.reverse, ..sum };
            let ties = run(forward, &is_extreme.astype(scan.dtype), Some(&starts))?;
            Ok(is_extreme.where_(run(sum, &(inclusive_g()? / ties), Some(&next(&starts)?))?, 0))
        }),
    }
}
