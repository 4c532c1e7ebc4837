//! Operators that combine or rank the elements along axes.

use super::call::{required, to_axis};
use super::elementwise::truncated_quotient;
use super::{Call, Lowered, Operator, operator};
use crate::operand::widened;
use crate::ops::reduce::Split;
use crate::{Axes, DType, Number, Result, ScanOptions, Tensor, TopkOptions, iinfo, keep};

const SEARCH_ATTRIBUTES: &[&str] = &["axis", "keepdims", "select_last_index"];

pub const OPERATORS: &[Operator] = &[
    operator("ArgMax", 1, |call| search(call, |x, axes| x.argmax(axes)))
        .attributes(SEARCH_ATTRIBUTES),
    operator("ArgMin", 1, |call| search(call, |x, axes| x.argmin(axes)))
        .attributes(SEARCH_ATTRIBUTES),
    running("CumProd", |call| accumulate(call, Tensor::cumprod_with)),
    running("CumSum", |call| accumulate(call, Tensor::cumsum_with)),
    operator("LogCumSumExp", 1, log_cum_sum_exp).attributes(&["axis"]),
    reduction("ReduceL1", |call| reduce(call, |x, axes| Ok(x.abs().sum(axes)))),
    reduction("ReduceL2", |call| reduce(call, |x, axes| Ok(x.square().sum(axes).sqrt()))),
    reduction("ReduceLogSum", |call| reduce(call, |x, axes| Ok(x.sum(axes).log()))),
    reduction("ReduceLogSumExp", |call| reduce(call, |x, axes| Ok(x.logsumexp(axes)))),
    reduction("ReduceMax", |call| extreme(call, true)),
    reduction("ReduceMean", |call| reduce(call, mean)),
    reduction("ReduceMin", |call| extreme(call, false)),
    reduction("ReduceProd", |call| reduce(call, |x, axes| Ok(x.prod(axes)))),
    reduction("ReduceSum", |call| reduce(call, |x, axes| Ok(x.sum(axes)))),
    reduction("ReduceSumSquare", |call| reduce(call, |x, axes| Ok(x.square().sum(axes)))),
    operator("TopK", 2, top_k).attributes(&["axis", "k", "largest", "sorted"]).shape_operands(&[1]),
];

const fn reduction(name: &'static str, lower: fn(&Call) -> Lowered) -> Operator {
    operator(name, 2, lower)
        .attributes(&["axes", "keepdims", "noop_with_empty_axes"])
        .shape_operands(&[1])
}

const fn running(name: &'static str, lower: fn(&Call) -> Lowered) -> Operator {
    operator(name, 2, lower).attributes(&["exclusive", "reverse"]).shape_operands(&[1])
}

fn kept_if_asked(call: &Call, axes: Axes) -> Result<Axes> {
    Ok(if call.flag("keepdims", true)? { keep(axes) } else { axes })
}

/// Applies `formula` in at least 32 bits.
fn reduce(call: &Call, formula: impl FnOnce(&Tensor, Axes) -> Result<Tensor>) -> Lowered {
    let dtype = call.input(0)?.dtype()?;
    let x = call.input(0)?.astype(widened(dtype));
    let reduced = match call.integers("axes", 1)?.filter(|axes| !axes.is_empty()) {
        Some(listed) => formula(&x, kept_if_asked(call, listed.into())?),
        // The rest of the formula still applies, such as a logarithm.
        None if call.flag("noop_with_empty_axes", false)? => formula(&x.expand_dims(0), 0.into()),
        None => formula(&x, kept_if_asked(call, (..).into())?),
    };
    Ok(vec![reduced?.astype(dtype)])
}

fn mean(x: &Tensor, axes: Axes) -> Result<Tensor> {
    let dtype = x.dtype()?;
    if dtype.is_float() {
        return Ok(x.mean(axes));
    }
    let wide = if dtype.is_unsigned_integer() { DType::U64 } else { DType::I64 };
    let total = x.astype(wide).sum(axes);
    Ok(truncated_quotient(&total, &total.full_like(x.size()? / total.size()?.max(1))))
}

/// The greatest of no elements is the least value of their type, and the other way round.
fn extreme(call: &Call, is_max: bool) -> Lowered {
    let dtype = call.input(0)?.dtype()?;
    let (least, greatest): (Number, Number) = match iinfo(dtype) {
        Ok(range) => (range.min.into(), range.max.into()),
        Err(_) if dtype == DType::Bool => (false.into(), true.into()),
        Err(_) => (f64::NEG_INFINITY.into(), f64::INFINITY.into()),
    };
    reduce(call, |x, axes| {
        let split = Split::new(&x.shape()?, &axes)?;
        Ok(match (split.count, is_max) {
            (0, true) => Tensor::full_with(split.result, least, dtype),
            (0, false) => Tensor::full_with(split.result, greatest, dtype),
            (_, true) => x.max(axes),
            (_, false) => x.min(axes),
        })
    })
}

fn search(call: &Call, find: fn(&Tensor, Axes) -> Tensor) -> Lowered {
    let (x, axis) = (call.input(0)?, call.axis(0)?);
    let axes = kept_if_asked(call, axis.into())?;
    let found = match call.flag("select_last_index", false)? {
        true => -find(&x.flip(axis), axes) + x.shape()?[axis].saturating_sub(1),
        false => find(x, axes),
    };
    Ok(vec![found.astype(DType::I64)])
}

fn accumulate(call: &Call, scan: fn(&Tensor, isize, ScanOptions) -> Tensor) -> Lowered {
    let (x, axis) = (call.input(0)?, required("axis", call.integer("axis", 1)?)?);
    let options = ScanOptions::new()
        .exclusive(call.flag("exclusive", false)?)
        .reverse(call.flag("reverse", false)?);
    Ok(vec![scan(x, to_axis(axis), options).astype(x.dtype()?)])
}

/// Each sum is kept relative to the greatest element so far, so that none overflows.
fn log_cum_sum_exp(call: &Call) -> Lowered {
    let (dtype, axis) = (call.input(0)?.dtype()?, call.axis(0)? as isize);
    let x = call.input(0)?.astype(widened(dtype));
    let (peak, before) = (x.cummax(axis), x.cummax_with(axis, ScanOptions::new().exclusive(true)));
    let weight = |value: &Tensor| peak.isfinite().where_((value - &peak).exp(), 0);
    let sums = weight(&x).linear_recurrence(weight(&before), axis);
    Ok(vec![peak.isfinite().where_(sums.log() + &peak, &peak).astype(dtype)])
}

/// The result is always sorted, which `sorted = 0` allows.
fn top_k(call: &Call) -> Lowered {
    let count = required("k", call.length("k", 1)?)?;
    let options = TopkOptions::new().largest(call.flag("largest", true)?);
    let (values, places) = call.input(0)?.topk_with(count, call.axis(-1)? as isize, options);
    Ok(vec![values, places.astype(DType::I64)])
}
