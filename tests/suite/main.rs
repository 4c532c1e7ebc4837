//! The integration tests, in one binary so that they link once. `docs/testing.md`
//! gives each kind of test its place.

#[macro_use]
mod support;

mod counts;
mod evaluation;
mod files;
mod onnx;
mod pixels;
mod planner;
mod printing;
#[cfg(feature = "wgpu")]
mod sharing;
