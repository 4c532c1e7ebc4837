//! Steps built by hand, validated with naga, and run on the adapter if there is one.
//!
//! Each runs twice: held to WebGPU's defaults and a real GPU's shaders, and as suits the adapter.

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
