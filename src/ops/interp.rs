//! Straight lines between known points.

use warpweft_core::refuse_complex;

use super::bad_shape;
use super::differences::gap;
use crate::operand::{inexact, widened};
use crate::scope::try_op;
use crate::{Number, Side, Tensor, s};

/// Settings for [`Tensor::interp_with`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct InterpOptions {
    left: Option<Number>,
    right: Option<Number>,
}

impl InterpOptions {
    /// The first and the last value carry on beyond the ends.
    pub fn new() -> Self {
        Self::default()
    }

    /// The result before the first point.
    pub fn left(self, value: impl Into<Number>) -> Self {
        Self { left: Some(value.into()), ..self }
    }

    /// The result after the last point.
    pub fn right(self, value: impl Into<Number>) -> Self {
        Self { right: Some(value.into()), ..self }
    }
}

impl Tensor {
    /// The height, at each of these positions, of the straight lines through the points
    /// (`xp`, `fp`). `xp` must ascend, which is not checked.
    ///
    /// ```
    /// # use warpweft::*;
    /// let heights = Tensor::from([-1.0f32, 0.5, 3.0]).interp([0, 1, 5], [10, 20, 0]);
    /// assert_eq!(heights.to_vec::<f32>()?, [10.0, 15.0, 10.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "approx1")]
    pub fn interp(&self, xp: impl Into<Tensor>, fp: impl Into<Tensor>) -> Tensor {
        self.interp_with(xp, fp, InterpOptions::new())
    }

    /// [`Tensor::interp`] with other values beyond the ends.
    ///
    /// ```
    /// # use warpweft::*;
    /// let heights = Tensor::from([1, 2]).interp_with([0, 1], [5, 6], InterpOptions::new().right(0));
    /// assert_eq!(heights.to_vec::<f32>()?, [6.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn interp_with(
        &self,
        xp: impl Into<Tensor>,
        fp: impl Into<Tensor>,
        options: InterpOptions,
    ) -> Tensor {
        let (xp, fp) = (xp.into(), fp.into());
        try_op("interp", || {
            let shape = xp.shape()?;
            let &[count @ (1..)] = &shape[..] else {
                return Err(bad_shape(&shape, "one axis of at least one point"));
            };
            if fp.shape()? != shape {
                return Err(bad_shape(&fp.shape()?, format!("{shape}, a value for each point")));
            }
            let positions = refuse_complex(self.dtype()?)?.promote(refuse_complex(xp.dtype()?)?);
            let dtype = inexact(positions.promote(fp.dtype()?));
            let (wide, real) = (widened(dtype), widened(dtype).real());
            let held = if positions.is_integer() { widened(positions) } else { real };
            let (x, xp, fp) = (self.astype(held), xp.astype(held), fp.astype(wide));

            let after = xp.searchsorted_with(&x, Side::Right);
            let (low, high) = ((&after - 1).maximum(0), after.minimum(count - 1));
            let (x0, x1, f0, f1) =
                (xp.take(&low, 0), xp.take(&high, 0), fp.take(&low, 0), fp.take(&high, 0));
            let slope = (&f1 - &f0) / gap(&x1, &x0, real);
            // From an infinite value the line has no height, but from its other end it may.
            let (onward, backward) =
                (&slope * gap(&x, &x0, real) + &f0, &slope * gap(&x, &x1, real) + &f1);
            let between = onward.isnan().where_(backward, onward);
            let is_level = x.equal(x0) | low.equal(high) | f0.equal(f1);
            let mut heights = is_level.where_(f0, between);
            if let Some(left) = options.left {
                heights = after.equal(0).where_(left, heights);
            }
            if let Some(right) = options.right {
                heights = x.greater(xp.slice(s![-1])).where_(right, heights);
            }
            x.isnan().where_(f64::NAN, heights).node()?.cast(dtype)
        })
    }
}
