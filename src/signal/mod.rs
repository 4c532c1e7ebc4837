//! Convolution, filters, windows and the short-time Fourier transform, as in `scipy.signal`.
//!
//! ```
//! use warpweft::{Tensor, signal};
//!
//! let alternating = (Tensor::arange(200) % 2) * 2.0;
//! let smoothed = signal::fir_filter(&signal::firwin(31, [0.2]), &alternating, -1);
//! assert!((smoothed.take(199, 0).item::<f32>()? - 1.0).abs() < 0.01);
//! # Ok::<(), warpweft::Error>(())
//! ```

mod convolve;
mod fir;
pub(crate) mod iir;
mod products;
mod stft;
mod windows;

pub use convolve::{
    ConvolveMethod, ConvolveMode, ConvolveOptions, convolve, convolve_with, correlate,
    correlate_with,
};
pub use fir::{FirFilterOptions, FirwinOptions, fir_filter, fir_filter_with, firwin, firwin_with};
pub use iir::{lfilter, lfilter_with_state, sosfilt, sosfilt_with_state};
pub use stft::{StftOptions, istft, istft_with, stft, stft_with};
pub use windows::{
    Window, WindowOptions, bartlett, blackman, gaussian, get_window, get_window_with, hamming,
    hann, kaiser, tukey,
};
