//! Sorts and searches in a program: the move that adds them, and the library's calls.

use warpweft::{Side, SortOptions, Tensor, TopkOptions};

use super::builder::Builder;
use crate::reference::{Op, Sorting};

pub fn sort(b: &mut Builder, x: usize) -> Option<usize> {
    let shape = b.shape_of(x);
    let ((position, axis), descending) = (b.axis(shape.len())?, b.rng.bool());
    let op = match b.rng.u8(..5) {
        0 => Sorting::Argsort { axis, descending },
        1 => {
            let k = b.pick(&[1, 3, shape[position] / 2]).min(shape[position]);
            Sorting::TopkPositions { k, axis, largest: descending }
        }
        2 => return search(b, x),
        _ => Sorting::Sort { axis, descending },
    };
    b.push(Op::Sorting(op), &[x])
}

fn search(b: &mut Builder, x: usize) -> Option<usize> {
    // The reference holds each value against the whole table.
    let (length, is_right) = (b.length().min(40), b.rng.bool());
    let table = b.of_shape(&[length])?;
    let table = b.push(Op::Sorting(Sorting::Sort { axis: 0, descending: false }), &[table])?;
    b.push(Op::Sorting(Sorting::Searchsorted { is_right }), &[table, x])
}

pub fn call(op: Sorting, inputs: &[&Tensor]) -> Tensor {
    let (x, options) = (inputs[0], |descending| SortOptions::new().descending(descending));
    match op {
        Sorting::Sort { axis, descending } => x.sort_with(axis, options(descending)),
        Sorting::Argsort { axis, descending } => x.argsort_with(axis, options(descending)),
        Sorting::TopkPositions { k, axis, largest } => {
            x.topk_with(k, axis, TopkOptions::new().largest(largest)).1
        }
        Sorting::Searchsorted { is_right } => {
            x.searchsorted_with(inputs[1], if is_right { Side::Right } else { Side::Left })
        }
    }
}
