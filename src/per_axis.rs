//! Arguments that may differ from axis to axis.

use std::fmt::Debug;

use smallvec::{SmallVec, smallvec};

use crate::Result;
use crate::ops::bad_argument;

/// One value for all the axes that an op works on (`3`), or a value for each (`[3, 5]`).
#[derive(Clone, Debug, PartialEq)]
pub struct PerAxis<T>(SmallVec<[T; 2]>);

impl<T: Copy + Debug> PerAxis<T> {
    /// The value for each of `count` axes. `name` is the argument's, for the error.
    pub(crate) fn resolve(&self, name: &'static str, count: usize) -> Result<Vec<T>> {
        match self.0[..] {
            [value] => Ok(vec![value; count]),
            _ if self.0.len() == count => Ok(self.0.to_vec()),
            _ => Err(bad_argument(name, &self.0, "one value, or one for each axis")),
        }
    }
}

impl<T> From<T> for PerAxis<T> {
    fn from(value: T) -> Self {
        PerAxis(smallvec![value])
    }
}

impl<T, const N: usize> From<[T; N]> for PerAxis<T> {
    fn from(values: [T; N]) -> Self {
        PerAxis(values.into_iter().collect())
    }
}

impl<T> From<Vec<T>> for PerAxis<T> {
    fn from(values: Vec<T>) -> Self {
        PerAxis(values.into())
    }
}

impl<T: Copy> From<&[T]> for PerAxis<T> {
    fn from(values: &[T]) -> Self {
        values.to_vec().into()
    }
}

/// The same width at both ends of every axis.
impl From<usize> for PerAxis<(usize, usize)> {
    fn from(width: usize) -> Self {
        (width, width).into()
    }
}
