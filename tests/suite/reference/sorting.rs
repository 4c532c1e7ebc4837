//! Sorts and searches, from the definition of NumPy's order.

use std::cmp::Ordering;

use warpweft::DType;

use super::floats::Floats;
use super::indexing::resolve;
use super::types::promote;
use super::value::Value::{self, *};
use super::{Array, Hardware};

/// An op that orders its first input.
#[derive(Clone, Copy, Debug)]
pub enum Sorting {
    Sort { axis: isize, descending: bool },
    Argsort { axis: isize, descending: bool },
    TopkPositions { k: usize, axis: isize, largest: bool },
    Searchsorted { is_right: bool },
}

pub fn apply(op: Sorting, inputs: &[&Array], hardware: Hardware) -> Option<Array> {
    match (op, inputs) {
        (Sorting::Sort { axis, descending }, [x]) => {
            along(x, axis, x.dtype, None, hardware, |line| sorted(line, descending))
        }
        (Sorting::Argsort { axis, descending }, [x]) => {
            along(x, axis, DType::I32, None, hardware, |line| positions(line, descending))
        }
        (Sorting::TopkPositions { k, axis, largest }, [x]) => {
            along(x, axis, DType::I32, Some(k), hardware, |line| positions(line, largest))
        }
        (Sorting::Searchsorted { is_right }, [table, values]) if table.shape.len() == 1 => {
            let dtype = promote(table.dtype, values.dtype);
            let table = table.cast(dtype, hardware)?.values;
            Some(values.cast(dtype, hardware)?.map(DType::I32, |it| place(&table, it, is_right)))
        }
        _ => None,
    }
}

/// The first `count` of what `function` makes of each line along `axis`.
fn along(
    x: &Array,
    axis: isize,
    dtype: DType,
    count: Option<usize>,
    hardware: Hardware,
    function: impl Fn(&[Value]) -> Vec<Value>,
) -> Option<Array> {
    let (axis, floats) = (resolve(axis, x.shape.len())?, Floats { dtype: x.dtype, hardware });
    let (length, inner) = (x.shape[axis], x.shape[axis + 1..].iter().product::<usize>());
    let mut shape = x.shape.clone();
    shape[axis] = Some(count.unwrap_or(length)).filter(|&count| count <= length)?;
    let mut values = Vec::new();
    for block in x.values.chunks((length * inner).max(1)) {
        let line = |first| block[first..].iter().step_by(inner).map(|&it| floats.operand(it));
        let lines = Vec::from_iter((0..inner).map(|first| function(&Vec::from_iter(line(first)))));
        values.extend((0..shape[axis]).flat_map(|at| lines.iter().map(move |line| line[at])));
    }
    Some(Array::new(&shape, dtype, values))
}

/// The least and the greatest that a value may be.
fn ends(value: Value) -> Option<[Value; 2]> {
    match value {
        Int(_) => Some([value; 2]),
        Float(low, high) => Some([low, high].map(Value::exactly)),
        Unknown => None,
    }
}

/// Orders two values that are each known exactly.
fn compare(a: Value, b: Value) -> Ordering {
    match (a, b) {
        (Int(a), Int(b)) => a.cmp(&b),
        (Float(a, _), Float(b, _)) => a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan())),
        _ => unreachable!("{a:?} and {b:?} are not of one type"),
    }
}

/// Whether `a < b`, if that is certain.
fn is_less(a: Value, b: Value) -> Option<bool> {
    let ([a_low, a_high], [b_low, b_high]) = (ends(a)?, ends(b)?);
    let (always, ever) = (compare(a_high, b_low).is_lt(), compare(a_low, b_high).is_lt());
    (always == ever).then_some(always)
}

/// The stable order, if each of its neighbours is certain to be that way round.
fn order(line: &[Value], descending: bool) -> Option<Vec<usize>> {
    let lows = line.iter().map(|&it| Some(ends(it)?[0])).collect::<Option<Vec<_>>>()?;
    let turned = |a: usize, b: usize| if descending { (b, a) } else { (a, b) };
    let mut order = Vec::from_iter(0..line.len());
    order.sort_by(|&a, &b| compare(lows[turned(a, b).0], lows[turned(a, b).1]));
    let is_certain = order.windows(2).all(|pair| {
        let (lesser, greater) = turned(pair[0], pair[1]);
        match pair[0] < pair[1] {
            true => is_less(line[greater], line[lesser]) == Some(false),
            false => is_less(line[lesser], line[greater]) == Some(true),
        }
    });
    is_certain.then_some(order)
}

fn positions(line: &[Value], descending: bool) -> Vec<Value> {
    match order(line, descending) {
        Some(order) => order.into_iter().map(|at| Int(at as i128)).collect(),
        None => vec![Unknown; line.len()],
    }
}

/// Where the order is open, each result is still between the sorted lows and the sorted highs.
fn sorted(line: &[Value], descending: bool) -> Vec<Value> {
    if let Some(order) = order(line, descending) {
        return order.into_iter().map(|at| line[at]).collect();
    }
    let bounds = |end: usize| {
        let all = line.iter().map(|&it| Some(ends(it)?[end])).collect::<Option<Vec<_>>>()?;
        Some(sorted(&all, descending))
    };
    let Some((lows, highs)) = bounds(0).zip(bounds(1)) else { return vec![Unknown; line.len()] };
    let between = |pair| match pair {
        // Either zero may be there.
        (Float(low, _), Float(high, _)) => Float(-(0.0 - low), high + 0.0),
        _ => Unknown,
    };
    lows.into_iter().zip(highs).map(between).collect()
}

fn place(table: &[Value], value: Value, is_right: bool) -> Value {
    let comes_before = |&entry: &Value| {
        if is_right { Some(!is_less(value, entry)?) } else { is_less(entry, value) }
    };
    match table.iter().map(comes_before).collect::<Option<Vec<bool>>>() {
        Some(before) if before.is_sorted_by(|a, b| a >= b) => {
            Int(before.into_iter().filter(|&it| it).count() as i128)
        }
        _ => Unknown,
    }
}
