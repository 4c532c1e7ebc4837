//! The fft routine.

use warpweft_core::Result;
use warpweft_core::routine::{Call, Fft};

use super::Runnable;
use crate::failure;
use crate::simd::SimdLevel;

pub fn prepare(_: &Fft, _: &Call, _: SimdLevel) -> Result<Box<dyn Runnable>> {
    Err(failure("it has no fft routine"))
}
