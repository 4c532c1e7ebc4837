//! The scatter routine.

use warpweft_core::Result;
use warpweft_core::routine::{Call, Scatter};

use super::Runnable;
use crate::failure;
use crate::simd::SimdLevel;

pub fn prepare(_: &Scatter, _: &Call, _: SimdLevel) -> Result<Box<dyn Runnable>> {
    Err(failure("it has no scatter routine"))
}
