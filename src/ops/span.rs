//! One gather that moves values along several axes, as padding and rolling do.

use std::ops::Range;

use warpweft_core::graph::Node;

use super::axis_length;
use crate::scope::current_site;
use crate::{DType, Result, Shape, Tensor};

/// Runs shorter than this, such as a pixel's channels, are too short to copy one by one.
pub const SHORT_RUN: u64 = 32;
/// From this many elements, an index for each costs the CPU more than two more kernels do.
pub const LARGE: u64 = 1 << 14;

pub fn elements(dims: &[usize]) -> u64 {
    dims.iter().map(|&dim| dim as u64).product()
}

/// The axes that one index runs through, so that a single gather moves them all.
pub struct Span {
    pub axes: Range<usize>,
    /// The result's shape.
    pub result: Shape,
    /// Holds four times any index, which reflection beyond the ends may reach.
    pub dtype: DType,
}

impl Span {
    /// `moved` are in ascending order, and there is at least one.
    pub fn over(moved: &[usize], source: &Shape, result: Shape) -> Span {
        let (start, end) = (moved[0], moved[moved.len() - 1] + 1);
        let end = if elements(&result[end..]) < SHORT_RUN { result.len() } else { end };
        let reach = (start..end).map(|axis| source[axis].max(result[axis]) as u64).product::<u64>();
        let dtype = if reach < 1 << 29 { DType::I32 } else { DType::I64 };
        Span { axes: start..end, result, dtype }
    }

    /// Row-major positions in the result's `axes`, to broadcast over the rest of the span.
    pub fn positions(&self, axes: Range<usize>) -> Tensor {
        let dims = [&self.result[axes.clone()], &vec![1; self.axes.end - axes.end]].concat();
        Tensor::new(Shape::new(&dims).and_then(Node::positions)).astype(self.dtype)
    }

    /// How far apart the neighbours along `axis` of `shape` are in the span.
    pub fn stride(&self, shape: &Shape, axis: usize) -> u64 {
        elements(&shape[axis + 1..self.axes.end])
    }

    /// A value for each place in the span, to broadcast over the result.
    pub fn aligned(&self, values: Tensor) -> Result<Tensor> {
        let trailing = vec![1; self.result.len() - self.axes.end];
        Ok(values.reshape([&values.shape()?[..], &trailing].concat()))
    }

    /// `indices` are positions in the span of `x`, from its end if negative.
    pub fn gather(&self, x: &Tensor, indices: Tensor) -> Result<Node> {
        let merged = |shape: &Shape| {
            let length = axis_length(elements(&shape[self.axes.clone()]).into())?;
            Shape::new(&[&shape[..self.axes.start], &[length], &shape[self.axes.end..]].concat())
        };
        let indices = self.aligned(indices)?.node()?.broadcast(&self.result)?;
        let indices = indices.reshape(merged(&self.result)?)?;
        let source = x.node()?.reshape(merged(&x.shape()?)?)?;
        source.gather(self.axes.start, &indices, current_site())?.reshape(self.result.clone())
    }
}
