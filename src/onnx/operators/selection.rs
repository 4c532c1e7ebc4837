//! Operators whose results' shapes depend on the data. The work is done on the device, and only
//! counts come back.

use super::call::bad_node;
use super::{Call, Operator, waiting};
use crate::onnx::value::Value;
use crate::ops::lists::along;
use crate::{Combine, DType, Result, SortOptions, Tensor, eval, s};

pub const OPERATORS: &[Operator] = &[
    waiting("Compress", 2, |call| Box::pin(compress(call))).attributes(&["axis"]),
    waiting("NonMaxSuppression", 5, |call| Box::pin(non_max_suppression(call)))
        .attributes(&["center_point_box"])
        .shape_operands(&[2]),
    waiting("NonZero", 1, |call| Box::pin(non_zero(call))),
    waiting("Unique", 1, |call| Box::pin(unique(call))).attributes(&["axis", "sorted"]),
];

async fn read_count(count: Tensor) -> Result<usize> {
    Ok(count.astype(DType::I32).read::<i32>().await?[0] as usize)
}

async fn non_zero(call: &Call<'_>) -> Result<Vec<Value>> {
    let coordinates = call.input(0)?.argwhere().await?;
    Ok(vec![Value::deferred(coordinates.transpose().astype(DType::I64))])
}

/// The input and its `axis`. Without that attribute the input is flattened.
fn sliced(call: &Call) -> Result<(Tensor, usize)> {
    match call.int("axis")? {
        Some(_) => Ok((call.input(0)?.clone(), call.axis(0)?)),
        None => Ok((call.input(0)?.flatten(), 0)),
    }
}

async fn compress(call: &Call<'_>) -> Result<Vec<Value>> {
    let (x, axis) = sliced(call)?;
    let places = call.input(1)?.flatnonzero().await?;
    Ok(vec![Value::deferred(x.take(places, axis as isize))])
}

/// For each element of a matrix, how many different values of its column are below it.
fn dense_ranks(columns: &Tensor) -> Tensor {
    let order = columns.argsort(0);
    let sorted = columns.take_along_axis(&order, 0);
    let is_new = sorted.slice(s![1..]).not_equal(sorted.slice(s![..-1]));
    order.zeros_like().put_along_axis(&order, is_new.pad([(1, 0), (0, 0)]).cumsum(0), 0)
}

/// For each of some rows, how many different rows sort before it. Each round merges the ranks of
/// neighbouring columns.
fn row_ranks(rows: &Tensor) -> Result<Tensor> {
    let (count, mut ranks) = (rows.shape()?[0], dense_ranks(rows));
    while let width @ 2.. = ranks.shape()?[1] {
        let pairs = ranks.pad([(0, 0), (0, width % 2)]).astype(DType::I64);
        ranks = dense_ranks(&(pairs.slice(s![.., ..;2]) * count + pairs.slice(s![.., 1..;2])));
    }
    ranks.flatten().eval()
}

async fn unique(call: &Call<'_>) -> Result<Vec<Value>> {
    let (x, axis) = sliced(call)?;
    let length = x.shape()?[axis];
    let (mut inverse, mut count) = (Tensor::zeros_with([length], DType::I32), length.min(1));
    if x.size()? > 0 {
        inverse = row_ranks(&x.moveaxis(axis, 0).reshape([length as i64, -1]))?;
        count += read_count(inverse.max(..)).await?;
    }
    let last = Tensor::full_with([count], length, DType::I32);
    let mut firsts = last.put_with(&inverse, Tensor::arange(length), 0, Combine::Min);
    if !call.flag("sorted", true)? {
        let order = firsts.argsort(0);
        (firsts, inverse) = (firsts.take(&order, 0), order.argsort(0).take(inverse, 0));
    }
    let counts = firsts.zeros_like().put_with(&inverse, 1, 0, Combine::Add);
    let values = x.take(&firsts, axis as isize);
    let indices = [firsts, inverse, counts].map(|indices| indices.astype(DType::I64));
    Ok([values].into_iter().chain(indices).map(Value::deferred).collect())
}

/// For each box and each other in its list, whether the other is earlier and overlaps it too much.
/// It is never stored.
fn suppressors(call: &Call, boxes: &Tensor) -> Result<Tensor> {
    let (first, second) = (boxes.slice(s![..., ..2]), boxes.slice(s![..., 2..]));
    let (low, high) = match call.flag("center_point_box", false)? {
        true => (&first - &second / 2, &first + &second / 2),
        false => (first.minimum(&second), first.maximum(&second)),
    };
    let areas = (&high - &low).prod(-1);
    eval([&low, &high, &areas])?;
    let shared = |axis: i32| {
        let (low, high) = (low.slice(s![..., axis]), high.slice(s![..., axis]));
        let end = high.expand_dims(-1).minimum(high.expand_dims(-2));
        (end - low.expand_dims(-1).maximum(low.expand_dims(-2))).maximum(0)
    };
    let overlap = shared(0) * shared(1);
    let union = areas.expand_dims(-1) + areas.expand_dims(-2) - &overlap;
    let limit = call.optional_input(3).map_or(0f32.into(), |limit| limit.reshape([0; 0]));
    let places = Tensor::arange(areas.shape()?[2]);
    Ok(places.less(places.expand_dims(1)) & overlap.greater(0) & (overlap / union).greater(limit))
}

/// Every round keeps the boxes that no box kept in the round before suppresses. That settles at
/// least one more of each list, and usually all of them in a few rounds.
async fn non_max_suppression(call: &Call<'_>) -> Result<Vec<Value>> {
    let (boxes, scores) = call.alike(0, 1)?;
    let (listed, shape) = (boxes.shape()?, scores.shape()?);
    if shape.len() != 3 || *listed != [shape[0], shape[2], 4] {
        return Err(bad_node(format!("boxes of {listed} do not go with scores of {shape}")));
    }
    let most = call.integer("max_output_boxes_per_class", 2)?.unwrap_or(0).min(i32::MAX.into());
    let passing = match call.optional_input(4) {
        Some(threshold) => scores.greater(threshold.reshape([0; 0])),
        None => Tensor::full(&shape, true),
    };
    let longest = match most > 0 && shape.size() > 0 {
        true => read_count(passing.sum(2).max(..)).await?,
        false => 0,
    };
    if longest == 0 {
        return Ok(vec![Value::deferred(Tensor::zeros_with([0, 3], DType::I64))]);
    }

    let ranked = passing.where_(scores, f64::NEG_INFINITY);
    let order = along(&ranked.argsort_with(2, SortOptions::new().descending(true)), 2, ..longest);
    let candidates = passing.take_along_axis(&order, 2);
    let boxes = boxes.expand_dims(1).take_along_axis(order.expand_dims(3), 2);
    eval([&order, &candidates, &boxes])?;
    let (suppressors, mut kept) = (suppressors(call, &boxes)?, candidates.clone());
    loop {
        let free = (&candidates & !(&suppressors & kept.expand_dims(2)).any(3)).eval()?;
        let next = (&free & free.cumsum(2).less_equal(most)).eval()?;
        if read_count(next.not_equal(&kept).any(..)).await? == 0 {
            break;
        }
        kept = next;
    }
    let found = kept.flatnonzero().await?;
    let lists = found.floor_divide(longest);
    let columns = [lists.floor_divide(shape[1]), &lists % shape[1], order.flatten().take(found, 0)];
    Ok(vec![Value::deferred(Tensor::stack(columns, 1).astype(DType::I64))])
}
