//! The public ops, a family to a file. Most are compositions of other ops.

mod arithmetic;
mod bitwise;
mod compare;
pub(crate) mod creation;
mod elementwise;
mod exponential;
mod floats;
pub(crate) mod indexing;
mod join;
mod matmul;
mod operators;
pub(crate) mod ranges;
mod reduce;
pub(crate) mod slice;
pub(crate) mod statistics;
mod trigonometry;
mod views;

use crate::{Error, ErrorKind, Shape};

/// The error for an argument whose value the op cannot take.
fn bad_argument(name: &'static str, value: impl std::fmt::Debug, needed: &'static str) -> Error {
    ErrorKind::Argument { name, value: format!("{value:?}"), needed }.into()
}

/// The error for a tensor whose shape the op cannot take.
fn bad_shape(shape: &Shape, needed: impl Into<String>) -> Error {
    ErrorKind::Shape { shape: shape.clone(), needed: needed.into() }.into()
}
