//! Ops that show an element more than once: sliding windows, tiles and repeats.

use warpweft_core::kernel::Access;
use warpweft_core::{Dims, row_major};

use super::{axis_length, bad_argument, bad_shape};
use crate::axes::resolve_axis;
use crate::scope::try_op;
use crate::{Axes, DType, Deferred, ErrorKind, PerAxis, Result, Shape, Side, Tensor};

/// Settings for [`Tensor::sliding_window_view_with`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SlidingWindowOptions {
    step: PerAxis<usize>,
}

impl Default for SlidingWindowOptions {
    fn default() -> Self {
        Self { step: 1.into() }
    }
}

impl SlidingWindowOptions {
    /// A window at every position.
    pub fn new() -> Self {
        Self::default()
    }

    /// The distance from one window to the next.
    pub fn step(self, step: impl Into<PerAxis<usize>>) -> Self {
        Self { step: step.into() }
    }
}

/// Shows each axis `whole` times over, and each element of it `each` times in a row.
fn repeated(x: &Tensor, counts: impl Iterator<Item = (usize, usize)>) -> Result<Tensor> {
    let shape = x.shape()?;
    let (mut dims, mut parts) = (Dims::new(), Vec::new());
    for ((&length, stride), (whole, each)) in shape.iter().zip(row_major(&shape)).zip(counts) {
        dims.push(axis_length((length as u128 * whole as u128).saturating_mul(each as u128))?);
        parts.extend([(whole, 0), (length, stride), (each, 0)]);
    }
    let result = Shape::new(&dims)?;
    if result.size() == 0 {
        return Ok(Tensor::zeros_with(result, x.dtype()?));
    }
    let (lengths, strides): (Dims, _) = parts.into_iter().filter(|part| part.0 != 1).unzip();
    let spread = x.node()?.view(Shape::new(&lengths)?, Access { offset: 0, strides })?;
    Ok(Tensor::new(spread.reshape(result)))
}

impl Tensor {
    /// Every window of this size along `axes`, as a view. Those axes then count the windows,
    /// and new last axes run through each.
    ///
    /// ```
    /// # use warpweft::*;
    /// let windows = Tensor::from([1, 2, 4, 8]).sliding_window_view(3, 0);
    /// assert_eq!(windows.shape()?, [2, 3]);
    /// assert_eq!(windows.sum(-1).to_vec::<i32>()?, [7, 14]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "unfold", alias = "unwrap", alias = "im2col")]
    pub fn sliding_window_view(
        &self,
        window: impl Into<PerAxis<usize>>,
        axes: impl Into<Axes>,
    ) -> Tensor {
        self.sliding_window_view_with(window, axes, SlidingWindowOptions::new())
    }

    /// [`Tensor::sliding_window_view`] with a step. A last window that is not whole is left out.
    ///
    /// ```
    /// # use warpweft::*;
    /// let options = SlidingWindowOptions::new().step(2);
    /// let pairs = Tensor::arange(5).sliding_window_view_with(2, 0, options);
    /// assert_eq!(pairs.to_vec::<i32>()?, [0, 1, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn sliding_window_view_with(
        &self,
        window: impl Into<PerAxis<usize>>,
        axes: impl Into<Axes>,
        options: SlidingWindowOptions,
    ) -> Tensor {
        let (window, axes) = (window.into(), axes.into());
        try_op("sliding_window_view", || {
            let shape = self.shape()?;
            let axes = axes.resolve(shape.len())?;
            let sizes = window.resolve("window", axes.len())?;
            let steps = options.step.resolve("step", axes.len())?;
            let (mut dims, mut layout) = (Dims::from_slice(&shape), Access::contiguous(&shape));
            for ((axis, size), step) in axes.into_iter().zip(sizes).zip(steps) {
                let Some(slack) = shape[axis].checked_sub(size) else {
                    return Err(bad_shape(
                        &shape,
                        format!("a window of {size} to fit axis {axis}"),
                    ));
                };
                let later = slack.checked_div(step);
                let later = later.ok_or_else(|| bad_argument("step", step, "at least 1"))?;
                dims[axis] = axis_length(later as u128 + 1)?;
                dims.push(size);
                layout.strides.push(layout.strides[axis]);
                layout.strides[axis] *= step.min(slack) as i64;
            }
            self.node()?.view(Shape::new(&dims)?, layout)
        })
    }

    /// The whole tensor, this many times along each axis. The counts line up with the last
    /// axes, and more counts than axes add leading axes.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1, 2]).tile([2]).to_vec::<i32>()?, [1, 2, 1, 2]);
    /// assert_eq!(Tensor::from([1, 2]).tile([3, 2]).shape()?, [3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn tile(&self, repetitions: impl AsRef<[usize]>) -> Tensor {
        try_op("tile", || {
            let (shape, repetitions) = (self.shape()?, repetitions.as_ref());
            let rank = shape.len().max(repetitions.len());
            let aligned = |dims: &[usize]| [&vec![1; rank - dims.len()], dims].concat();
            let counts = aligned(repetitions).into_iter().map(|count| (count, 1));
            repeated(&self.reshape(aligned(&shape)), counts)?.into_node()
        })
    }

    /// Each element `count` times in a row along `axis`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1, 2]).repeat(2, 0).to_vec::<i32>()?, [1, 1, 2, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "repeat_interleave")]
    pub fn repeat(&self, count: usize, axis: isize) -> Tensor {
        try_op("repeat", || {
            let axis = resolve_axis(axis, self.ndim()?)?;
            repeated(self, (0..).map(|at| (1, if at == axis { count } else { 1 })))?.into_node()
        })
    }

    /// [`Tensor::repeat`] with a count for each position along `axis`.
    ///
    /// ```
    /// # use warpweft::*;
    /// let repeated = Tensor::from([7, 8, 9]).repeat_by([2, 0, 1], 0).wait()?;
    /// assert_eq!(repeated.to_vec::<i32>()?, [7, 7, 9]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn repeat_by(&self, counts: impl Into<Tensor>, axis: isize) -> Deferred<Tensor> {
        // What is read back in place of the total, if the counts are at fault.
        const NEGATIVE: i32 = -1;
        const TOO_LARGE: i32 = -2;
        let (x, counts) = (self.clone(), counts.into());
        Deferred::counting("repeat", || {
            let (length, dtype) = (x.shape()?[resolve_axis(axis, x.ndim()?)?], counts.dtype()?);
            if !dtype.is_integer() {
                return Err(ErrorKind::DType { dtype, needed: "integer counts" }.into());
            }
            let each = counts.broadcast_to([length]);
            if each.error().is_some() {
                return Err(bad_shape(&counts.shape()?, format!("one count, or {length}")));
            }
            let sum = each.astype(DType::U64).minimum(1u64 << 31).sum(..);
            let total = sum.greater(i32::MAX).where_(TOO_LARGE, sum.astype(DType::I32));
            let finish = move |total: usize| match total as i32 {
                NEGATIVE => Err(bad_argument("counts", format_args!("negative"), "at least 0")),
                TOO_LARGE => {
                    Err(bad_argument("counts", format_args!("too large"), "under 2^31 in all"))
                }
                _ => {
                    let ends = each.astype(DType::I32).cumsum(0);
                    let sources = ends.searchsorted_with(Tensor::arange(total), Side::Right);
                    Ok(Tensor::new(Ok(x.take(sources, axis).into_node()?)))
                }
            };
            Ok((counts.less(0).any(..).where_(NEGATIVE, total), finish))
        })
    }
}
