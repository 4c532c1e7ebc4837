//! Uniform and normal floats.

use std::f64::consts::TAU;

use super::Key;
use crate::operand::widened;
use crate::ops::bad_argument;
use crate::scope::try_op;
use crate::{DType, ErrorKind, Result, Shape, Tensor};

/// Settings for [`uniform_with`]. A [`DType`] converts to it.
#[derive(Clone, Debug)]
#[must_use]
pub struct UniformOptions {
    low: f64,
    high: f64,
    dtype: DType,
}

impl Default for UniformOptions {
    fn default() -> Self {
        Self { low: 0.0, high: 1.0, dtype: DType::F32 }
    }
}

impl UniformOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The least value. By default 0.
    pub fn low(self, low: f64) -> Self {
        Self { low, ..self }
    }

    /// The bound that the values are below, unless they round to it. By default 1.
    pub fn high(self, high: f64) -> Self {
        Self { high, ..self }
    }

    /// The float type. By default `f32`.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype, ..self }
    }
}

impl From<DType> for UniformOptions {
    fn from(dtype: DType) -> Self {
        Self::new().dtype(dtype)
    }
}

/// Settings for [`normal_with`]. A [`DType`] converts to it.
#[derive(Clone, Debug)]
#[must_use]
pub struct NormalOptions {
    loc: f64,
    scale: f64,
    dtype: DType,
}

impl Default for NormalOptions {
    fn default() -> Self {
        Self { loc: 0.0, scale: 1.0, dtype: DType::F32 }
    }
}

impl NormalOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The mean. By default 0.
    #[doc(alias = "mean")]
    pub fn loc(self, loc: f64) -> Self {
        Self { loc, ..self }
    }

    /// The standard deviation. By default 1.
    #[doc(alias = "std")]
    pub fn scale(self, scale: f64) -> Self {
        Self { scale, ..self }
    }

    /// The float type. By default `f32`.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype, ..self }
    }
}

impl From<DType> for NormalOptions {
    fn from(dtype: DType) -> Self {
        Self::new().dtype(dtype)
    }
}

/// The bits in a float type's significand.
fn precision(dtype: DType) -> Result<i32> {
    match dtype {
        DType::BF16 => Ok(8),
        DType::F16 => Ok(11),
        DType::F32 => Ok(24),
        DType::F64 => Ok(53),
        _ => Err(ErrorKind::DType { dtype, needed: "a real float type" }.into()),
    }
}

/// Multiples of 2⁻ᵖ in `[0, 1)` for the precision p of `dtype`, widened. They take `lane`, and for
/// `f64` the next too.
fn fractions(key: &Key, lane: u64, shape: &Shape, dtype: DType) -> Result<Tensor> {
    let bits = precision(dtype)?;
    let whole = match dtype {
        DType::F64 => key.double_words(lane, shape)?.bitwise_right_shift(64 - bits),
        _ => (key.words(lane, shape)?.astype(DType::U32).bitwise_right_shift(32 - bits))
            .astype(DType::I32),
    };
    Ok(whole.astype(widened(dtype)) * 0.5f64.powi(bits))
}

/// Exponentially distributed values with a mean of 1, widened. They take lane 0, and for `f64` lane 1.
fn exponentials(key: &Key, shape: &Shape, dtype: DType) -> Result<Tensor> {
    // All of the bits go into the fraction, since its smallest values make the tail.
    let (words, bits) = match dtype {
        DType::F64 => (key.double_words(0, shape)?, 64),
        _ => (key.words(0, shape)?.astype(DType::U32), 32),
    };
    Ok(((words.astype(widened(dtype)) + 0.5) * 0.5f64.powi(bits)).log().abs())
}

/// `values * scale + offset` as `dtype`.
fn stretched(values: Tensor, scale: f64, offset: f64, dtype: DType) -> Tensor {
    if (scale, offset) == (1.0, 0.0) { values } else { values * scale + offset }.astype(dtype)
}

fn check_finite(name: &'static str, value: f64, dtype: DType) -> Result<()> {
    match warpweft_core::Number::Float(value).cast(dtype).to_f64().is_finite() {
        true => Ok(()),
        false => Err(bad_argument(name, value, "finite in the result's type")),
    }
}

/// `f32` values spread evenly over `[0, 1)`.
///
/// ```
/// # use warpweft::random::{self, Key};
/// let x = random::uniform(&Key::new(0), [100, 100]);
/// assert!((x.mean(..).item::<f32>()? - 0.5).abs() < 0.01);
/// # Ok::<(), warpweft::Error>(())
/// ```
#[track_caller]
#[doc(alias = "rand", alias = "randu", alias = "random")]
pub fn uniform(key: &Key, shape: impl AsRef<[usize]>) -> Tensor {
    uniform_with(key, shape, UniformOptions::new())
}

/// [`uniform`] over another interval, or of another type.
///
/// ```
/// # use warpweft::random::{self, Key, UniformOptions};
/// let x = random::uniform_with(&Key::new(0), [100], UniformOptions::new().low(4.0).high(6.0));
/// assert!((x - 5).abs().max(..).item::<f32>()? <= 1.0);
/// # Ok::<(), warpweft::Error>(())
/// ```
#[track_caller]
pub fn uniform_with(
    key: &Key,
    shape: impl AsRef<[usize]>,
    options: impl Into<UniformOptions>,
) -> Tensor {
    let UniformOptions { low, high, dtype } = options.into();
    try_op("uniform", || {
        let values = fractions(key, 0, &Shape::new(shape.as_ref())?, dtype)?;
        check_finite("low", low, dtype)?;
        check_finite("high", high, dtype)?;
        check_finite("high - low", high - low, widened(dtype))?;
        if high < low {
            return Err(bad_argument("high", high, "at least `low`"));
        }
        stretched(values, high - low, low, dtype).into_node()
    })
}

/// `f32` values from the standard normal distribution.
///
/// ```
/// # use warpweft::random::{self, Key};
/// let x = random::normal(&Key::new(0), [100, 100]);
/// assert!((x.std(..).item::<f32>()? - 1.0).abs() < 0.03);
/// # Ok::<(), warpweft::Error>(())
/// ```
#[track_caller]
#[doc(alias = "randn", alias = "standard_normal")]
pub fn normal(key: &Key, shape: impl AsRef<[usize]>) -> Tensor {
    normal_with(key, shape, NormalOptions::new())
}

/// [`normal`] with another mean, standard deviation or type.
///
/// ```
/// # use warpweft::random::{self, Key, NormalOptions};
/// let x = random::normal_with(&Key::new(0), [10_000], NormalOptions::new().loc(9.0).scale(0.1));
/// assert!((x.mean(..).item::<f32>()? - 9.0).abs() < 0.01);
/// # Ok::<(), warpweft::Error>(())
/// ```
#[track_caller]
pub fn normal_with(
    key: &Key,
    shape: impl AsRef<[usize]>,
    options: impl Into<NormalOptions>,
) -> Tensor {
    let NormalOptions { loc, scale, dtype } = options.into();
    try_op("normal", || {
        let shape = Shape::new(shape.as_ref())?;
        precision(dtype)?;
        check_finite("loc", loc, dtype)?;
        check_finite("scale", scale, dtype)?;
        if scale < 0.0 {
            return Err(bad_argument("scale", scale, "at least 0"));
        }
        // Box and Muller's transform.
        let radius = (exponentials(key, &shape, dtype)? * 2).sqrt();
        let angle = fractions(key, 2, &shape, widened(dtype))? * TAU;
        stretched(radius * angle.cos(), scale, loc, dtype).into_node()
    })
}
