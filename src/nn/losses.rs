//! Labels, and losses on logits.

use super::FloatType;
use super::activations::{log_softmax, softplus};
use crate::axes::resolve_axis;
use crate::ops::bad_shape;
use crate::ops::indexing::{prepare, take_labels};
use crate::scope::try_op;
use crate::{ArangeOptions, DType, ErrorKind, IndexMode, Result, Tensor, keep};

/// How the losses of all the samples become the result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reduction {
    /// Their mean.
    #[default]
    Mean,
    /// Their sum.
    Sum,
    /// The losses themselves.
    None,
}

impl Reduction {
    fn apply(self, losses: Tensor) -> Tensor {
        match self {
            Reduction::Mean => losses.mean(..),
            Reduction::Sum => losses.sum(..),
            Reduction::None => losses,
        }
    }
}

/// Settings for [`cross_entropy_with`]. A [`Reduction`] converts to it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CrossEntropyOptions {
    reduction: Reduction,
    axis: Option<isize>,
}

impl CrossEntropyOptions {
    /// The mean, with the classes on the last axis.
    pub fn new() -> Self {
        Self::default()
    }

    /// How the losses of all the samples become the result.
    pub fn reduction(self, reduction: Reduction) -> Self {
        Self { reduction, ..self }
    }

    /// The logits' axis of classes.
    pub fn axis(self, axis: isize) -> Self {
        Self { axis: Some(axis), ..self }
    }
}

impl From<Reduction> for CrossEntropyOptions {
    fn from(reduction: Reduction) -> Self {
        Self::new().reduction(reduction)
    }
}

/// Settings for [`binary_cross_entropy_with_logits_with`]. A [`Reduction`] converts to it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct BinaryCrossEntropyOptions {
    reduction: Reduction,
}

impl BinaryCrossEntropyOptions {
    /// The mean.
    pub fn new() -> Self {
        Self::default()
    }

    /// How the losses of all the samples become the result.
    pub fn reduction(self, reduction: Reduction) -> Self {
        Self { reduction }
    }
}

impl From<Reduction> for BinaryCrossEntropyOptions {
    fn from(reduction: Reduction) -> Self {
        Self::new().reduction(reduction)
    }
}

/// Integer `labels` in a signed type that also holds the number of classes.
fn signed(labels: &Tensor, classes: usize) -> Result<Tensor> {
    match labels.dtype()? {
        dtype if dtype.is_integer() => prepare(labels, classes, IndexMode::Raise),
        dtype => Err(ErrorKind::DType { dtype, needed: "integer labels" }.into()),
    }
}

/// `weight * cost`, where no weight makes even an infinite cost nothing.
fn weighted(weight: &Tensor, cost: Tensor) -> Tensor {
    weight * (weight.equal(0) & cost.isinf()).where_(0, cost)
}

/// A new last axis of `classes`, in `f32`, that is 1 at each label and 0 elsewhere. As in JAX, a
/// label that is out of range gives only zeros.
///
/// ```
/// # use warpweft::*;
/// assert_eq!(nn::one_hot([2, 0], 3).to_vec::<f32>()?, [0.0, 0.0, 1.0, 1.0, 0.0, 0.0]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn one_hot(labels: impl Into<Tensor>, classes: usize) -> Tensor {
    let labels = labels.into();
    try_op("one_hot", || {
        let labels = signed(&labels, classes)?;
        let all = Tensor::arange_with(classes, ArangeOptions::new().dtype(labels.dtype()?));
        labels.expand_dims(-1).equal(all).node()?.cast(DType::F32)
    })
}

/// The mean cross-entropy between `targets` and the softmax of `logits` along the last axis.
///
/// The targets are integer labels, without that axis, or probabilities of the logits' shape. A
/// label that is negative or too large is an error at the read.
///
/// ```
/// # use warpweft::*;
/// let logits = Tensor::from([[0.0f32, 100.0], [0.0, 100.0]]);
/// assert_eq!(nn::cross_entropy(&logits, [0, 1]).item::<f32>()?, 50.0);
/// assert!(nn::cross_entropy(&logits, [0, 2]).item::<f32>().is_err());
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
#[doc(alias = "softmax_cross_entropy")]
pub fn cross_entropy(logits: impl Into<Tensor>, targets: impl Into<Tensor>) -> Tensor {
    cross_entropy_with(logits, targets, CrossEntropyOptions::new())
}

/// [`cross_entropy`] with another reduction or axis.
///
/// ```
/// # use warpweft::{*, nn::*};
/// let losses = cross_entropy_with([[0.0f32, 100.0]], [[0.25f32, 0.75]], Reduction::None);
/// assert_eq!(losses.to_vec::<f32>()?, [25.0]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn cross_entropy_with(
    logits: impl Into<Tensor>,
    targets: impl Into<Tensor>,
    options: impl Into<CrossEntropyOptions>,
) -> Tensor {
    let (logits, targets, options) = (logits.into(), targets.into(), options.into());
    try_op("cross_entropy", || {
        let (shape, given) = (logits.shape()?, targets.shape()?);
        let axis = resolve_axis(options.axis.unwrap_or(-1), shape.len())?;
        if shape[axis] == 0 {
            return Err(bad_shape(&shape, format!("at least one class on axis {axis}")));
        }
        let are_probabilities = targets.dtype()?.is_float();
        let float =
            FloatType::of([&logits].into_iter().chain(are_probabilities.then_some(&targets)))?;
        let losses = if are_probabilities {
            if given != shape {
                return Err(bad_shape(
                    &given,
                    format!("probabilities of the logits' shape, {shape}"),
                ));
            }
            weighted(&float.widen(&targets), -log_softmax(float.widen(&logits), axis)).sum(axis)
        } else {
            let labels = signed(&targets, shape[axis])?;
            let samples = [&shape[..axis], &shape[axis + 1..]].concat();
            if *given != *samples {
                return Err(bad_shape(&given, format!("labels of the shape {samples:?}")));
            }
            let picked = Tensor::new(take_labels(&logits, axis, &labels.expand_dims(axis)));
            let (all, picked) = (float.widen(&logits), float.widen(&picked));
            let peak = all.max(keep(axis)).stop_gradient();
            ((all - &peak).exp().sum(keep(axis)).log() + (peak - picked)).squeeze(axis)
        };
        float.round(&options.reduction.apply(losses))
    })
}

/// The mean cross-entropy between `targets`, which are probabilities of the same shape, and the
/// sigmoid of `logits`.
///
/// ```
/// # use warpweft::*;
/// let loss = nn::binary_cross_entropy_with_logits([500.0f32, 500.0], [true, false]);
/// assert_eq!(loss.item::<f32>()?, 250.0);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
#[doc(alias = "sigmoid_binary_cross_entropy")]
pub fn binary_cross_entropy_with_logits(
    logits: impl Into<Tensor>,
    targets: impl Into<Tensor>,
) -> Tensor {
    binary_cross_entropy_with_logits_with(logits, targets, BinaryCrossEntropyOptions::new())
}

/// [`binary_cross_entropy_with_logits`] with another reduction.
///
/// ```
/// # use warpweft::{*, nn::*};
/// let loss = binary_cross_entropy_with_logits_with([500.0f32, -500.0], [0, 1], Reduction::Sum);
/// assert_eq!(loss.item::<f32>()?, 1000.0);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn binary_cross_entropy_with_logits_with(
    logits: impl Into<Tensor>,
    targets: impl Into<Tensor>,
    options: impl Into<BinaryCrossEntropyOptions>,
) -> Tensor {
    let (logits, targets, options) = (logits.into(), targets.into(), options.into());
    try_op("binary_cross_entropy_with_logits", || {
        let (shape, given) = (logits.shape()?, targets.shape()?);
        if given != shape {
            return Err(bad_shape(&given, format!("targets of the logits' shape, {shape}")));
        }
        let float = FloatType::of([&logits, &targets])?;
        let (logits, targets) = (float.widen(&logits), float.widen(&targets));
        let against = logits.greater(0).where_(1 - &targets, &targets);
        // The two kinks at 0 cancel only if both take the same side.
        let size = logits.abs().with_slope(&logits, |x, _| x.greater(0).where_(x.ones_like(), -1));
        float.round(&options.reduction.apply(softplus(-&size) + weighted(&against, size)))
    })
}
