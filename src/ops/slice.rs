//! NumPy's basic indexing: integers, ranges with any step, new axes and `...`.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use warpweft_core::kernel::Access;
use warpweft_core::{Dims, Strides, row_major};

use super::{bad_argument, bad_shape};
use crate::scope::try_op;
use crate::{ErrorKind, Result, Shape, Tensor};

/// One item of [`Tensor::slice`]. [`s!`](crate::s) writes a list of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SliceItem {
    /// One position, from the end if negative. Its axis is removed.
    Index(i64),
    /// Python's `start:stop:step`.
    Range {
        /// The first position. By default, the end that `step` leads away from.
        start: Option<i64>,
        /// The position to stop before. By default, past the other end.
        stop: Option<i64>,
        /// The distance between positions, which may be negative.
        step: i64,
    },
    /// Inserts an axis of length 1.
    NewAxis,
    /// Stands for all the axes that no other item takes.
    Ellipsis,
}

/// Lists the items of a [`Tensor::slice`], with Python's meanings.
///
/// | Python | `s![]` |
/// |---|---|
/// | `2`, `-1` | `2`, `-1` |
/// | `:`, `1:`, `1:-1` | `..`, `1..`, `1..-1` |
/// | `::2`, `5:1:-1` | `..;2`, `5..1;-1` |
/// | `None`, `...` | `None`, `...` |
#[macro_export]
macro_rules! s {
    (@[$($done:expr,)*]) => {{
        #[allow(clippy::reversed_empty_ranges)]
        let items: [$crate::SliceItem; _] = [$($done),*];
        items
    }};
    (@[$($done:expr,)*] ... $(, $($rest:tt)*)?) => {
        $crate::s!(@[$($done,)* $crate::SliceItem::Ellipsis,] $($($rest)*)?)
    };
    (@[$($done:expr,)*] None $(, $($rest:tt)*)?) => {
        $crate::s!(@[$($done,)* $crate::SliceItem::NewAxis,] $($($rest)*)?)
    };
    (@[$($done:expr,)*] $item:expr $(; $step:expr)? $(, $($rest:tt)*)?) => {
        $crate::s!(@[$($done,)* $crate::SliceItem::from($item)$(.step($step))?,] $($($rest)*)?)
    };
    ($($items:tt)*) => {
        $crate::s!(@[] $($items)*)
    };
}

impl SliceItem {
    /// This range with another step. Other items have none, and stay as they are.
    #[must_use]
    pub fn step(self, step: impl TryInto<i64>) -> SliceItem {
        match self {
            SliceItem::Range { start, stop, .. } => {
                SliceItem::Range { start, stop, step: saturate(step) }
            }
            other => other,
        }
    }
}

fn saturate(position: impl TryInto<i64>) -> i64 {
    position.try_into().unwrap_or(i64::MAX)
}

fn range(start: Option<i64>, stop: Option<i64>) -> SliceItem {
    SliceItem::Range { start, stop, step: 1 }
}

impl From<RangeFull> for SliceItem {
    fn from(_: RangeFull) -> SliceItem {
        range(None, None)
    }
}

macro_rules! slice_items_from {
    ($($integer:ty),*) => {$(
        impl From<$integer> for SliceItem {
            fn from(index: $integer) -> SliceItem {
                SliceItem::Index(saturate(index))
            }
        }

        impl From<Range<$integer>> for SliceItem {
            fn from(bounds: Range<$integer>) -> SliceItem {
                range(Some(saturate(bounds.start)), Some(saturate(bounds.end)))
            }
        }

        impl From<RangeFrom<$integer>> for SliceItem {
            fn from(bounds: RangeFrom<$integer>) -> SliceItem {
                range(Some(saturate(bounds.start)), None)
            }
        }

        impl From<RangeTo<$integer>> for SliceItem {
            fn from(bounds: RangeTo<$integer>) -> SliceItem {
                range(None, Some(saturate(bounds.end)))
            }
        }
    )*};
}

slice_items_from!(i32, i64, isize, usize);

/// The first position and the count that a range picks from an axis of `length`.
pub(super) fn resolve_range(
    start: Option<i64>,
    stop: Option<i64>,
    step: i64,
    length: i64,
) -> Result<(i64, usize)> {
    if step == 0 {
        return Err(bad_argument("step", step, "above or below 0"));
    }
    let (near, far) = if step > 0 { (0, length) } else { (length - 1, -1) };
    let resolve = |bound: i64| {
        if bound < 0 { bound + length } else { bound }.clamp(near.min(far), near.max(far))
    };
    let (start, stop) = (start.map_or(near, resolve), stop.map_or(far, resolve));
    let distance = ((stop - start) * step.signum()).max(0) as u64;
    Ok((start, distance.div_ceil(step.unsigned_abs()) as usize))
}

/// `items` with the ellipsis, which is implied at the end, written out as whole ranges.
pub(super) fn expand_ellipsis(items: &[SliceItem], shape: &Shape) -> Result<Vec<SliceItem>> {
    let taken = items
        .iter()
        .filter(|item| matches!(item, SliceItem::Index(_) | SliceItem::Range { .. }))
        .count();
    let spare = shape
        .len()
        .checked_sub(taken)
        .ok_or_else(|| bad_shape(shape, format!("at least {taken} axes to index")))?;
    let mut parts = items.split(|item| *item == SliceItem::Ellipsis);
    let (before, after) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    if parts.next().is_some() {
        return Err(bad_argument("items", items, "a list with at most one ellipsis"));
    }
    Ok([before, &vec![range(None, None); spare], after].concat())
}

impl Tensor {
    /// Indexes as NumPy does, without copying. Write the items with [`s!`](crate::s).
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::arange(12).reshape([3, 4]);
    /// assert_eq!(x.slice(s![1.., ..;-2]).to_vec::<i32>()?, [7, 5, 11, 9]);
    /// assert_eq!(x.slice(s![None, ..., -1]).shape()?, [1, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn slice(&self, items: impl AsRef<[SliceItem]>) -> Tensor {
        try_op("slice", || {
            let shape = self.shape()?;
            let mut axes = shape.iter().map(|&dim| dim as i64).zip(row_major(&shape));
            let (mut dims, mut layout) =
                (Dims::new(), Access { offset: 0, strides: Strides::new() });
            for item in expand_ellipsis(items.as_ref(), &shape)? {
                let takes_axis = item != SliceItem::NewAxis;
                let (length, stride) = takes_axis.then(|| axes.next()).flatten().unwrap_or((1, 0));
                let (first, count, step) = match item {
                    SliceItem::Index(index) if (-length..length).contains(&index) => {
                        layout.offset += index.rem_euclid(length) * stride;
                        continue;
                    }
                    SliceItem::Index(index) => {
                        return Err(ErrorKind::Index { index, length: length as u64 }.into());
                    }
                    SliceItem::Range { start, stop, step } => {
                        let (first, count) = resolve_range(start, stop, step, length)?;
                        (first, count, if count > 1 { step } else { 1 })
                    }
                    SliceItem::NewAxis | SliceItem::Ellipsis => (0, 1, 1),
                };
                dims.push(count);
                layout.offset += first * stride;
                layout.strides.push(step * stride);
            }
            self.node()?.view(Shape::new(&dims)?, layout)
        })
    }
}
