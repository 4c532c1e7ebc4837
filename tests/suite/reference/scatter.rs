//! Writing to the places that an indexing op would read from.

use std::collections::BTreeMap;

use warpweft::{Combine, DType};

use super::indexing::{self, resolve};
use super::value::Value::Int;
use super::{Array, Fold, Hardware, Op, Reduced, folds};

/// `inputs` are those of `picking`, and then the values.
pub fn apply(
    picking: &Op,
    combine: Combine,
    inputs: &[&Array],
    hardware: Hardware,
) -> Option<Array> {
    let [x, indices @ .., values] = inputs else { return None };
    let numbered = Array::new(&x.shape, DType::I64, (0..x.values.len() as i128).map(Int));
    let places = indexing::apply(picking, &[&[&numbered], indices].concat(), hardware)?;
    if let Op::TakeAlongAxis(axis) = *picking {
        // Unlike a tensor that is read, one that is written does not broadcast.
        let axis = resolve(axis, x.shape.len())?;
        (0..x.shape.len()).all(|at| at == axis || places.shape[at] == x.shape[at]).then_some(())?;
    }
    let values = values.cast(x.dtype, hardware)?.broadcast(&places.shape)?;
    let mut histories = BTreeMap::new();
    for (place, value) in places.values.into_iter().zip(values.values) {
        let Int(place) = place else { return None };
        let place = place as usize;
        histories.entry(place).or_insert_with(|| vec![x.values[place]]).push(value);
    }
    let fold = match combine {
        Combine::Add => Some(Fold::sum),
        Combine::Multiply => Some(Fold::prod),
        Combine::Min => Some(Fold::min),
        Combine::Max => Some(Fold::max),
        _ => None,
    };
    let (mut result, all) =
        (Array::clone(x), Reduced { axes: vec![0], keep: false, correction: 0 });
    for (place, history) in histories {
        let mut history = Array::new(&[history.len()], x.dtype, history);
        if let Some(fold) = fold {
            history = folds::apply(fold, &all, &history, hardware)?.cast(x.dtype, hardware)?;
        }
        result.values[place] = *history.values.last()?;
    }
    Some(result)
}
