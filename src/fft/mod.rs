//! Discrete Fourier transforms of any length, as in `numpy.fft`.
//!
//! ```
//! use warpweft::{Tensor, fft};
//!
//! let time = Tensor::arange(100) / 100.0; // one second
//! let wave = (time * (7.0 * std::f32::consts::TAU)).sin();
//! assert_eq!(fft::rfft(&wave, -1).abs().argmax(-1).item::<i32>()?, 7); // hertz
//! # Ok::<(), warpweft::Error>(())
//! ```
//!
//! Results are in double precision for 64-bit real and 128-bit complex input, and otherwise in
//! single. A transform has from 1 to 2³⁰ points along each axis.

mod frequencies;
mod many_axes;
mod one_axis;
mod options;
mod transform;
mod two_axes;

pub use frequencies::{
    FreqOptions, fftfreq, fftfreq_with, fftshift, ifftshift, next_fast_len, rfftfreq, rfftfreq_with,
};
pub use many_axes::{fftn, fftn_with, ifftn, ifftn_with, irfftn, irfftn_with, rfftn, rfftn_with};
pub use one_axis::{
    fft, fft_with, hfft, hfft_with, ifft, ifft_with, ihfft, ihfft_with, irfft, irfft_with, rfft,
    rfft_with,
};
pub use options::{Fft2Options, FftOptions, FftnOptions, Norm};
pub(crate) use transform::{check_points, precision};
pub use two_axes::{fft2, fft2_with, ifft2, ifft2_with, irfft2, irfft2_with, rfft2, rfft2_with};
