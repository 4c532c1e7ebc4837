//! Finding and picking the elements where a mask is true. Only their count is read back.

use warpweft_core::backend::Shareable;
use warpweft_core::graph::Node;
use warpweft_core::routine::{Nonzero, Routine};

use super::bad_shape;
use crate::axes::resolve_axis;
use crate::scope::op;
use crate::{Axes, DType, Deferred, ErrorKind, IndexMode, Result, Shape, Tensor};

/// Runs the body of an op, which returns a mask, and what to make of the row-major positions
/// of its elements that are true or not zero.
#[track_caller]
pub(crate) fn with_positions<T: 'static, Finish>(
    name: &'static str,
    body: impl FnOnce() -> Result<(Tensor, Finish)>,
) -> Deferred<T>
where
    Finish: FnOnce(Tensor) -> Result<T> + Shareable + 'static,
{
    Deferred::counting(name, || {
        let (mask, finish) = body()?;
        let mask = stored_mask(&mask)?;
        Ok((mask.sum(..), move |count| finish(positions(&mask, count)?)))
    })
}

/// Computes the mask once, so that the count and the positions cannot disagree.
fn stored_mask(mask: &Tensor) -> Result<Tensor> {
    if mask.size()? > i32::MAX as u64 {
        return Err(bad_shape(&mask.shape()?, "a mask of fewer than 2^31 elements"));
    }
    mask.astype(DType::Bool).eval()
}

fn positions(mask: &Tensor, count: usize) -> Result<Tensor> {
    let routine = Routine::Nonzero(Nonzero { length: mask.size()?, count: count as u64 });
    let node = Node::routine(routine, &[mask.node()?], Shape::new(&[count])?, DType::I32)?;
    Ok(Tensor::new(Ok(node)))
}

/// The coordinates in `shape` of row-major positions, as a vector for each axis.
fn coordinates(positions: &Tensor, shape: &Shape) -> Vec<Tensor> {
    // Unsigned division is the cheaper, as it needs no correction of the sign.
    let mut rest = positions.astype(DType::U32);
    let mut found = vec![positions.clone(); shape.len()];
    for axis in (1..shape.len()).rev() {
        // An empty tensor has no positions, and its other axes may be of any length.
        let length = if shape.size() == 0 { 1 } else { shape[axis] };
        found[axis] = (&rest % length).astype(DType::I32);
        rest = rest.floor_divide(length);
        found[0] = rest.astype(DType::I32);
    }
    found
}

/// Picks `positions`, which are all in range, along `axis`.
fn pick(source: &Tensor, positions: Tensor, axis: usize) -> Result<Tensor> {
    checked(source.take_with(positions, axis as isize, IndexMode::Clip))
}

fn checked(tensor: Tensor) -> Result<Tensor> {
    tensor.node()?;
    Ok(tensor)
}

impl Tensor {
    /// How many elements over `axes` are true or not zero.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([[0, 5, 2], [0, 0, -1]]);
    /// assert_eq!(x.count_nonzero(1).to_vec::<i32>()?, [2, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn count_nonzero(&self, axes: impl Into<Axes>) -> Tensor {
        op("count_nonzero", || self.astype(DType::Bool).sum(axes))
    }

    /// The coordinates of the elements that are true or not zero, in row-major order, as an
    /// `i32` vector for each axis.
    ///
    /// ```
    /// # use warpweft::*;
    /// let found = Tensor::from([[0, 5, 2], [7, 0, 0]]).nonzero().wait()?;
    /// assert_eq!(found[0].to_vec::<i32>()?, [0, 0, 1]);
    /// assert_eq!(found[1].to_vec::<i32>()?, [1, 2, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn nonzero(&self) -> Deferred<Vec<Tensor>> {
        with_positions("nonzero", || {
            let shape = self.shape()?;
            if shape.is_empty() {
                return Err(bad_shape(&shape, "at least one axis"));
            }
            let finish =
                move |found| coordinates(&found, &shape).into_iter().map(checked).collect();
            Ok((self.clone(), finish))
        })
    }

    /// The `i32` row-major positions of the elements that are true or not zero.
    ///
    /// ```
    /// # use warpweft::*;
    /// let found = Tensor::from([[0, 5, 2], [7, 0, 0]]).flatnonzero().wait()?;
    /// assert_eq!(found.to_vec::<i32>()?, [1, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn flatnonzero(&self) -> Deferred<Tensor> {
        with_positions("flatnonzero", || Ok((self.clone(), Ok)))
    }

    /// The `i32` coordinates of the elements that are true or not zero, with a row for each.
    ///
    /// ```
    /// # use warpweft::*;
    /// let found = Tensor::from([[0, 5, 0], [7, 0, 0]]).argwhere().wait()?;
    /// assert_eq!(found.to_vec::<i32>()?, [0, 1, 1, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn argwhere(&self) -> Deferred<Tensor> {
        with_positions("argwhere", || {
            let shape = self.shape()?;
            let finish = move |found: Tensor| match shape.len() {
                0 => checked(Tensor::zeros_with([found.shape()?[0], 0], DType::I32)),
                _ => checked(Tensor::stack(coordinates(&found, &shape), 1)),
            };
            Ok((self.clone(), finish))
        })
    }

    /// The slices along `axis` for which `condition`, a vector, is true or not zero. If it is
    /// shorter than the axis, the slices past its end are left out.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(x.compress([true, false, true], 1).wait()?.to_vec::<i32>()?, [1, 3, 4, 6]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn compress(&self, condition: impl Into<Tensor>, axis: isize) -> Deferred<Tensor> {
        let condition = condition.into();
        with_positions("compress", || {
            let (shape, given) = (self.shape()?, condition.shape()?);
            let axis = resolve_axis(axis, shape.len())?;
            if given.len() != 1 || given[0] > shape[axis] {
                let needed = format!("a condition with one axis, of at most {}", shape[axis]);
                return Err(bad_shape(&given, needed));
            }
            let source = self.clone();
            Ok((condition, move |found| pick(&source, found, axis)))
        })
    }

    /// NumPy's `x[mask]`. The booleans have the shape of this tensor's first axes, and one
    /// axis with an entry for each that is true replaces those.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([[1, -2], [-3, 4]]);
    /// assert_eq!(x.masked_select(x.greater(0)).wait()?.to_vec::<i32>()?, [1, 4]);
    /// assert_eq!(x.masked_select([false, true]).wait()?.shape()?, [1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "boolean_mask", alias = "extract")]
    pub fn masked_select(&self, mask: impl Into<Tensor>) -> Deferred<Tensor> {
        let mask = mask.into();
        with_positions("masked_select", || {
            let (shape, given, dtype) = (self.shape()?, mask.shape()?, mask.dtype()?);
            if dtype != DType::Bool {
                return Err(ErrorKind::DType { dtype, needed: "a boolean mask" }.into());
            }
            let Some(rest) = shape.strip_prefix(&given[..]) else {
                return Err(bad_shape(&given, format!("a mask over the first axes of {shape}")));
            };
            let rows = self.reshape([&[super::axis_length(given.size().into())?], rest].concat());
            Ok((mask, move |found| pick(&rows, found, 0)))
        })
    }
}
