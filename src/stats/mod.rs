//! Statistics beyond the mean and the variance, which are methods of [`Tensor`](crate::Tensor).

mod densities;
mod moments;
#[cfg(feature = "linalg")]
mod multivariate;
mod nan;
mod quantile;
mod rank;

pub use densities::*;
pub use moments::*;
#[cfg(feature = "linalg")]
pub use multivariate::*;
pub use nan::*;
pub use quantile::{
    QuantileMethod, QuantileOptions, Quantiles, median, nanmedian, nanquantile, nanquantile_with,
    quantile, quantile_with,
};
