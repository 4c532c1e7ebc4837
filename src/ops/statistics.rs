//! Moments and normalisations. Each is spelled out, and the planner makes it one kernel.

use super::complex::arithmetic::each_part;
use super::reduce::Split;
use crate::scope::op;
use crate::{Axes, Result, Tensor, keep};

/// Settings for [`Tensor::var_with`] and [`Tensor::std_with`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct VarOptions {
    pub(crate) correction: f64,
}

impl VarOptions {
    /// No correction: the variance of a whole population.
    pub fn new() -> Self {
        Self::default()
    }

    /// What to take off the count before dividing by it, like NumPy's `ddof`. For a sample, 1.
    pub fn correction(self, correction: impl Into<f64>) -> Self {
        Self { correction: correction.into() }
    }
}

impl Tensor {
    /// A float formula that is told how `axes` divide the shape.
    #[track_caller]
    fn statistic(
        &self,
        name: &'static str,
        axes: &Axes,
        formula: impl FnOnce(&Tensor, Split) -> Tensor,
    ) -> Tensor {
        let split: Result<Split> = self.shape().and_then(|shape| Split::new(&shape, axes));
        self.float_formula(name, |x| split.map_or_else(Tensor::from, |split| formula(x, split)))
    }

    /// The average over `axes`, as a float.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([[1, 2], [4, 8]]).mean(1).to_vec::<f32>()?, [1.5, 6.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn mean(&self, axes: impl Into<Axes>) -> Tensor {
        let axes = axes.into();
        if self.is_complex() {
            return op("mean", || each_part(self, |part| part.mean(&axes)));
        }
        self.statistic("mean", &axes, |x, split| x.sum(&axes) / split.count)
    }

    /// The variance over `axes`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1, 3, 5, 7]).var(0).to_vec::<f32>()?, [5.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn var(&self, axes: impl Into<Axes>) -> Tensor {
        self.var_with(axes, VarOptions::new())
    }

    /// [`Tensor::var`] with a correction.
    ///
    /// ```
    /// # use warpweft::*;
    /// let sample = VarOptions::new().correction(1);
    /// assert!((Tensor::from([1, 3, 5]).var_with(0, sample).item::<f32>()? - 4.0).abs() < 1e-5);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn var_with(&self, axes: impl Into<Axes>, options: VarOptions) -> Tensor {
        let axes = axes.into();
        if self.is_complex() {
            let of = |part: Tensor| part.var_with(&axes, options.clone());
            return op("var", || of(self.real()) + of(self.imag()));
        }
        self.statistic("var", &axes, |x, split| {
            let freedom = (split.count as f64 - options.correction).max(0.0);
            (x - x.mean(keep(&axes))).square().sum(&axes) / freedom
        })
    }

    /// The standard deviation over `axes`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert!((Tensor::from([1, 5]).std(0).item::<f32>()? - 2.0).abs() < 1e-5);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn std(&self, axes: impl Into<Axes>) -> Tensor {
        self.std_with(axes, VarOptions::new())
    }

    /// [`Tensor::std`] with a correction.
    ///
    /// ```
    /// # use warpweft::*;
    /// let sample = VarOptions::new().correction(1);
    /// assert!((Tensor::from([1, 3, 5]).std_with(0, sample).item::<f32>()? - 2.0).abs() < 1e-5);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn std_with(&self, axes: impl Into<Axes>, options: VarOptions) -> Tensor {
        if self.is_complex() {
            return op("std", || self.var_with(axes, options).sqrt());
        }
        self.float_formula("std", |x| x.var_with(axes, options).sqrt())
    }

    /// The exponentials, scaled to sum to 1 over `axes`.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::from([1000.0f32, 1000.0]).softmax(0).to_vec::<f32>()?, [0.5, 0.5]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn softmax(&self, axes: impl Into<Axes>) -> Tensor {
        let axes = keep(axes);
        self.statistic("softmax", &axes, |x, split| {
            if split.count == 0 {
                return x.clone();
            }
            let weights = (x - x.max(&axes).stop_gradient()).exp();
            &weights / weights.sum(&axes)
        })
    }

    /// The logarithm of the sum of exponentials over `axes`, without overflow on the way.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert!((Tensor::from([1.0f32, 2.0, 3.0]).logsumexp(0).item::<f32>()? - 3.407606).abs() < 1e-5);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn logsumexp(&self, axes: impl Into<Axes>) -> Tensor {
        let axes = axes.into();
        self.statistic("logsumexp", &axes, |x, split| {
            if split.count == 0 {
                return x.sum(&axes).log();
            }
            // Shifting by an infinity would make NaN of a result that has a value.
            let peak = x.max(keep(&axes)).stop_gradient();
            let shift = peak.isfinite().where_(peak, 0);
            (x - &shift).exp().sum(&axes).log() + shift.reshape(split.result)
        })
    }
}
