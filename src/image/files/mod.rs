//! PNG and JPEG files.

mod read;
mod write;

pub use read::load;
pub use write::{Format, SaveOptions, save, save_with};

/// The most pixels that a file may have.
const MAX_PIXELS: u64 = 1 << 27;

/// What a file should be, as errors name it.
const KIND: &str = "a PNG or JPEG file";
