//! Statistics beyond the mean and the variance, which are methods of [`Tensor`](crate::Tensor).

mod densities;
mod moments;
mod nan;
mod quantile;
mod rank;

pub use densities::*;
pub use moments::*;
pub use nan::*;
pub use quantile::{
    QuantileMethod, QuantileOptions, Quantiles, median, nanmedian, nanquantile, nanquantile_with,
    quantile, quantile_with,
};
