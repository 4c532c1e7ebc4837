//! Evenly spaced numbers, as expressions over each element's position.

use std::ops::Range;

use warpweft_core::Number as Value;
use warpweft_core::graph::Node;
use warpweft_core::refuse_complex;

use super::{axis_length, bad_argument};
use crate::operand::widened;
use crate::scope::try_op;
use crate::{DType, ErrorKind, Number, Result, Shape, Tensor};

/// What [`Tensor::arange`] covers: `stop`, which starts from 0, or `start..stop`.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub(crate) start: Number,
    pub(crate) stop: Number,
}

impl<T: Into<Number>> From<T> for Interval {
    fn from(stop: T) -> Interval {
        Interval { start: 0.into(), stop: stop.into() }
    }
}

impl<T: Into<Number>> From<Range<T>> for Interval {
    fn from(range: Range<T>) -> Interval {
        Interval { start: range.start.into(), stop: range.end.into() }
    }
}

/// Settings for [`Tensor::arange_with`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ArangeOptions {
    step: Option<Number>,
    dtype: Option<DType>,
}

impl ArangeOptions {
    /// Steps of 1, in `i32` if every number given is an integer and else in `f32`.
    pub fn new() -> Self {
        Self::default()
    }

    /// The distance between neighbours, which may be negative.
    pub fn step(self, step: impl Into<Number>) -> Self {
        Self { step: Some(step.into()), ..self }
    }

    /// The element type.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }
}

/// Settings for [`Tensor::linspace_with`].
#[derive(Clone, Debug)]
#[must_use]
pub struct LinspaceOptions {
    endpoint: bool,
    dtype: DType,
}

impl Default for LinspaceOptions {
    fn default() -> Self {
        Self { endpoint: true, dtype: DType::F32 }
    }
}

impl LinspaceOptions {
    /// `f32` values that end at `stop`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether `stop` is the last value, or one step past it.
    pub fn endpoint(self, endpoint: bool) -> Self {
        Self { endpoint, ..self }
    }

    /// The element type, a float.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype, ..self }
    }
}

fn positions(count: usize) -> Tensor {
    Tensor::new(Shape::new(&[count]).and_then(Node::positions))
}

fn integer_steps(start: i128, stop: i128, step: i128, dtype: DType) -> Result<Node> {
    let count = ((stop - start + step - step.signum()) / step).max(0);
    if count > 0 {
        for end in [start, start + (count - 1) * step] {
            Number(Value::Int(end)).fill(Shape::scalar(), dtype)?;
        }
    }
    // Both ends fit, so arithmetic that wraps gives the right values.
    let wrapped = |value| Tensor::new(Ok(Node::scalar(Value::Int(value), Shape::scalar(), dtype)));
    let index = positions(axis_length(count as u128)?).astype(dtype);
    if (start, step) == (0, 1) { index } else { index * wrapped(step) + wrapped(start) }.into_node()
}

fn float_steps(start: f64, step: f64, count: usize, dtype: DType) -> Result<Tensor> {
    if !dtype.real().is_float() {
        return Err(
            ErrorKind::DType { dtype, needed: "a float type for steps that are floats" }.into()
        );
    }
    let index = positions(count).astype(widened(dtype.real()));
    // The distance between two floats may overflow, but half of it cannot.
    Ok(match step.abs() * count as f64 > f32::MAX.into() {
        true => (index * (step / 2.0) + start / 2.0) * 2,
        false => index * step + start,
    })
}

impl Tensor {
    /// The numbers from the start of `interval` up to, but without, its end.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::arange(3).to_vec::<i32>()?, [0, 1, 2]);
    /// assert_eq!(Tensor::arange(0.5..3.0).to_vec::<f32>()?, [0.5, 1.5, 2.5]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn arange(interval: impl Into<Interval>) -> Tensor {
        Tensor::arange_with(interval, ArangeOptions::new())
    }

    /// [`Tensor::arange`] with a step or a type.
    ///
    /// ```
    /// # use warpweft::*;
    /// let options = ArangeOptions::new().step(3).dtype(DType::U8);
    /// assert_eq!(Tensor::arange_with(1..8, options).to_vec::<u8>()?, [1, 4, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn arange_with(interval: impl Into<Interval>, options: ArangeOptions) -> Tensor {
        let (Interval { start, stop }, step) = (interval.into(), options.step.unwrap_or(1.into()));
        try_op("arange", || {
            let natural = [start, stop, step]
                .iter()
                .fold(DType::I32, |dtype, number| number.dtype_beside(dtype));
            let dtype = options.dtype.unwrap_or(refuse_complex(natural)?);
            let [from, to, by] = [start, stop, step].map(|number| number.0.to_f64());
            if by == 0.0 || !by.is_finite() {
                return Err(bad_argument("step", by, "finite and not 0"));
            } else if !(from.is_finite() && to.is_finite()) {
                return Err(bad_argument("interval", from..to, "finite"));
            }
            match (start.0, stop.0, step.0) {
                (Value::Int(start), Value::Int(stop), Value::Int(step)) if dtype.is_integer() => {
                    integer_steps(start, stop, step, dtype)
                }
                _ => float_steps(from, by, axis_length(((to - from) / by).ceil() as u128)?, dtype)?
                    .node()?
                    .cast(dtype),
            }
        })
    }

    /// `count` evenly spaced `f32` values from `start` to `stop`, with both.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::linspace(0.0, 1.0, 3).to_vec::<f32>()?, [0.0, 0.5, 1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn linspace(start: impl Into<Number>, stop: impl Into<Number>, count: usize) -> Tensor {
        Tensor::linspace_with(start, stop, count, LinspaceOptions::new())
    }

    /// [`Tensor::linspace`] in another type, or without `stop`.
    ///
    /// ```
    /// # use warpweft::*;
    /// let options = LinspaceOptions::new().endpoint(false);
    /// assert_eq!(Tensor::linspace_with(0, 1, 4, options).to_vec::<f32>()?, [0.0, 0.25, 0.5, 0.75]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn linspace_with(
        start: impl Into<Number>,
        stop: impl Into<Number>,
        count: usize,
        options: LinspaceOptions,
    ) -> Tensor {
        let (start, stop) = (start.into(), stop.into());
        try_op("linspace", || {
            let dtype = stop.dtype_beside(start.dtype_beside(options.dtype));
            if dtype.is_complex() {
                return Node::from_parts(|part| {
                    let [start, stop] = [start, stop].map(|end| end.0.parts()[part].to_f64());
                    let options = options.clone().dtype(dtype.real());
                    Tensor::linspace_with(start, stop, count, options).into_node()
                });
            }
            let (start, stop) = (start.0.to_f64(), stop.0.to_f64());
            let gaps = count.saturating_sub(usize::from(options.endpoint)).max(1);
            let values = float_steps(start, (stop - start) / gaps as f64, count, options.dtype)?;
            positions(count).equal(gaps).where_(stop, values).node()?.cast(options.dtype)
        })
    }
}
