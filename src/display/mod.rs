//! Prints a tensor as NumPy's `str` prints an array.
//!
//! This file chooses and reads the values to show, `elements` makes each a word, and `layout`
//! sets the words in brackets and lines.

mod complex;
mod digits;
mod elements;
mod layout;

use std::fmt;

use warpweft_core::graph::{Node, Snapshot};
use warpweft_core::kernel::{Access, Step};
use warpweft_core::plan::Plan;
use warpweft_core::{Dims, Number, Strides, row_major};

use crate::eval::device_for;
use crate::files::host::{HostArray, wait_if_possible};
use crate::{Result, Shape, Tensor};

/// A tensor with more elements than this is summarised.
const THRESHOLD: u64 = 1000;
/// Positions shown at each end of a summarised axis.
const EDGE: usize = 3;
/// Many short axes defeat the summary. Past this many values only the shape and type are shown.
const MAX_SHOWN: u64 = 1 << 20;
/// A result of up to this many bytes is kept for later reads, however cheap it is.
const ALWAYS_KEPT_BYTES: u64 = 16 << 20;
/// Up to this many, it is kept if it comes straight from a matrix product or a reduction.
const MAX_KEPT_BYTES: u64 = 1 << 30;

/// Whether the middle of an axis is left out.
fn is_cut(shape: &Shape, axis: usize) -> bool {
    shape.size() > THRESHOLD && shape[axis] > 2 * EDGE
}

/// One view of the values to show, in which a cut axis becomes two: the end, and the place in it.
fn shown_view(shape: &Shape) -> (Dims, Strides) {
    let mut axes = Vec::new();
    for (axis, stride) in row_major(shape).into_iter().enumerate() {
        if is_cut(shape, axis) {
            axes.extend([(2, (shape[axis] - EDGE) as i64 * stride), (EDGE, stride)]);
        } else if shape[axis] != 1 {
            axes.push((shape[axis], stride));
        }
    }
    axes.into_iter().unzip()
}

/// Whether to compute all of `node` and keep it, rather than compute only what is shown.
fn is_worth_keeping(node: &Node) -> Result<bool> {
    if node.storage().is_some() || node.bytes() > MAX_KEPT_BYTES {
        return Ok(false);
    } else if node.bytes() <= ALWAYS_KEPT_BYTES {
        return Ok(true);
    }
    let budget = device_for(Some(node))?.backends()[0].describe().budget;
    let plan = Plan::new(&Snapshot::of(&[node])?.graph, budget);
    let is_costly = |step: &Step| match step {
        Step::Fused(fused) => fused.matmul.is_some() || !fused.kernel.reduced.is_empty(),
        Step::Routine(_) => true,
    };
    Ok(plan.tasks.last().is_some_and(|task| is_costly(&task.step)))
}

/// The text, or `None` if the values cannot be shown.
fn render(tensor: &Tensor, precision: Option<usize>) -> Result<Option<String>> {
    let node = tensor.node()?;
    let shape = node.shape();
    if shape.size() == 0 {
        return Ok(Some("[]".into()));
    }
    let (dims, strides) = shown_view(shape);
    if dims.iter().map(|&dim| dim as u64).product::<u64>() > MAX_SHOWN {
        return Ok(None);
    }
    if is_worth_keeping(node)? {
        crate::eval([tensor])?;
    }
    let shown = Tensor::new(node.view(Shape::new(&dims)?, Access { offset: 0, strides }));
    let Some(shown) = wait_if_possible(HostArray::read(&shown)) else { return Ok(None) };
    let values: Vec<Number> = shown?.numbers().collect();
    let real = node.dtype().real();
    Ok(Some(match (shape.len(), node.dtype().is_complex()) {
        (0, false) => elements::alone(values[0], real, precision),
        (0, true) => complex::alone([values[0], values[1]], real, precision),
        (_, false) => layout::arrange(shape, elements::aligned(&values, real, precision)),
        (_, true) => layout::arrange(shape, complex::aligned(&values, real, precision)),
    }))
}

/// Computes the values and prints them as NumPy does. `{:.3}` shows at most 3 decimals.
///
/// A tensor that carries an error, or whose read fails, prints the error. A browser cannot wait
/// for a GPU, so there a tensor on one prints only its shape and type.
///
/// ```
/// # use warpweft::Tensor;
/// let x = Tensor::from([[0.5f32, -2.0], [1.23456, 10.0]]);
/// assert_eq!(format!("{x:.3}"), "[[ 0.5   -2.   ]\n [ 1.235 10.   ]]");
/// assert_eq!(Tensor::arange(2000).to_string(), "[   0    1    2 ... 1997 1998 1999]");
/// ```
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match render(self, f.precision()) {
            Ok(Some(text)) => f.write_str(&text),
            Ok(None) => write!(f, "{self:?}"),
            Err(error) => write!(f, "{error}"),
        }
    }
}
