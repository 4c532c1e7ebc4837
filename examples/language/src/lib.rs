//! What the programs `generate` and `search` are made of. Start at [`llama`] or [`minilm`].

pub mod hub;
pub mod llama;
pub mod minilm;
pub mod tokenizers;

use std::process::ExitCode;

use warpweft::{Backend, Device, set_device};

/// Any failure, with a message for the user.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Runs a program on `backend`, or on the default one, and prints its error if it fails.
pub fn run_on(backend: Option<Backend>, program: impl FnOnce() -> Result<()>) -> ExitCode {
    let opened = backend.map_or(Ok(()), |it| Device::open(it).map(|device| set_device(&device)));
    match opened.map_err(Into::into).and_then(|()| program()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
