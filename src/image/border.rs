//! What a filter sees beyond a picture's edges.

use crate::ops::pad::padded_as;
use crate::{DType, PadMode, PadOptions, Result, Tensor};

/// What lies beyond the edges of a row `a b c d`. The names are those of `scipy.ndimage`, whose
/// `Reflect` is NumPy's [`PadMode::Symmetric`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Border {
    /// `b a | a b c d | d c`
    #[default]
    Reflect,
    /// `c b | a b c d | c b`
    Mirror,
    /// `a a | a b c d | d d`
    Nearest,
    /// `c d | a b c d | a b`
    Wrap,
    /// `k k | a b c d | k k`
    Constant(f64),
}

impl Border {
    pub(super) fn pad_mode(self) -> PadMode {
        match self {
            Border::Reflect => PadMode::Symmetric,
            Border::Mirror => PadMode::Reflect,
            Border::Nearest => PadMode::Edge,
            Border::Wrap => PadMode::Wrap,
            Border::Constant(_) => PadMode::Constant,
        }
    }

    /// `pixels` as `dtype`, with room for a window of `size` around each. The centre of an even
    /// side is just past its middle.
    pub(super) fn around(self, pixels: &Tensor, size: [usize; 2], dtype: DType) -> Result<Tensor> {
        self.extend(pixels, size.map(|side| (side / 2, (side - 1) / 2)), dtype)
    }

    /// `pixels` as `dtype`, with these many more rows and columns.
    pub(super) fn extend(
        self,
        pixels: &Tensor,
        [rows, columns]: [(usize, usize); 2],
        dtype: DType,
    ) -> Result<Tensor> {
        let mut widths = vec![(0, 0); pixels.ndim()? - 3];
        widths.extend([rows, columns, (0, 0)]);
        let options = match self {
            Border::Constant(value) => PadOptions::new().constant_value(value),
            _ => self.pad_mode().into(),
        };
        Ok(Tensor::new(padded_as(pixels, &widths, options, dtype)))
    }
}

/// Settings for [`sobel_with`](super::sobel_with) and
/// [`median_filter_with`](super::median_filter_with). A [`Border`] converts to it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct FilterOptions {
    pub(super) mode: Border,
}

impl FilterOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }
}

/// Gives options that have a `mode` its setter, and a conversion from [`Border`].
macro_rules! with_border {
    ($options:ty) => {
        impl $options {
            /// What lies beyond the picture's edges.
            pub fn mode(mut self, mode: Border) -> Self {
                self.mode = mode;
                self
            }
        }

        impl From<Border> for $options {
            fn from(mode: Border) -> Self {
                Self::new().mode(mode)
            }
        }
    };
}

pub(super) use with_border;

with_border!(FilterOptions);
