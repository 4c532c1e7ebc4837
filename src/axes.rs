//! Axis arguments. A negative axis counts from the end.

use std::ops::RangeFull;

use smallvec::SmallVec;

use crate::{ErrorKind, Result};

/// Some axes: one (`-1`), several (`[0, 2]`) or all (`..`). See also [`keep`].
#[derive(Clone, Debug, PartialEq)]
pub struct Axes {
    /// `None` for all.
    listed: Option<SmallVec<[isize; 4]>>,
    pub(crate) keep: bool,
}

/// Makes a reduction keep `axes` with length 1, like NumPy's `keepdims`.
///
/// ```
/// # use warpweft::{Tensor, keep};
/// assert_eq!(Tensor::ones([2, 3]).sum(keep(-1)).shape()?, [2, 1]);
/// # Ok::<(), warpweft::Error>(())
/// ```
pub fn keep(axes: impl Into<Axes>) -> Axes {
    Axes { keep: true, ..axes.into() }
}

/// The position of `axis` among `rank` axes.
pub(crate) fn resolve_axis(axis: isize, rank: usize) -> Result<usize> {
    let position = if axis < 0 { rank.checked_add_signed(axis) } else { Some(axis as usize) };
    Ok(position.filter(|&position| position < rank).ok_or(ErrorKind::Axis { axis, rank })?)
}

impl Axes {
    /// The positions among `rank` axes, in the order given.
    pub(crate) fn resolve(&self, rank: usize) -> Result<SmallVec<[usize; 6]>> {
        let Some(listed) = &self.listed else { return Ok((0..rank).collect()) };
        let mut positions = SmallVec::new();
        for &axis in listed {
            let axis = resolve_axis(axis, rank)?;
            if positions.contains(&axis) {
                return Err(ErrorKind::RepeatedAxis { axis }.into());
            }
            positions.push(axis);
        }
        Ok(positions)
    }

    /// How many are listed, or `None` for all.
    pub(crate) fn count(&self) -> Option<usize> {
        self.listed.as_ref().map(SmallVec::len)
    }
}

impl From<RangeFull> for Axes {
    fn from(_: RangeFull) -> Axes {
        Axes { listed: None, keep: false }
    }
}

impl From<&Axes> for Axes {
    fn from(axes: &Axes) -> Axes {
        axes.clone()
    }
}

macro_rules! axes_from {
    ($($integer:ty),*) => {$(
        impl From<&[$integer]> for Axes {
            fn from(axes: &[$integer]) -> Axes {
                let listed = axes.iter().map(|&axis| isize::try_from(axis).unwrap_or(isize::MAX));
                Axes { listed: Some(listed.collect()), keep: false }
            }
        }

        impl From<$integer> for Axes {
            fn from(axis: $integer) -> Axes {
                [axis].into()
            }
        }

        impl<const N: usize> From<[$integer; N]> for Axes {
            fn from(axes: [$integer; N]) -> Axes {
                axes[..].into()
            }
        }

        impl From<Vec<$integer>> for Axes {
            fn from(axes: Vec<$integer>) -> Axes {
                axes[..].into()
            }
        }
    )*};
}

axes_from!(i32, i64, isize, usize);
