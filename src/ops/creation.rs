//! Constant and patterned tensors. None takes memory until something stores it.

use warpweft_core::Strides;
use warpweft_core::graph::Node;
use warpweft_core::kernel::Access;

use super::bad_shape;
use crate::scope::{op, try_op};
use crate::{DType, Number, Result, Shape, Tensor};

/// Settings for the `_with` forms of `zeros`, `ones` and `full`. A [`DType`] converts to it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CreateOptions {
    pub(crate) dtype: Option<DType>,
}

impl CreateOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The element type.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype) }
    }
}

impl From<DType> for CreateOptions {
    fn from(dtype: DType) -> Self {
        Self::new().dtype(dtype)
    }
}

/// Settings for [`Tensor::eye_with`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct EyeOptions {
    cols: Option<usize>,
    k: isize,
    dtype: Option<DType>,
}

impl EyeOptions {
    /// A square `f32` identity.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of columns.
    pub fn cols(self, cols: usize) -> Self {
        Self { cols: Some(cols), ..self }
    }

    /// The diagonal that holds the ones: above the main one if positive.
    pub fn k(self, k: isize) -> Self {
        Self { k, ..self }
    }

    /// The element type.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }
}

/// Each element's index along the axis that is `from_end` before the last.
fn index_along(dims: &[usize], from_end: usize) -> Result<Node> {
    let shape = Shape::new(dims)?;
    let Some(axis) = shape.len().checked_sub(from_end + 1) else {
        return Err(bad_shape(
            &shape,
            if from_end == 0 { "at least one axis" } else { "at least two axes" },
        ));
    };
    let mut strides = Strides::from_elem(0, shape.len());
    strides[axis] = 1;
    Node::positions(Shape::new(&[shape[axis]])?)?.view(shape, Access { offset: 0, strides })
}

/// Each element's diagonal, and `k` limited to one past those that exist so that it fits their type.
fn diagonals(dims: &[usize], k: isize) -> Result<(Tensor, i64)> {
    let row = Tensor::new(Ok(index_along(dims, 1)?));
    let diagonal = (Tensor::col_index(dims) - row).into_node()?;
    let (rows, cols) = (dims[dims.len() - 2], dims[dims.len() - 1]);
    Ok((Tensor::new(Ok(diagonal)), (k as i64).clamp(-(rows as i64), cols as i64)))
}

impl Tensor {
    /// `value` everywhere, as `bool`, `i32` or `f32`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::full([2], 0.5).to_vec::<f32>()?, [0.5, 0.5]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn full(shape: impl AsRef<[usize]>, value: impl Into<Number>) -> Tensor {
        Tensor::full_with(shape, value, CreateOptions::new())
    }

    /// [`Tensor::full`] in a chosen type.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::full_with([1], 0.1, DType::F64).to_vec::<f64>()?, [0.1]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn full_with(
        shape: impl AsRef<[usize]>,
        value: impl Into<Number>,
        options: impl Into<CreateOptions>,
    ) -> Tensor {
        let value = value.into();
        let dtype = options.into().dtype.unwrap_or(value.dtype_beside(DType::Bool));
        try_op("full", || value.fill(Shape::new(shape.as_ref())?, dtype))
    }

    /// `f32` zeros.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::zeros([2]).to_vec::<f32>()?, [0.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "empty")]
    pub fn zeros(shape: impl AsRef<[usize]>) -> Tensor {
        Tensor::zeros_with(shape, CreateOptions::new())
    }

    /// Zeros of a chosen type.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::zeros_with([2], DType::U8).to_vec::<u8>()?, [0, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn zeros_with(shape: impl AsRef<[usize]>, options: impl Into<CreateOptions>) -> Tensor {
        op("zeros", || Tensor::full_with(shape, 0.0, options))
    }

    /// `f32` ones.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::ones([2]).to_vec::<f32>()?, [1.0, 1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn ones(shape: impl AsRef<[usize]>) -> Tensor {
        Tensor::ones_with(shape, CreateOptions::new())
    }

    /// Ones of a chosen type.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::ones_with([2], DType::Bool).to_vec::<bool>()?, [true, true]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn ones_with(shape: impl AsRef<[usize]>, options: impl Into<CreateOptions>) -> Tensor {
        op("ones", || Tensor::full_with(shape, 1.0, options))
    }

    /// `value` in this tensor's shape and type.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1u8, 2]).full_like(7).to_vec::<u8>()?, [7, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn full_like(&self, value: impl Into<Number>) -> Tensor {
        try_op("full_like", || value.into().fill(self.shape()?, self.dtype()?))
    }

    /// Zeros of this tensor's shape and type.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1u8, 2]).zeros_like().to_vec::<u8>()?, [0, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "empty_like")]
    pub fn zeros_like(&self) -> Tensor {
        op("zeros_like", || self.full_like(0))
    }

    /// Ones of this tensor's shape and type.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([5u8, 2]).ones_like().to_vec::<u8>()?, [1, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn ones_like(&self) -> Tensor {
        op("ones_like", || self.full_like(1))
    }

    /// Each element's row, its index along the last axis but one, as `i32`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::row_index([2, 3]).to_vec::<i32>()?, [0, 0, 0, 1, 1, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn row_index(shape: impl AsRef<[usize]>) -> Tensor {
        try_op("row_index", || index_along(shape.as_ref(), 1))
    }

    /// Each element's column, its index along the last axis, as `i32`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::col_index([2, 3]).to_vec::<i32>()?, [0, 1, 2, 0, 1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn col_index(shape: impl AsRef<[usize]>) -> Tensor {
        try_op("col_index", || index_along(shape.as_ref(), 0))
    }

    /// The `f32` identity matrix.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::eye(2).to_vec::<f32>()?, [1.0, 0.0, 0.0, 1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn eye(rows: usize) -> Tensor {
        Tensor::eye_with(rows, EyeOptions::new())
    }

    /// Ones on one diagonal of a matrix, and zeros elsewhere.
    ///
    /// ```
    /// # use warpweft::*;
    /// let options = EyeOptions::new().cols(3).k(1).dtype(DType::I32);
    /// assert_eq!(Tensor::eye_with(2, options).to_vec::<i32>()?, [0, 1, 0, 0, 0, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn eye_with(rows: usize, options: EyeOptions) -> Tensor {
        try_op("eye", || {
            let (diagonal, k) = diagonals(&[rows, options.cols.unwrap_or(rows)], options.k)?;
            diagonal.equal(k).node()?.cast(options.dtype.unwrap_or(DType::F32))
        })
    }

    /// Zeroes what lies above diagonal `k` of each matrix. 0 is the main diagonal.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([[1, 2], [3, 4]]).tril(0).to_vec::<i32>()?, [1, 0, 3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn tril(&self, k: isize) -> Tensor {
        try_op("tril", || {
            let (diagonal, k) = diagonals(&self.shape()?, k)?;
            diagonal.less_equal(k).where_(self, self.zeros_like()).into_node()
        })
    }

    /// Zeroes what lies below diagonal `k` of each matrix. 0 is the main diagonal.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([[1, 2], [3, 4]]).triu(1).to_vec::<i32>()?, [0, 2, 0, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn triu(&self, k: isize) -> Tensor {
        try_op("triu", || {
            let (diagonal, k) = diagonals(&self.shape()?, k)?;
            diagonal.greater_equal(k).where_(self, self.zeros_like()).into_node()
        })
    }
}
