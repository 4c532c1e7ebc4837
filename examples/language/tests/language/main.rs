//! The examples' tests, in one binary so that they link once.

mod published;
mod tiny;

use std::io::Write;

use warpweft::{Backend, Device, DeviceOptions, with_device};
use warpweft_language::Result;

fn skip(why: impl std::fmt::Display) -> Result<()> {
    let thread = std::thread::current();
    Ok(writeln!(std::io::stderr(), "SKIPPED {}: {why}", thread.name().unwrap_or("a test"))?)
}

/// Runs `test` on a new, strict device. A missing backend is skipped, unless `WARPWEFT_REQUIRE`
/// lists it.
fn on(backend: Backend, test: impl FnOnce(&Device) -> Result<()>) -> Result<()> {
    on_with(backend, DeviceOptions::new(), test)
}

fn on_with(
    backend: Backend,
    options: DeviceOptions,
    test: impl FnOnce(&Device) -> Result<()>,
) -> Result<()> {
    let is_required = std::env::var("WARPWEFT_REQUIRE").is_ok_and(|it| it.contains(backend.name()));
    match Device::open_with(backend, options) {
        Ok(device) => with_device(&device.strict(), || test(&device)),
        Err(error) if is_required => Err(error.into()),
        Err(error) => skip(error),
    }
}
