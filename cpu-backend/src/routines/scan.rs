//! The scan routine.

use warpweft_core::Result;
use warpweft_core::routine::{Call, Scan};

use super::Runnable;
use crate::failure;
use crate::simd::SimdLevel;

pub fn prepare(_: &Scan, _: &Call, _: SimdLevel) -> Result<Box<dyn Runnable>> {
    Err(failure("it has no scan routine"))
}
