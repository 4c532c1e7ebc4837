//! Statistics beyond the mean and the variance, which are methods of [`Tensor`](crate::Tensor).

mod quantile;
mod rank;

pub use quantile::{
    QuantileMethod, QuantileOptions, Quantiles, median, nanmedian, nanquantile, nanquantile_with,
    quantile, quantile_with,
};
