//! The WebAssembly half of the npm package. `web/src` is the TypeScript half.
//!
//! A tensor crosses as a [handle](handles), and other arguments as JavaScript values that
//! [decode](decode) themselves. Every failure is returned, never thrown or panicked: an
//! exception that unwound through Rust would skip its destructors.

#![cfg(target_arch = "wasm32")]

mod arguments;
mod compile;
mod data;
mod decode;
mod device;
mod failure;
mod files;
mod handles;
mod host;
mod interop;
#[cfg(feature = "onnx")]
mod onnx;
mod ops;
mod plans;
mod table;
