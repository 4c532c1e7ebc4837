//! Filters, geometry, colour and files for pictures.
//!
//! A picture is `[height, width]`, or `[.., height, width, channels]` with any leading axes for
//! a batch. Its values run from 0 to 255 as `u8`, and from 0 to 1 as floats. A result has the
//! picture's type unless its function says otherwise: `u8` is computed in `f32`, then rounded and
//! saturated once, and floats are not clipped. An argument that is a value, such as a
//! [`Border::Constant`], is in the picture's own units. Sizes and coordinates list the vertical
//! first. Every channel is treated alike, alpha too, except by the colour conversions.
//!
//! ```
//! use warpweft::{Tensor, image};
//!
//! let photo = Tensor::ones([480, 640, 3]);
//! let soft = image::gaussian_filter(&image::rgb_to_gray(&photo), 2.0);
//! let edges = image::sobel(&soft, 0).hypot(image::sobel(&soft, 1));
//! assert_eq!(edges.shape()?, [480, 640]);
//! # Ok::<(), warpweft::Error>(())
//! ```

mod bilateral;
mod border;
mod color;
mod equalize;
#[cfg(all(feature = "image-files", not(target_arch = "wasm32")))]
mod files;
mod interpolation;
mod linear;
mod median;
mod morphology;
mod picture;
mod resize;
mod warp;

pub use bilateral::{BilateralOptions, bilateral_filter, bilateral_filter_with};
pub use border::{Border, FilterOptions};
pub use color::{gray_to_rgb, hsv_to_rgb, rgb_to_gray, rgb_to_hsv, rgb_to_ycbcr, ycbcr_to_rgb};
pub use equalize::equalize_hist;
#[cfg(all(feature = "image-files", not(target_arch = "wasm32")))]
pub use files::{Format, SaveOptions, load, save, save_with};
pub use interpolation::Interpolation;
pub use linear::{GaussianOptions, gaussian_filter, gaussian_filter_with, sobel, sobel_with};
pub use median::{median_filter, median_filter_with};
pub use morphology::{MorphologyOptions, dilate, dilate_with, erode, erode_with};
pub use resize::{ResizeOptions, resize, resize_with};
pub use warp::{AffineOptions, affine_transform, affine_transform_with};
