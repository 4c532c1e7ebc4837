//! The fft routine.

use warpweft_core::routine::{Call, Fft};

use crate::{Job, Target};

pub fn generate(_: &Fft, _: &Call, _: &Target) -> Result<Job, String> {
    Err("it has no fft routine".to_owned())
}
