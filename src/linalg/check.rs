//! Errors that only the data reveals, raised on the device.
//!
//! A check is a gather from one element, whose index is out of range if a matrix has failed
//! and then names the first that did. A result that depends on it carries its error.

use warpweft_core::runtime::{Fault, FaultSite};

use super::matrices::diagonals;
use crate::ops::axis_length;
use crate::scope::current_site;
use crate::{DType, Result, Tensor};

/// A flag that is always false, but faults when it is computed. `None` if nothing can fail.
pub(super) struct Check(Option<Tensor>);

impl Check {
    /// Fails if any of `is_bad` is true. That has the batch's axes and one more.
    pub fn new(is_bad: &Tensor, meaning: Fault) -> Result<Check> {
        const NONE: i32 = i32::MAX;
        let shape = is_bad.shape()?;
        let Some((&each, batch)) = shape.split_last().filter(|_| shape.size() > 0) else {
            return Ok(Check(None));
        };
        let flat = [axis_length((shape.size() / each as u64).into())?, each];
        let places =
            Tensor::row_index(flat) + (Fault::FIRST_OF_BATCH - i64::from(batch.is_empty()));
        let first = is_bad.reshape(flat).where_(places, NONE).min(..).reshape([1]);
        let index = first.equal(NONE).where_(0, &first);
        let site = FaultSite { site: current_site(), meaning };
        let zero = Tensor::zeros_with([1], DType::I32).node()?.gather(0, index.node()?, site);
        Ok(Check(Some(Tensor::new(zero).squeeze(0).equal(1))))
    }

    /// Fails if a triangular matrix has a zero on its diagonal.
    pub fn pivots(triangles: &Tensor) -> Result<Check> {
        Check::new(&diagonals(triangles).equal(0), Fault::Singular)
    }

    /// The same values, which cannot be read if the check fails. Nor can their gradient.
    pub fn guard(&self, values: &Tensor) -> Tensor {
        self.0.as_ref().map_or_else(|| values.clone(), |flag| flag.where_(0, values))
    }
}
