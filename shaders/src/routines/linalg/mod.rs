//! Factorisations and triangular solves.

use warpweft_core::routine::{Call, Linalg};

use crate::Job;

pub fn generate(linalg: &Linalg, _call: &Call) -> Result<Job, String> {
    Err(format!("it has no shader for {linalg}"))
}
