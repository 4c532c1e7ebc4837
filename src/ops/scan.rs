//! Running sums, products and extremes, and first-order linear recurrences.

use warpweft_core::graph::Node;
use warpweft_core::routine::{Lines, Routine, Scan, ScanOp};
use warpweft_core::{BinaryOp, Dims, Number, integer_range, refuse_complex};

use super::elementwise::numeric;
use super::{axis_length, bad_argument, bad_shape};
use crate::axes::resolve_axis;
use crate::operand::{align, widened};
use crate::scope::try_op;
use crate::{DType, IndexMode, Operand, Result, Shape, Tensor};

/// Settings for [`Tensor::cumsum_with`] and the other running folds.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ScanOptions {
    exclusive: bool,
    reverse: bool,
    include_initial: bool,
    keys: Option<Tensor>,
    dtype: Option<DType>,
}

impl ScanOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether each result leaves out its own element. The first is then the fold of none: 0
    /// for a sum, 1 for a product, and the type's greatest or least value for an extreme.
    pub fn exclusive(self, exclusive: bool) -> Self {
        Self { exclusive, ..self }
    }

    /// Whether to run from the end of the axis to its start.
    pub fn reverse(self, reverse: bool) -> Self {
        Self { reverse, ..self }
    }

    /// Whether the fold of no elements comes first, which makes the axis one longer. It goes
    /// with neither `exclusive` nor `keys`.
    pub fn include_initial(self, include_initial: bool) -> Self {
        Self { include_initial, ..self }
    }

    /// Scans each run of equal keys by itself. There is a key for each element, or a vector
    /// with one for each position along the axis. A NaN equals no key.
    #[doc(alias = "segmented", alias = "scan_by_key")]
    pub fn keys(self, keys: impl Into<Tensor>) -> Self {
        Self { keys: Some(keys.into()), ..self }
    }

    /// The type that the elements are converted to first, and that the result has.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }
}

/// Settings for [`Tensor::linear_recurrence_with`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RecurrenceOptions {
    initial: Option<Operand>,
    reverse: bool,
}

impl RecurrenceOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The value before the first step. It broadcasts to the result's shape without the axis.
    pub fn initial(self, initial: impl Into<Operand>) -> Self {
        Self { initial: Some(initial.into()), ..self }
    }

    /// Whether to run from the end of the axis, so that `y[i]` follows from `y[i + 1]`.
    pub fn reverse(self, reverse: bool) -> Self {
        Self { reverse, ..self }
    }
}

/// `shape` with another length for `axis`.
pub(crate) fn with_length(shape: &Shape, axis: usize, length: usize) -> Result<Shape> {
    let mut dims = Dims::from_slice(shape);
    dims[axis] = length;
    Shape::new(&dims)
}

/// A vector as a tensor of `rank` axes, which lies along `axis`.
fn lying_along(vector: &Tensor, axis: usize, rank: usize) -> Tensor {
    vector.expand_dims(Vec::from_iter((0..rank).filter(|&other| other != axis)))
}

/// Whether each element's key differs from that of the element that is scanned before it.
fn restarts(keys: &Tensor, shape: &Shape, axis: usize, reverse: bool) -> Result<Node> {
    let keys = match keys.shape()? {
        own if own == *shape => keys.clone(),
        own if own == [shape[axis]] => lying_along(keys, axis, shape.len()),
        own => return Err(bad_shape(&own, format!("keys of shape {shape} or [{}]", shape[axis]))),
    };
    let neighbours = Tensor::arange(shape[axis]) + if reverse { 1 } else { -1 };
    let before = keys.take_with(neighbours, axis as isize, IndexMode::Clip);
    keys.not_equal(before).node()?.broadcast(shape)
}

/// The fold of no elements of `dtype`.
pub(super) fn identity(op: ScanOp, dtype: DType) -> Number {
    match op {
        ScanOp::Sum | ScanOp::Recurrence => Number::Int(0),
        ScanOp::Prod => Number::Int(1),
        ScanOp::Min if dtype.real().is_float() => Number::Float(f64::INFINITY),
        ScanOp::Max if dtype.real().is_float() => Number::Float(f64::NEG_INFINITY),
        ScanOp::Min => Number::Int(integer_range(dtype).1),
        ScanOp::Max => Number::Int(integer_range(dtype).0),
    }
}

/// Puts the fold of no elements where the scan starts.
fn with_identity(values: Node, op: ScanOp, axis: usize, reverse: bool) -> Result<Node> {
    let (shape, dtype) = (values.shape().clone(), values.dtype());
    let mut pieces =
        [Node::scalar(identity(op, dtype), with_length(&shape, axis, 1)?, dtype), values];
    if reverse {
        pieces.reverse();
    }
    Node::concat(&pieces, axis, with_length(&shape, axis, axis_length(shape[axis] as u128 + 1)?)?)
}

fn running_fold(x: &Tensor, op: ScanOp, axis: isize, options: ScanOptions) -> Result<Node> {
    let ScanOptions { exclusive, reverse, include_initial, keys, dtype } = options;
    let (own, axis) = (x.dtype()?, resolve_axis(axis, x.ndim()?)?);
    let is_extreme = matches!(op, ScanOp::Min | ScanOp::Max);
    let dtype = dtype.unwrap_or(if is_extreme || own.is_float() { own } else { widened(own) });
    if is_extreme {
        refuse_complex(dtype)?;
    }
    // As in NumPy, booleans add by `or` and multiply by `and`.
    let op = match (dtype, op) {
        (DType::Bool, ScanOp::Sum) => ScanOp::Max,
        _ => op,
    };
    let mut values = x.node()?.cast(dtype)?;
    if include_initial {
        if exclusive || keys.is_some() {
            return Err(bad_argument("include_initial", true, "false with `exclusive` or `keys`"));
        }
        values = with_identity(values, op, axis, reverse)?;
    }
    let (values, shape) = (values.cast(widened(dtype))?, values.shape().clone());
    let restarts = keys.map(|keys| restarts(&keys, &shape, axis, reverse)).transpose()?;
    let fold = |values: Node| {
        let scan = Scan::new(op, values.dtype(), Lines::along(&shape, axis));
        let scan = Scan { exclusive, reverse, segmented: restarts.is_some(), ..scan };
        let operands = Vec::from_iter([&values].into_iter().chain(&restarts));
        Node::routine(Routine::Scan(scan), &operands, shape.clone(), scan.dtype)
    };
    match op {
        ScanOp::Sum if dtype.is_complex() && restarts.is_some() => {
            Node::from_parts(|part| fold(values.part(part)?))
        }
        // The wider type's extreme would wrap.
        ScanOp::Min | ScanOp::Max if exclusive && dtype != values.dtype() => {
            let bound = Node::scalar(identity(op, dtype), shape.clone(), values.dtype());
            let clamp = if op == ScanOp::Min { BinaryOp::Min } else { BinaryOp::Max };
            fold(values)?.binary(clamp, &bound)?.cast(dtype)
        }
        _ => fold(values)?.cast(dtype),
    }
}

fn recurrence(
    x: &Tensor,
    factors: Operand,
    axis: isize,
    options: RecurrenceOptions,
) -> Result<Node> {
    let RecurrenceOptions { initial, reverse } = options;
    let common = |dtype| numeric(initial.as_ref().map_or(Ok(dtype), |it| it.promote(dtype))?);
    let (values, factors) = align(x, factors, common)?;
    let (shape, dtype) = (values.shape().clone(), values.dtype());
    let axis = resolve_axis(axis, shape.len())?;
    let (mut values, factors) = (values.cast(widened(dtype))?, factors.cast(widened(dtype))?);
    if let Some(initial) = initial {
        let each_line = Shape::new(&[&shape[..axis], &shape[axis + 1..]].concat())?;
        let initial = initial.spread_over(&each_line, dtype, "an initial value")?;
        let initial = initial.reshape(with_length(&shape, axis, 1)?);
        let [initial, a, b] = [initial, Ok(factors.clone()), Ok(values)].map(Tensor::new);
        let first = if reverse { shape[axis].saturating_sub(1) } else { 0 };
        let is_first = lying_along(&Tensor::arange(shape[axis]).equal(first), axis, shape.len());
        values = is_first.where_(a * initial + &b, &b).into_node()?;
    }
    let scan = Scan::new(ScanOp::Recurrence, values.dtype(), Lines::along(&shape, axis));
    let routine = Routine::Scan(Scan { reverse, ..scan });
    Node::routine(routine, &[&values, &factors], shape, scan.dtype)?.cast(dtype)
}

impl Tensor {
    /// The running sum along `axis`. Booleans and narrow integers widen to 32 bits.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(x.cumsum(-1).to_vec::<i32>()?, [1, 3, 6, 4, 9, 15]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "cumulative_sum", alias = "prefix_sum", alias = "scan", alias = "accum")]
    pub fn cumsum(&self, axis: isize) -> Tensor {
        self.cumsum_with(axis, ScanOptions::new())
    }

    /// [`Tensor::cumsum`] that is exclusive, reversed or by key.
    ///
    /// ```
    /// # use warpweft::*;
    /// let by_key = ScanOptions::new().keys([7, 7, 2, 2, 2]);
    /// let x = Tensor::from([1, 2, 3, 4, 5]);
    /// assert_eq!(x.cumsum_with(0, by_key).to_vec::<i32>()?, [1, 3, 3, 7, 12]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn cumsum_with(&self, axis: isize, options: ScanOptions) -> Tensor {
        try_op("cumsum", || running_fold(self, ScanOp::Sum, axis, options))
    }

    /// The running product along `axis`. Booleans and narrow integers widen to 32 bits.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1, 2, 3, 4]).cumprod(0).to_vec::<i32>()?, [1, 2, 6, 24]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "cumulative_prod")]
    pub fn cumprod(&self, axis: isize) -> Tensor {
        self.cumprod_with(axis, ScanOptions::new())
    }

    /// [`Tensor::cumprod`] that is exclusive, reversed or by key.
    ///
    /// ```
    /// # use warpweft::*;
    /// let strides = ScanOptions::new().exclusive(true).reverse(true);
    /// assert_eq!(Tensor::from([2, 3, 4]).cumprod_with(0, strides).to_vec::<i32>()?, [12, 4, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn cumprod_with(&self, axis: isize, options: ScanOptions) -> Tensor {
        try_op("cumprod", || running_fold(self, ScanOp::Prod, axis, options))
    }

    /// The least value so far along `axis`, and NaN from the first NaN on, like
    /// `numpy.minimum.accumulate`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([6, 2, 4, 1]).cummin(0).to_vec::<i32>()?, [6, 2, 2, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "accumulate", alias = "cumulative_min")]
    pub fn cummin(&self, axis: isize) -> Tensor {
        self.cummin_with(axis, ScanOptions::new())
    }

    /// [`Tensor::cummin`] that is exclusive, reversed or by key.
    ///
    /// ```
    /// # use warpweft::*;
    /// let backwards = ScanOptions::new().reverse(true);
    /// assert_eq!(Tensor::from([6, 2, 4]).cummin_with(0, backwards).to_vec::<i32>()?, [2, 2, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn cummin_with(&self, axis: isize, options: ScanOptions) -> Tensor {
        try_op("cummin", || running_fold(self, ScanOp::Min, axis, options))
    }

    /// The greatest value so far along `axis`, and NaN from the first NaN on, like
    /// `numpy.maximum.accumulate`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([2, 6, 4, 7]).cummax(0).to_vec::<i32>()?, [2, 6, 6, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "accumulate", alias = "cumulative_max")]
    pub fn cummax(&self, axis: isize) -> Tensor {
        self.cummax_with(axis, ScanOptions::new())
    }

    /// [`Tensor::cummax`] that is exclusive, reversed or by key.
    ///
    /// ```
    /// # use warpweft::*;
    /// let before = ScanOptions::new().exclusive(true);
    /// assert_eq!(Tensor::from([2u8, 6, 4]).cummax_with(0, before).to_vec::<u8>()?, [0, 2, 6]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn cummax_with(&self, axis: isize, options: ScanOptions) -> Tensor {
        try_op("cummax", || running_fold(self, ScanOp::Max, axis, options))
    }

    /// Solves `y[i] = factors[i] * y[i - 1] + self[i]` along `axis`, from `y[0] = self[0]`. The
    /// factors broadcast and promote with this tensor.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([8.0f32, 0.0, 1.0]);
    /// assert_eq!(x.linear_recurrence(0.5, 0).to_vec::<f32>()?, [8.0, 4.0, 3.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "associative_scan", alias = "discounted_cumsum")]
    pub fn linear_recurrence(&self, factors: impl Into<Operand>, axis: isize) -> Tensor {
        self.linear_recurrence_with(factors, axis, RecurrenceOptions::new())
    }

    /// [`Tensor::linear_recurrence`] from an initial value, or in reverse.
    ///
    /// ```
    /// # use warpweft::*;
    /// let rewards = Tensor::from([1.0f32, 0.0, 2.0]);
    /// let options = RecurrenceOptions::new().reverse(true).initial(4.0);
    /// let returns = rewards.linear_recurrence_with(0.5, 0, options);
    /// assert_eq!(returns.to_vec::<f32>()?, [2.0, 2.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn linear_recurrence_with(
        &self,
        factors: impl Into<Operand>,
        axis: isize,
        options: RecurrenceOptions,
    ) -> Tensor {
        try_op("linear_recurrence", || recurrence(self, factors.into(), axis, options))
    }
}
