//! The wasm module, which is `warpweft-web` and nothing more.
//!
//! Link-time optimisation runs at the level of the crate that is linked, and only level 3 gives the
//! CPU's loops their SIMD. So this crate has that level, and the others keep their own.

#[cfg(target_arch = "wasm32")]
use warpweft_web as _;
