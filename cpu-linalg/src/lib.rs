//! Factorisations of one row-major matrix, through faer.
//!
//! They are a crate of their own because faer's generic code is slow to compile.
//! This crate is internal: use `warpweft`, which re-exports what is stable.
