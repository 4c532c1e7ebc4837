//! Slice assignment, as a select that fuses or as a concatenation. It needs no scatter.

use warpweft_core::graph::Node;
use warpweft_core::{DType, Dims};

use super::scatter::values_for;
use super::slice::{expand_ellipsis, resolve_range};
use crate::scope::try_op;
use crate::{Operand, Result, Shape, SliceItem, Tensor};

/// The positions that a slice picks on one axis, in rising order.
#[derive(Clone, Copy)]
struct Span {
    first: i64,
    count: usize,
    step: i64,
    is_reversed: bool,
}

/// A span for each axis of `shape`, from items that are valid and pick something.
fn spans(items: &[SliceItem], shape: &Shape) -> Result<Vec<Span>> {
    let taking = items.iter().filter(|&&item| item != SliceItem::NewAxis);
    let span = |(&item, &length): (&SliceItem, &usize)| {
        let (start, count, step) = match item {
            SliceItem::Range { start, stop, step } => {
                let (start, count) = resolve_range(start, stop, step, length as i64)?;
                (start, count, if count > 1 { step } else { 1 })
            }
            SliceItem::Index(index) => (index.rem_euclid(length as i64), 1, 1),
            SliceItem::NewAxis | SliceItem::Ellipsis => (0, length, 1),
        };
        let first = start.min(start + (count as i64 - 1) * step);
        Ok(Span { first, count, step: step.abs(), is_reversed: step < 0 })
    };
    taking.zip(shape.iter()).map(span).collect()
}

/// `values`, which broadcast to the slice, with one axis for each of the sliced tensor's.
fn aligned(values: &Node, items: &[SliceItem]) -> Result<Node> {
    let mut lengths = values.shape().iter().rev().copied();
    let mut dims = Dims::new();
    for item in items.iter().rev() {
        match item {
            SliceItem::Index(_) => dims.push(1),
            SliceItem::NewAxis => drop(lengths.next()),
            _ => dims.push(lengths.next().unwrap_or(1)),
        }
    }
    dims.reverse();
    values.reshape(Shape::new(&dims)?)
}

fn between(start: i64, stop: Option<i64>) -> SliceItem {
    SliceItem::Range { start: Some(start), stop, step: 1 }
}

impl Span {
    fn end(self) -> i64 {
        self.first + (self.count as i64 - 1) * self.step + 1
    }

    /// For each position on an axis of `length`: whether it is picked, and its place in the span.
    fn locate(self, length: usize) -> Result<(Tensor, Tensor)> {
        let positions = Node::positions(Shape::new(&[length])?)?;
        let unsigned = if positions.dtype() == DType::I32 { DType::U32 } else { DType::U64 };
        // Positions before the first wrap round to large ones.
        let offset = Tensor::new(positions.cast(unsigned)) - self.first;
        let mut is_picked = offset.less(self.end() - self.first);
        if self.step > 1 {
            is_picked &= (&offset % self.step).equal(0);
        }
        Ok((is_picked, offset.floor_divide(self.step).minimum(self.count - 1)))
    }
}

impl Tensor {
    /// A copy with `values` in the slice that `items` pick: NumPy's `x[items] = values`. The values
    /// broadcast to the slice, and are converted to this tensor's type.
    ///
    /// Assigning a number, or one row or column, fuses with the work around it.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([[1, 2, 3], [4, 5, 6]]);
    /// let y = x.slice_assign(s![0], 0).slice_assign(s![1, ..;-2], Tensor::from([8, 9]));
    /// assert_eq!(y.to_vec::<i32>()?, [0, 0, 0, 9, 5, 8]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "setitem", alias = "slice_scatter", alias = "dynamic_update_slice")]
    pub fn slice_assign(
        &self,
        items: impl AsRef<[SliceItem]>,
        values: impl Into<Operand>,
    ) -> Tensor {
        let values = values.into();
        try_op("slice_assign", || {
            let (shape, picked) = (self.shape()?, self.slice(&items).shape()?);
            let values = values_for(&values, &picked, self.dtype()?)?;
            if picked.size() == 0 {
                return self.node().cloned();
            }
            let items = expand_ellipsis(items.as_ref(), &shape)?;
            let mut values = Tensor::new(aligned(&values, &items));
            let given = values.shape()?;

            // An axis is masked if the values are the same along it or have gaps, and else joined.
            let mut mask: Option<Tensor> = None;
            let mut joined = Vec::new();
            let mut region = vec![between(0, None); shape.len()];
            for (axis, span) in spans(&items, &shape)?.into_iter().enumerate() {
                if span.is_reversed {
                    values = values.flip(axis as isize);
                }
                if span.count == shape[axis] {
                    continue;
                } else if given[axis] > 1 && span.step == 1 {
                    region[axis] = between(span.first, Some(span.end()));
                    joined.push((axis, span));
                    continue;
                }
                let (is_picked, place) = span.locate(shape[axis])?;
                if given[axis] > 1 {
                    values = values.take(place, axis as isize);
                }
                let mut along_axis = vec![1; shape.len()];
                along_axis[axis] = shape[axis];
                let is_picked = is_picked.reshape(along_axis);
                mask = Some(mask.map_or(is_picked.clone(), |mask| mask & is_picked));
            }
            let old = self.slice(&region);
            let mut result = match mask {
                Some(mask) => mask.where_(values, old),
                None => values.broadcast_to(old.shape()?),
            };
            for (axis, span) in joined.into_iter().rev() {
                let [before, after] = [between(0, Some(span.first)), between(span.end(), None)]
                    .map(|side| {
                        region[axis] = side;
                        self.slice(&region)
                    });
                region[axis] = between(0, None);
                result = Tensor::concat([before, result, after], axis as isize);
            }
            result.into_node()
        })
    }
}
