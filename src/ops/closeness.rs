//! Comparing floats within a tolerance, and replacing those that are not finite.

use super::bad_argument;
use super::differences::gap;
use super::elementwise::numeric;
use crate::operand::{align, inexact, widened};
use crate::scope::try_op;
use crate::{Operand, Tensor, finfo};

/// Settings for [`Tensor::isclose_with`].
#[derive(Clone, Debug)]
#[must_use]
pub struct IscloseOptions {
    rtol: f64,
    atol: f64,
    equal_nan: bool,
}

impl Default for IscloseOptions {
    fn default() -> Self {
        Self { rtol: 1e-5, atol: 1e-8, equal_nan: false }
    }
}

impl IscloseOptions {
    /// NumPy's tolerances: 1e-5 relative and 1e-8 absolute.
    pub fn new() -> Self {
        Self::default()
    }

    /// The tolerance relative to the second operand.
    pub fn rtol(self, rtol: f64) -> Self {
        Self { rtol, ..self }
    }

    /// The absolute tolerance.
    pub fn atol(self, atol: f64) -> Self {
        Self { atol, ..self }
    }

    /// Whether NaN is close to NaN.
    pub fn equal_nan(self, equal_nan: bool) -> Self {
        Self { equal_nan, ..self }
    }
}

/// Settings for [`Tensor::nan_to_num_with`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct NanToNumOptions {
    nan: f64,
    posinf: Option<f64>,
    neginf: Option<f64>,
}

impl NanToNumOptions {
    /// 0 for NaN, and the ends of the type's finite range for the infinities.
    pub fn new() -> Self {
        Self::default()
    }

    /// What NaN becomes.
    pub fn nan(self, nan: f64) -> Self {
        Self { nan, ..self }
    }

    /// What positive infinity becomes.
    pub fn posinf(self, value: f64) -> Self {
        Self { posinf: Some(value), ..self }
    }

    /// What negative infinity becomes.
    pub fn neginf(self, value: f64) -> Self {
        Self { neginf: Some(value), ..self }
    }
}

impl Tensor {
    /// Whether `|self - other| <= 1e-8 + 1e-5 * |other|`. An infinity is close only to itself.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1.000001f32, 1.1]).isclose(1).to_vec::<bool>()?, [true, false]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "allclose")]
    pub fn isclose(&self, other: impl Into<Operand>) -> Tensor {
        self.isclose_with(other, IscloseOptions::new())
    }

    /// [`Tensor::isclose`] with other tolerances.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert!(Tensor::from(1.1f32).isclose_with(1, IscloseOptions::new().atol(0.2)).item::<bool>()?);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn isclose_with(&self, other: impl Into<Operand>, options: IscloseOptions) -> Tensor {
        let (other, IscloseOptions { rtol, atol, equal_nan }) = (other.into(), options);
        try_op("isclose", || {
            for (name, tolerance) in [("rtol", rtol), ("atol", atol)] {
                if tolerance.is_nan() || tolerance < 0.0 {
                    return Err(bad_argument(name, tolerance, "at least 0"));
                }
            }
            let (a, b) = align(self, other, |dtype| numeric(dtype).map(widened))?;
            let (dtype, a, b) = (a.dtype(), Tensor::new(Ok(a)), Tensor::new(Ok(b)));
            let distance = gap(&a, &b, inexact(dtype)).abs();
            let size = b.astype(inexact(dtype)).abs();
            let is_close = (distance.less_equal(size * rtol + atol) & b.isfinite()) | a.equal(&b);
            if equal_nan { is_close | (a.isnan() & b.isnan()) } else { is_close }.into_node()
        })
    }

    /// Replaces NaN with 0, and the infinities with the ends of the type's finite range.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([f32::NAN, f32::INFINITY, 2.0]);
    /// assert_eq!(x.nan_to_num().to_vec::<f32>()?, [0.0, f32::MAX, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn nan_to_num(&self) -> Tensor {
        self.nan_to_num_with(NanToNumOptions::new())
    }

    /// [`Tensor::nan_to_num`] with other replacements.
    ///
    /// ```
    /// # use warpweft::*;
    /// let x = Tensor::from([f32::NAN, f32::NEG_INFINITY]);
    /// let options = NanToNumOptions::new().nan(1.0).neginf(-9.0);
    /// assert_eq!(x.nan_to_num_with(options).to_vec::<f32>()?, [1.0, -9.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn nan_to_num_with(&self, options: NanToNumOptions) -> Tensor {
        try_op("nan_to_num", || {
            let Ok(limits) = finfo(self.dtype()?) else { return self.node().cloned() };
            let (low, high) =
                (options.neginf.unwrap_or(limits.min), options.posinf.unwrap_or(limits.max));
            let replaced = |x: &Tensor| {
                let end = x.less(0).where_(x.full_like(low), high);
                x.isnan().where_(options.nan, x.isinf().where_(end, x))
            };
            match self.dtype()?.is_complex() {
                true => Tensor::complex(replaced(&self.real()), replaced(&self.imag())),
                false => replaced(self),
            }
            .into_node()
        })
    }
}
