//! The sort routine.

use warpweft_core::routine::{Call, Sort};

use crate::{Job, Target};

pub fn generate(_: &Sort, _: &Call, _: &Target) -> Result<Job, String> {
    Err("it has no sort routine".to_owned())
}
