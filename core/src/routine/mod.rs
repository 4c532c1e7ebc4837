//! Work that has an algorithm of its own on each backend, and does not fuse.
//!
//! A routine reads whole, row-major buffers and writes all of one more. Its
//! operands are stored first, by the kernels that compute them. It cannot fault,
//! and no axis of it is empty.

mod custom;
mod fft;
mod filter;
mod linalg;
mod scan;
mod scatter;
mod sort;

use std::fmt;

pub use custom::*;
pub use fft::*;
pub use filter::*;
pub use linalg::*;
pub use scan::*;
pub use scatter::*;
pub use sort::*;

use crate::kernel::Binding;

/// Which routine, with its sizes and settings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Routine {
    Scan(Scan),
    Nonzero(Nonzero),
    Filter(Filter),
    Sort(Sort),
    Search(Search),
    Scatter(Scatter),
    Fft(Fft),
    Linalg(Linalg),
    Custom(Custom),
}

impl Routine {
    /// Whether its operands and result may be complex. It then sees their parts interleaved.
    pub(crate) fn takes_complex(&self) -> bool {
        matches!(
            self,
            Routine::Scan(_)
                | Routine::Scatter(_)
                | Routine::Fft(_)
                | Routine::Linalg(_)
                | Routine::Custom(_)
        )
    }
}

/// A routine and the contents of its buffers.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// What to do.
    pub routine: Routine,
    /// Its operands, in the routine's order. Two may be the same buffer.
    pub inputs: Vec<Binding>,
    /// Its result.
    pub output: Binding,
}

/// An array seen as `[outer, length, inner]`: `outer * inner` lines along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lines {
    /// The product of the axes before it.
    pub outer: u64,
    /// Elements in each line.
    pub length: u64,
    /// The product of the axes after it, which is the step between a line's elements.
    pub inner: u64,
}

impl Lines {
    /// The lines along `axis` of a row-major array of `dims`.
    pub fn along(dims: &[usize], axis: usize) -> Lines {
        let product = |dims: &[usize]| dims.iter().map(|&dim| dim as u64).product();
        let (outer, inner) = (product(&dims[..axis]), product(&dims[axis + 1..]));
        Lines { outer, length: dims[axis] as u64, inner }
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}, {}] along [{}]", self.outer, self.inner, self.length)
    }
}

/// One line that says what kind of work this is, and its size.
impl fmt::Display for Routine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Routine::Scan(scan) => scan.fmt(f),
            Routine::Nonzero(nonzero) => nonzero.fmt(f),
            Routine::Filter(filter) => filter.fmt(f),
            Routine::Sort(sort) => sort.fmt(f),
            Routine::Search(search) => search.fmt(f),
            Routine::Scatter(scatter) => scatter.fmt(f),
            Routine::Fft(fft) => fft.fmt(f),
            Routine::Linalg(linalg) => linalg.fmt(f),
            Routine::Custom(custom) => custom.fmt(f),
        }
    }
}
