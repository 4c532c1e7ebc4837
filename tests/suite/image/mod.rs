//! The `image` module.

mod ops;
