//! Why a command failed.

use std::path::Path;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Engine(#[from] warpweft::Error),
    #[error("{path}: {reason}")]
    File { path: String, reason: String },
    /// A result was checked, and is wrong.
    #[error("{0}")]
    Check(String),
    #[error("stdout was closed")]
    StdoutClosed,
}

impl Failure {
    pub fn file(path: &Path, reason: impl ToString) -> Failure {
        Failure::File { path: path.display().to_string(), reason: reason.to_string() }
    }
}
