//! Signal processing, under the names of `scipy.signal`.

mod iir;

pub use iir::{lfilter, lfilter_with_state, sosfilt, sosfilt_with_state};
