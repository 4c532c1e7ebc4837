//! Steps built by hand, validated with naga, and run on the adapter if there is one.
//!
//! Each runs twice: held to WebGPU's defaults, and with all that the adapter has.

mod accuracy;
mod elementwise;
mod failures;
mod linalg;
mod matmul;
mod numbers;
mod operations;
mod planned;
mod reductions;
mod resources;
mod sketch;
