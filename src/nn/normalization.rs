//! Layer and RMS normalisation. The planner makes each one kernel.

use super::FloatType;
use crate::ops::bad_argument;
use crate::scope::try_op;
use crate::{Axes, Tensor, keep};

/// Settings for [`layer_norm_with`] and [`rms_norm_with`].
#[derive(Clone, Debug)]
#[must_use]
pub struct NormOptions {
    weight: Option<Tensor>,
    bias: Option<Tensor>,
    epsilon: f64,
}

impl Default for NormOptions {
    fn default() -> Self {
        Self { weight: None, bias: None, epsilon: 1e-5 }
    }
}

impl NormOptions {
    /// No weight or bias, and an `epsilon` of 10⁻⁵.
    pub fn new() -> Self {
        Self::default()
    }

    /// What to multiply the normalised values by. It broadcasts to their shape.
    pub fn weight(self, weight: impl Into<Tensor>) -> Self {
        Self { weight: Some(weight.into()), ..self }
    }

    /// What to add after that. It broadcasts to their shape.
    pub fn bias(self, bias: impl Into<Tensor>) -> Self {
        Self { bias: Some(bias.into()), ..self }
    }

    /// What is added to the mean square before its root is taken.
    #[doc(alias = "eps")]
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon, ..self }
    }
}

#[track_caller]
fn normalize(
    name: &'static str,
    x: Tensor,
    axes: Axes,
    options: NormOptions,
    centers: bool,
) -> Tensor {
    let NormOptions { weight, bias, epsilon } = options;
    try_op(name, || {
        if !(0.0..f64::INFINITY).contains(&epsilon) {
            return Err(bad_argument("epsilon", epsilon, "finite and not negative"));
        }
        let float = FloatType::of([&x].into_iter().chain(&weight).chain(&bias))?;
        let (shape, mut x) = (x.shape()?, float.widen(&x));
        if centers {
            x = &x - x.mean(&axes);
        }
        x = &x * (x.square().mean(&axes) + epsilon).sqrt().reciprocal();
        if let Some(weight) = &weight {
            x *= float.widen(weight).broadcast_to(&shape);
        }
        if let Some(bias) = &bias {
            x += float.widen(bias).broadcast_to(&shape);
        }
        float.round(&x)
    })
}

/// Shifts and scales to a mean of 0 and a variance of 1 over `axes`.
///
/// ```
/// # use warpweft::*;
/// let normal = nn::layer_norm([10.0f32, 30.0], -1).to_vec::<f32>()?;
/// assert!((normal[0] + 1.0).abs() < 1e-5 && (normal[1] - 1.0).abs() < 1e-5);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn layer_norm(x: impl Into<Tensor>, axes: impl Into<Axes>) -> Tensor {
    layer_norm_with(x, axes, NormOptions::new())
}

/// [`layer_norm`] with a weight, a bias or another epsilon.
///
/// ```
/// # use warpweft::{*, nn::*};
/// let options = NormOptions::new().weight([2.0f32, 2.0]).bias([7.0f32, 9.0]);
/// assert_eq!(layer_norm_with([4.0f32, 4.0], -1, options).to_vec::<f32>()?, [7.0, 9.0]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn layer_norm_with(
    x: impl Into<Tensor>,
    axes: impl Into<Axes>,
    options: NormOptions,
) -> Tensor {
    normalize("layer_norm", x.into(), keep(axes), options, true)
}

/// Scales to a root mean square of 1 over `axes`.
///
/// ```
/// # use warpweft::*;
/// assert!((nn::rms_norm([1.0f32, 7.0], -1).to_vec::<f32>()?[1] - 1.4).abs() < 1e-5);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn rms_norm(x: impl Into<Tensor>, axes: impl Into<Axes>) -> Tensor {
    rms_norm_with(x, axes, NormOptions::new())
}

/// [`rms_norm`] with a weight, a bias or another epsilon.
///
/// ```
/// # use warpweft::{*, nn::*};
/// let options = NormOptions::new().weight([5.0f32, 0.0]).epsilon(0.0);
/// assert!((rms_norm_with([1.0f32, 7.0], -1, options).to_vec::<f32>()?[0] - 1.0).abs() < 1e-5);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn rms_norm_with(x: impl Into<Tensor>, axes: impl Into<Axes>, options: NormOptions) -> Tensor {
    normalize("rms_norm", x.into(), keep(axes), options, false)
}
