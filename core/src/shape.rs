//! Interned shapes and NumPy's broadcasting rule.

use std::fmt;
use std::ops::Deref;

use smallvec::SmallVec;

use crate::intern::{Interned, Interner};
use crate::{ErrorKind, Result};

/// The most axes that a tensor may have.
pub const MAX_RANK: usize = 32;

/// The most elements that a tensor may have, stored or not. It leaves room
/// for any byte count or signed position to fit 64 bits.
pub const MAX_ELEMENTS: u64 = 1 << 59;

/// The lengths of a few axes.
pub type Dims = SmallVec<[usize; 6]>;

/// A signed step for each of a few axes.
pub type Strides = SmallVec<[i64; 6]>;

/// The length of each axis of a tensor. It derefs to `[usize]`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape(Interned<(Dims, u64)>);

static SHAPES: Interner<(Dims, u64)> = Interner::new();

impl Shape {
    /// Checks `dims` against the limits of 32 axes and 2⁵⁹ elements.
    pub fn new(dims: &[usize]) -> Result<Shape> {
        if dims.len() > MAX_RANK {
            return Err(ErrorKind::TooManyAxes { rank: dims.len(), limit: MAX_RANK }.into());
        }
        // Empty axes are left out so that the strides of an empty tensor fit too.
        let bound = dims.iter().fold(1u64, |n, &dim| n.saturating_mul(dim.max(1) as u64));
        if bound > MAX_ELEMENTS {
            return Err(ErrorKind::TooManyElements { dims: dims.to_vec() }.into());
        }
        let size = if dims.contains(&0) { 0 } else { bound };
        Ok(Shape(SHAPES.intern((Dims::from_slice(dims), size))))
    }

    /// The shape of a single value, with no axes.
    pub fn scalar() -> Shape {
        Shape(SHAPES.intern((Dims::new(), 1)))
    }

    /// The number of elements.
    pub fn size(&self) -> u64 {
        self.0.1
    }

    /// The shape that both `self` and `other` broadcast to.
    pub fn broadcast(&self, other: &Shape) -> Result<Shape> {
        if self == other || other.is_empty() {
            return Ok(self.clone());
        }
        let (long, short) = if self.len() >= other.len() { (self, other) } else { (other, self) };
        let mut dims = Dims::from_slice(long);
        for (dim, &length) in dims.iter_mut().rev().zip(short.iter().rev()) {
            if *dim == 1 {
                *dim = length;
            } else if length != 1 && length != *dim {
                return Err(ErrorKind::Broadcast { lhs: self.clone(), rhs: other.clone() }.into());
            }
        }
        Shape::new(&dims)
    }
}

/// The strides of a row-major array.
pub fn row_major(dims: &[usize]) -> Strides {
    let mut strides = Strides::from_elem(1, dims.len());
    for axis in (1..dims.len()).rev() {
        strides[axis - 1] = strides[axis] * dims[axis].max(1) as i64;
    }
    strides
}

/// A stable sort by insertion, for lists with an item for each axis. The standard sorts add
/// kilobytes of code for each caller, which a browser must download.
pub fn sort_axes<T, Key: PartialOrd>(items: &mut [T], key: impl Fn(&T) -> Key) {
    for mut at in 1..items.len() {
        while at > 0 && key(&items[at]) < key(&items[at - 1]) {
            items.swap(at - 1, at);
            at -= 1;
        }
    }
}

impl Deref for Shape {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.0.0
    }
}

impl AsRef<[usize]> for Shape {
    fn as_ref(&self) -> &[usize] {
        self
    }
}

impl<const N: usize> PartialEq<[usize; N]> for Shape {
    fn eq(&self, other: &[usize; N]) -> bool {
        **self == *other
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", &**self)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
