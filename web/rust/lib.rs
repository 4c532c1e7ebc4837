//! The WebAssembly half of the npm package. `web/src` is the TypeScript half.
//!
//! A tensor crosses as a [handle](handles), and other arguments as JavaScript values that
//! [decode](decode) themselves. Every failure is returned, never thrown or panicked: an
//! exception that unwound through Rust would skip its destructors.
//!
//! On other targets only the [table of ops](ops) is compiled, so that a change to the library
//! that breaks a row shows at once.

#![cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]

#[cfg(target_arch = "wasm32")]
mod apply;
#[cfg(target_arch = "wasm32")]
mod arguments;
#[cfg(target_arch = "wasm32")]
mod compile;
#[cfg(target_arch = "wasm32")]
mod data;
#[cfg(target_arch = "wasm32")]
mod decode;
#[cfg(target_arch = "wasm32")]
mod device;
#[cfg(target_arch = "wasm32")]
mod failure;
#[cfg(target_arch = "wasm32")]
mod files;
#[cfg(target_arch = "wasm32")]
mod grad;
#[cfg(target_arch = "wasm32")]
mod handles;
#[cfg(target_arch = "wasm32")]
mod host;
#[cfg(target_arch = "wasm32")]
mod interop;
#[cfg(target_arch = "wasm32")]
mod kernel;
#[cfg(all(target_arch = "wasm32", feature = "onnx"))]
mod onnx;
mod ops;
mod outcome;
#[cfg(all(target_arch = "wasm32", any(feature = "onnx", feature = "safetensors")))]
mod outside;
mod parameters;
#[cfg(target_arch = "wasm32")]
mod plans;
#[cfg(target_arch = "wasm32")]
mod relaxed;
#[cfg(all(target_arch = "wasm32", feature = "safetensors"))]
mod safetensors;
mod table;
