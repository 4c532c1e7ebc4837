//! The `image` module.

mod files;
mod ops;
