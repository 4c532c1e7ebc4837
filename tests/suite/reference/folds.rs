//! Reductions, the statistics made of them, and matrix products.

use warpweft::DType;

use super::band::takes_part;
use super::floats::Floats;
use super::indexing::{permute, resolve};
use super::types::{accumulator, inexact, is_float, promote, wrap};
use super::unary::on_float;
use super::value::Value::{self, *};
use super::{Array, Fold, Hardware, Reduced, Unary, broadcast_shapes};

/// However long a sum is, its error is at most that of this many additions in a row.
const SUM_DEPTH: usize = 64;
/// The same for the inner products of a matmul.
const MATMUL_DEPTH: usize = 256;

pub fn apply(op: Fold, reduced: &Reduced, x: &Array, hardware: Hardware) -> Option<Array> {
    use Fold::*;
    let rank = x.shape.len();
    let axes = reduced.axes.iter().map(|&axis| resolve(axis, rank)).collect::<Option<Vec<_>>>()?;
    let (folded, kept): (Vec<usize>, Vec<usize>) = (0..rank).partition(|axis| axes.contains(axis));
    let length: usize = folded.iter().map(|&axis| x.shape[axis]).product();
    if folded.len() != axes.len() || (length == 0 && matches!(op, min | max | argmin | argmax)) {
        return None;
    }
    let (working, result) = match op {
        all | any => (DType::Bool, DType::Bool),
        argmin | argmax => (x.dtype, DType::I32),
        min | max => (x.dtype, x.dtype),
        sum | prod if is_float(x.dtype) => (accumulator(x.dtype), x.dtype),
        sum | prod => (accumulator(x.dtype), accumulator(x.dtype)),
        _ => (accumulator(inexact(x.dtype)), inexact(x.dtype)),
    };
    let order = [kept.clone(), folded].concat();
    let rows = permute(&x.cast(working, hardware)?, &order);
    let floats = Floats { dtype: working, hardware };
    let narrow = |value| Floats { dtype: result, hardware }.result(value, 0.0);
    if op == softmax {
        let values = rows.values.chunks(length.max(1)).flat_map(|row| normalised(row, floats));
        let back = (0..rank).map(|axis| order.iter().position(|&from| from == axis));
        let back = back.collect::<Option<Vec<_>>>()?;
        return Some(permute(&Array::new(&rows.shape, result, values.map(narrow)), &back));
    }
    let shown = (0..rank).filter(|axis| reduced.keep || kept.contains(axis));
    let shape: Vec<usize> =
        shown.map(|axis| if kept.contains(&axis) { x.shape[axis] } else { 1 }).collect();
    let values = (0..shape.iter().product()).map(|at: usize| {
        let row = &rows.values[at * length..][..length];
        match is_float(working) {
            true => narrow(of_floats(op, row, reduced.correction, floats)),
            false => of_integers(op, row, working).map_or(Unknown, Int),
        }
    });
    Some(Array::new(&shape, result, values))
}

fn of_integers(op: Fold, row: &[Value], dtype: DType) -> Option<i128> {
    let known = |value: &Value| if let Int(n) = *value { Some(n) } else { None };
    let row = row.iter().map(known).collect::<Option<Vec<i128>>>()?;
    let first = |wanted: &i128| row.iter().position(|n| n == wanted).map(|at| at as i128);
    match op {
        Fold::sum | Fold::any => Some(wrap(dtype, row.iter().sum())),
        Fold::prod | Fold::all => Some(wrap(dtype, row.iter().fold(1, |a, &b| b.wrapping_mul(a)))),
        Fold::min => row.iter().min().copied(),
        Fold::max => row.iter().max().copied(),
        Fold::argmin => first(row.iter().min()?),
        Fold::argmax => first(row.iter().max()?),
        _ => unreachable!("{op:?} takes floats"),
    }
}

fn extreme(row: &[Value], greatest: bool, floats: Floats) -> Value {
    let found = row.iter().copied().reduce(|a, b| floats.extreme(a, b, greatest));
    found.unwrap_or(Value::exactly(f64::NEG_INFINITY))
}

fn exponentials(row: &[Value], shift: Value, floats: Floats) -> Vec<Value> {
    row.iter().map(|&x| on_float(Unary::exp, floats.subtract(x, shift), floats)).collect()
}

fn normalised(row: &[Value], floats: Floats) -> Vec<Value> {
    let weights = exponentials(row, extreme(row, true, floats), floats);
    let total = floats.sum(&weights, SUM_DEPTH);
    weights.into_iter().map(|weight| floats.divide(weight, total)).collect()
}

fn of_floats(op: Fold, row: &[Value], correction: u8, floats: Floats) -> Value {
    let average = |terms: &[Value], count: usize| {
        floats.divide(floats.sum(terms, SUM_DEPTH), Value::exactly(count as f64))
    };
    match op {
        Fold::sum => floats.sum(row, SUM_DEPTH),
        Fold::prod => floats.product(row),
        Fold::min | Fold::max => extreme(row, op == Fold::max, floats),
        Fold::argmax => position_of_greatest(row.iter().map(|&x| floats.operand(x))),
        Fold::argmin => position_of_greatest(row.iter().map(|&x| floats.range(x, |x| -x))),
        Fold::mean => average(row, row.len()),
        Fold::var => {
            let mean = average(row, row.len());
            let square =
                |&x: &Value| floats.result(floats.range(floats.subtract(x, mean), |d| d * d), 1.0);
            let squares: Vec<Value> = row.iter().map(square).collect();
            average(&squares, row.len().saturating_sub(correction.into()))
        }
        Fold::std => on_float(Unary::sqrt, of_floats(Fold::var, row, correction, floats), floats),
        Fold::logsumexp => match extreme(row, true, floats) {
            Float(peak, same) if !peak.is_finite() => Float(peak, same),
            peak => {
                let total = floats.sum(&exponentials(row, peak, floats), SUM_DEPTH);
                floats.add(on_float(Unary::log, total, floats), peak)
            }
        },
        _ => unreachable!("{op:?} does not fold floats into one"),
    }
}

fn position_of_greatest(row: impl Iterator<Item = Value>) -> Value {
    let ends = row.map(|value| if let Float(low, high) = value { Some((low, high)) } else { None });
    let Some(row) = ends.collect::<Option<Vec<_>>>() else { return Unknown };
    if let Some(first) = row.iter().position(|ends| ends.0.is_nan()) {
        return Int(first as i128);
    }
    let best = (0..row.len()).fold(0, |best, at| if row[at].0 > row[best].0 { at } else { best });
    let is_certain = row[..best].iter().all(|ends| ends.1 < row[best].0)
        && row[best + 1..].iter().all(|ends| ends.1 <= row[best].0);
    if is_certain { Int(best as i128) } else { Unknown }
}

pub fn matmul(a: &Array, b: &Array, hardware: Hardware) -> Option<Array> {
    let dtype = promote(a.dtype, b.dtype);
    let (mut left, mut right) = (a.cast(dtype, hardware)?, b.cast(dtype, hardware)?);
    if let [k] = a.shape[..] {
        left.shape = vec![1, k];
    }
    if let [k] = b.shape[..] {
        right.shape = vec![k, 1];
    }
    let (left_batch, &[m, k]) = left.shape.split_last_chunk()?;
    let (right_batch, &[_, n]) =
        right.shape.split_last_chunk().filter(|(_, [inner, _])| *inner == k)?;
    let batch = broadcast_shapes(left_batch, right_batch)?;
    let floats = Floats { dtype, hardware };
    let mut product = Array::tabulate(&[&batch[..], &[m, n]].concat(), dtype, |index| {
        let (mut in_left, mut in_right) = (index.to_vec(), index.to_vec());
        let terms = (0..k).map(|inner| {
            (in_left[batch.len() + 1], in_right[batch.len()]) = (inner, inner);
            let (x, y) = (floats.operand(left.at(&in_left)), floats.operand(right.at(&in_right)));
            let parts = [takes_part(a.band, &in_left, x), takes_part(b.band, &in_right, y)];
            match (x, y) {
                (Int(x), Int(y)) => Int(wrap(dtype, x.wrapping_mul(y))),
                _ if is_float(dtype) && parts.contains(&Some(false)) => Value::Float(-0.0, 0.0),
                (x, y) => match floats.widened().multiply(x, y) {
                    term if term.is_nan() && parts.contains(&None) => Unknown,
                    term => term,
                },
            }
        });
        let terms: Vec<Value> = terms.collect();
        match is_float(dtype) {
            true => floats.result(floats.widened().sum(&terms, MATMUL_DEPTH), 0.0),
            false => of_integers(Fold::sum, &terms, dtype).map_or(Unknown, Int),
        }
    });
    product.shape = batch;
    product.shape.extend((a.shape.len() > 1).then_some(m));
    product.shape.extend((b.shape.len() > 1).then_some(n));
    Some(product)
}
