//! Sorting along an axis, and picking the first few of that order.
//!
//! The routine sorts contiguous rows of 4-byte or 8-byte keys. The moves of the
//! axis and the widening of narrow types fuse into the kernels around it.

use warpweft_core::Dims;
use warpweft_core::graph::Node;
use warpweft_core::routine::{Order, Routine, Sort, Sorted};

use super::{bad_argument, bad_shape};
use crate::axes::resolve_axis;
use crate::scope::{try_op, try_ops};
use crate::{DType, ErrorKind, Result, Shape, Tensor};

/// Settings for [`Tensor::sort_with`], [`Tensor::argsort_with`] and [`Tensor::sort_by_key_with`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SortOptions {
    descending: bool,
}

impl SortOptions {
    /// Ascending.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether NaN and then the greatest values come first. Equal values still keep their order.
    pub fn descending(self, descending: bool) -> Self {
        Self { descending }
    }
}

/// Settings for [`Tensor::topk_with`].
#[derive(Clone, Debug)]
#[must_use]
pub struct TopkOptions {
    largest: bool,
}

impl Default for TopkOptions {
    fn default() -> Self {
        Self { largest: true }
    }
}

impl TopkOptions {
    /// The largest values.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to pick the largest values or the smallest.
    pub fn largest(self, largest: bool) -> Self {
        Self { largest }
    }
}

/// `dtype`, if its values have an order.
pub(crate) fn ordered(dtype: DType) -> Result<DType> {
    match dtype.is_complex() {
        false => Ok(dtype),
        true => Err(ErrorKind::DType { dtype, needed: "a real type, which has an order" }.into()),
    }
}

/// The length of `axis`, if an `i32` can hold each place along it and the one after.
pub(crate) fn ordered_length(shape: &Shape, axis: usize) -> Result<usize> {
    match i32::try_from(shape[axis]) {
        Ok(_) => Ok(shape[axis]),
        Err(_) => Err(bad_shape(shape, format!("fewer than 2^31 elements along axis {axis}"))),
    }
}

/// The unsigned type that holds a narrow type's bits, and how far up a key they sit.
fn narrow_bits(dtype: DType) -> Option<(DType, u32)> {
    match dtype.size() {
        1 => Some((DType::U8, 24)),
        2 => Some((DType::U16, 16)),
        _ => None,
    }
}

/// The values as the keys of a routine.
pub(super) fn to_keys(values: &Tensor) -> Result<Node> {
    let dtype = values.dtype()?;
    let Some((unsigned, shift)) = narrow_bits(dtype) else { return values.node().cloned() };
    let bits = if dtype.is_float() { values.bitcast(unsigned) } else { values.astype(unsigned) };
    bits.astype(DType::U32).bitwise_left_shift(shift).into_node()
}

fn from_keys(keys: Tensor, dtype: DType) -> Tensor {
    let Some((unsigned, shift)) = narrow_bits(dtype) else { return keys };
    let bits = keys.bitwise_right_shift(shift).astype(unsigned);
    if dtype.is_float() { bits.bitcast(dtype) } else { bits.astype(dtype) }
}

/// A tensor and the axis to sort it along, both checked.
struct Lines<'a> {
    values: &'a Tensor,
    axis: isize,
    length: usize,
    descending: bool,
}

impl Lines<'_> {
    fn new(values: &Tensor, axis: isize, descending: bool) -> Result<Lines<'_>> {
        ordered(values.dtype()?)?;
        let shape = values.shape()?;
        let length = ordered_length(&shape, resolve_axis(axis, shape.len())?)?;
        Ok(Lines { values, axis, length, descending })
    }

    fn run(&self, gives: Sorted) -> Result<Tensor> {
        let keys = to_keys(&self.values.moveaxis(self.axis, -1))?;
        let length = self.length as u64;
        let order = Order::of(self.values.dtype()?, self.descending);
        let sort = Sort { rows: keys.shape().size() / length.max(1), length, order, gives };
        let mut dims = Dims::from_slice(keys.shape());
        dims[keys.shape().len() - 1] = sort.count() as usize;
        let shape = Shape::new(&dims)?;
        let dtype = if gives == Sorted::Keys { keys.dtype() } else { DType::I32 };
        let rows = Node::routine(Routine::Sort(sort), &[&keys], shape, dtype);
        Ok(Tensor::new(rows).moveaxis(-1, self.axis))
    }

    fn sorted(&self) -> Result<Tensor> {
        if self.length <= 1 {
            return Ok(self.values.clone());
        } else if self.values.is_differentiated() {
            // The gradient needs the positions, and with them one sort is enough.
            return Ok(self.values.take_along_axis(self.first_positions(self.length)?, self.axis));
        }
        Ok(from_keys(self.run(Sorted::Keys)?, self.values.dtype()?))
    }

    fn first_positions(&self, count: usize) -> Result<Tensor> {
        self.run(Sorted::Positions { count: count as u64 })
    }
}

impl Tensor {
    /// The values in ascending order along `axis`, with NaN last. The sort is stable, and −0
    /// equals 0.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([[3, 1, 2], [9, -4, 0]]);
    /// assert_eq!(x.sort(-1).to_vec::<i32>()?, [1, 2, 3, -4, 0, 9]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn sort(&self, axis: isize) -> Tensor {
        self.sort_with(axis, SortOptions::new())
    }

    /// [`Tensor::sort`] that may descend.
    ///
    /// ```
    /// # use warpweft::*;
    /// let down = SortOptions::new().descending(true);
    /// assert_eq!(Tensor::from([3, 1, 2]).sort_with(0, down).to_vec::<i32>()?, [3, 2, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn sort_with(&self, axis: isize, options: SortOptions) -> Tensor {
        try_op("sort", || Lines::new(self, axis, options.descending)?.sorted()?.into_node())
    }

    /// The `i32` positions along `axis` that sort the values. Equal values keep their order.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([f32::NAN, 2.0, -1.0, 2.0]);
    /// assert_eq!(x.argsort(0).to_vec::<i32>()?, [2, 1, 3, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn argsort(&self, axis: isize) -> Tensor {
        self.argsort_with(axis, SortOptions::new())
    }

    /// [`Tensor::argsort`] that may descend.
    ///
    /// ```
    /// # use warpweft::*;
    /// let down = SortOptions::new().descending(true);
    /// assert_eq!(Tensor::from([1, 5, 5]).argsort_with(0, down).to_vec::<i32>()?, [1, 2, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn argsort_with(&self, axis: isize, options: SortOptions) -> Tensor {
        try_op("argsort", || {
            let lines = Lines::new(self, axis, options.descending)?;
            lines.first_positions(lines.length)?.into_node()
        })
    }

    /// These keys sorted along `axis`, and `values` moved with them. `values` has the keys'
    /// rank and their length along `axis`, and its other axes broadcast with theirs.
    ///
    /// ```
    /// # use warpweft::*;
    /// let (keys, values) = Tensor::from([7, 2, 7, 1]).sort_by_key([10, 20, 30, 40], 0);
    /// assert_eq!(keys.to_vec::<i32>()?, [1, 2, 7, 7]);
    /// assert_eq!(values.to_vec::<i32>()?, [40, 20, 10, 30]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "sort_key_val")]
    pub fn sort_by_key(&self, values: impl Into<Tensor>, axis: isize) -> (Tensor, Tensor) {
        self.sort_by_key_with(values, axis, SortOptions::new())
    }

    /// [`Tensor::sort_by_key`] that may descend.
    ///
    /// ```
    /// # use warpweft::*;
    /// let down = SortOptions::new().descending(true);
    /// let (_, values) = Tensor::from([7, 2, 7]).sort_by_key_with([10, 20, 30], 0, down);
    /// assert_eq!(values.to_vec::<i32>()?, [10, 30, 20]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn sort_by_key_with(
        &self,
        values: impl Into<Tensor>,
        axis: isize,
        options: SortOptions,
    ) -> (Tensor, Tensor) {
        let values = values.into();
        let both = try_ops("sort_by_key", || {
            let lines = Lines::new(self, axis, options.descending)?;
            let (own, other) = (self.shape()?, values.shape()?);
            if other.len() != own.len() || other[resolve_axis(axis, own.len())?] != lines.length {
                let needed =
                    format!("values with the rank of the keys {own}, and as long on axis {axis}");
                return Err(bad_shape(&other, needed));
            }
            own.broadcast(&other)?;
            let order = lines.first_positions(lines.length)?;
            Ok([self.take_along_axis(&order, axis), values.take_along_axis(&order, axis)])
        });
        both.into()
    }

    /// The `k` largest values along `axis`, largest first, and their `i32` positions. NaN counts
    /// as the largest, and the first of equal values wins.
    ///
    /// ```
    /// # use warpweft::*;
    /// let (values, positions) = Tensor::from([4, 9, 1, 9, 7]).topk(3, 0);
    /// assert_eq!(values.to_vec::<i32>()?, [9, 9, 7]);
    /// assert_eq!(positions.to_vec::<i32>()?, [1, 3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "top_k", alias = "partition", alias = "argpartition")]
    pub fn topk(&self, k: usize, axis: isize) -> (Tensor, Tensor) {
        self.topk_with(k, axis, TopkOptions::new())
    }

    /// [`Tensor::topk`] that may pick the smallest values, smallest first.
    ///
    /// ```
    /// # use warpweft::*;
    /// let smallest = TopkOptions::new().largest(false);
    /// let (values, _) = Tensor::from([4, 9, 1]).topk_with(2, 0, smallest);
    /// assert_eq!(values.to_vec::<i32>()?, [1, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn topk_with(&self, k: usize, axis: isize, options: TopkOptions) -> (Tensor, Tensor) {
        let both = try_ops("topk", || {
            let lines = Lines::new(self, axis, options.largest)?;
            if k > lines.length {
                let needed = "at most the length of the axis";
                return Err(bad_argument("k", format_args!("{k} of {}", lines.length), needed));
            }
            let positions = lines.first_positions(k)?;
            Ok([self.take_along_axis(&positions, axis), positions])
        });
        both.into()
    }
}
