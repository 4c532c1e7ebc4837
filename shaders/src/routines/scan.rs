//! The scan routine.

use warpweft_core::routine::{Call, Scan};

use crate::{Job, Target};

pub fn generate(_: &Scan, _: &Call, _: &Target) -> Result<Job, String> {
    Err("it has no scan routine".to_owned())
}
