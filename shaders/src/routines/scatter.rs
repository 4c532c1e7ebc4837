//! The scatter routine.

use warpweft_core::routine::{Call, Scatter};

use crate::{Job, Target};

pub fn generate(_: &Scatter, _: &Call, _: &Target) -> Result<Job, String> {
    Err("it has no scatter routine".to_owned())
}
