//! Whether a buffer or a pipeline can be trusted.

use std::sync::{Arc, OnceLock};

use warpweft_core::{Error, Result};

/// The first failure that spoiled something. Clones share it.
///
/// Natively a failure is known when the call that caused it returns. A browser
/// reports it later, but before any later read ends.
#[derive(Clone, Default)]
pub struct Health(Arc<OnceLock<Error>>);

impl Health {
    /// Records a failure, unless there is an earlier one.
    pub fn spoil(&self, error: Error) {
        self.0.get_or_init(|| error);
    }

    /// The failure, if one is known.
    pub fn check(&self) -> Result<()> {
        self.0.get().map_or(Ok(()), |error| Err(error.clone()))
    }
}
