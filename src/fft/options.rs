//! The keywords of the transforms.

/// Which direction of a transform of `n` points is scaled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Norm {
    /// The inverse is divided by `n`.
    #[default]
    Backward,
    /// Both are divided by the square root of `n`, which keeps the energy.
    Ortho,
    /// The forward transform is divided by `n`.
    Forward,
}

/// Settings for [`fft_with`](super::fft_with) and the other transforms along one axis.
/// A [`Norm`] converts to it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct FftOptions {
    pub(super) n: Option<usize>,
    pub(super) norm: Norm,
}

impl FftOptions {
    /// The input's own length, and [`Norm::Backward`].
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of points. The input is cut, or padded with zeros, to suit.
    pub fn n(self, n: usize) -> Self {
        Self { n: Some(n), ..self }
    }

    /// The scaling.
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }
}

impl From<Norm> for FftOptions {
    fn from(norm: Norm) -> Self {
        Self::new().norm(norm)
    }
}

/// Settings for [`fft2_with`](super::fft2_with) and the other transforms over two axes.
/// A [`Norm`] converts to it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Fft2Options {
    pub(super) axes: [isize; 2],
    pub(super) rest: FftnOptions,
}

impl Default for Fft2Options {
    fn default() -> Self {
        Self { axes: [-2, -1], rest: FftnOptions::new() }
    }
}

impl Fft2Options {
    /// The last two axes at their own lengths, and [`Norm::Backward`].
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of points along each axis. The input is cut, or padded with zeros, to suit.
    pub fn s(self, s: [usize; 2]) -> Self {
        Self { rest: self.rest.s(s), ..self }
    }

    /// The axes to transform.
    pub fn axes(self, axes: [isize; 2]) -> Self {
        Self { axes, ..self }
    }

    /// The scaling.
    pub fn norm(self, norm: Norm) -> Self {
        Self { rest: self.rest.norm(norm), ..self }
    }
}

impl From<Norm> for Fft2Options {
    fn from(norm: Norm) -> Self {
        Self::new().norm(norm)
    }
}

/// Settings for [`fftn_with`](super::fftn_with) and the other transforms over any axes.
/// A [`Norm`] converts to it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct FftnOptions {
    pub(super) s: Option<Vec<usize>>,
    pub(super) norm: Norm,
}

impl FftnOptions {
    /// The input's own lengths, and [`Norm::Backward`].
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of points along each axis. The input is cut, or padded with zeros, to suit.
    /// Beside it, the axes `..` mean the last `s.len()`.
    pub fn s(self, s: impl AsRef<[usize]>) -> Self {
        Self { s: Some(s.as_ref().to_vec()), ..self }
    }

    /// The scaling.
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }
}

impl From<Norm> for FftnOptions {
    fn from(norm: Norm) -> Self {
        Self::new().norm(norm)
    }
}
