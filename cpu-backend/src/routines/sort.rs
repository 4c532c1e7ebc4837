//! The sort routine.

use warpweft_core::Result;
use warpweft_core::routine::{Call, Sort};

use super::Runnable;
use crate::failure;
use crate::simd::SimdLevel;

pub fn prepare(_: &Sort, _: &Call, _: SimdLevel) -> Result<Box<dyn Runnable>> {
    Err(failure("it has no sort routine"))
}
