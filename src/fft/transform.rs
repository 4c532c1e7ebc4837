//! Checks a transform's arguments, and makes one routine for each of its axes.

use warpweft_core::Dims;
use warpweft_core::graph::Node;
use warpweft_core::routine::{Fft, FftDivisor, FftForm, Lines, Routine};

use super::{Fft2Options, FftOptions, FftnOptions, Norm};
use crate::axes::resolve_axis;
use crate::operand::{inexact, widened};
use crate::ops::{bad_argument, bad_shape};
use crate::scope::try_op;
use crate::{Axes, DType, ErrorKind, Result, Shape, Tensor};

const MAX_POINTS: usize = 1 << 30;

/// Checks the argument `name`, which is the length of a transform.
pub(crate) fn check_points(name: &'static str, points: usize) -> Result<usize> {
    if (1..=MAX_POINTS).contains(&points) {
        return Ok(points);
    }
    Err(bad_argument(name, points, "from 1 to 2^30"))
}

/// The real type in which a tensor of `dtype` is transformed.
pub(crate) fn precision(dtype: DType) -> DType {
    widened(inexact(dtype.real()))
}

/// A kind of transform. Its form is that along the last of its axes, and any others are complex.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    form: FftForm,
    is_inverse: bool,
}

pub(super) const FFT: Kind = Kind { form: FftForm::Complex, is_inverse: false };
pub(super) const IFFT: Kind = Kind { form: FftForm::Complex, is_inverse: true };
pub(super) const RFFT: Kind = Kind { form: FftForm::RealToHalf, is_inverse: false };
pub(super) const IRFFT: Kind = Kind { form: FftForm::HalfToReal, is_inverse: true };
pub(super) const HFFT: Kind = Kind { form: FftForm::HalfToReal, is_inverse: false };
pub(super) const IHFFT: Kind = Kind { form: FftForm::RealToHalf, is_inverse: true };

impl Kind {
    #[track_caller]
    pub fn along(self, name: &'static str, x: &Tensor, axis: isize, options: FftOptions) -> Tensor {
        try_op(name, || {
            let axis = resolve_axis(axis, x.ndim()?)?;
            let points = options.n.map(|n| check_points("n", n)).transpose()?;
            self.along_axis(x.node()?, axis, points, options.norm)
        })
    }

    #[track_caller]
    pub fn over_two(self, name: &'static str, x: &Tensor, options: Fft2Options) -> Tensor {
        self.over(name, x, options.axes.into(), options.rest)
    }

    #[track_caller]
    pub fn over(self, name: &'static str, x: &Tensor, axes: Axes, options: FftnOptions) -> Tensor {
        try_op(name, || {
            let mut node = x.node()?.clone();
            let mut chosen = axes.resolve(node.shape().len())?;
            if let Some(s) = &options.s {
                if axes.count().is_none() {
                    chosen.drain(..chosen.len().saturating_sub(s.len()));
                }
                if s.len() != chosen.len() {
                    return Err(bad_argument("s", s, "one length for each axis"));
                }
                s.iter().try_for_each(|&points| check_points("s", points).map(drop))?;
            }
            let Some(last) = chosen.len().checked_sub(1) else {
                return match self.form {
                    FftForm::Complex => {
                        node.cast(precision(node.dtype()).promote(DType::Complex64))
                    }
                    _ => Err(bad_argument("axes", chosen, "at least one axis")),
                };
            };
            // The real side is the input of the first routine, or the output of the last.
            for turn in 0..=last {
                let at = if self.form == FftForm::HalfToReal { turn } else { last - turn };
                let kind = if at == last { self } else { Kind { form: FftForm::Complex, ..self } };
                let points = options.s.as_ref().map(|s| s[at]);
                node = kind.along_axis(&node, chosen[at], points, options.norm)?;
            }
            Ok(node)
        })
    }

    fn along_axis(self, x: &Node, axis: usize, points: Option<usize>, norm: Norm) -> Result<Node> {
        let (shape, dtype) = (x.shape(), x.dtype());
        let form = match self.form {
            FftForm::Complex if !dtype.is_complex() => FftForm::RealToWhole,
            FftForm::RealToHalf if dtype.is_complex() => {
                return Err(ErrorKind::DType { dtype, needed: "a real type" }.into());
            }
            form => form,
        };
        let fft = Fft {
            lines: Lines::along(shape, axis),
            points: points.map_or_else(|| self.own_points(shape, axis), Ok)? as u64,
            form,
            is_inverse: self.is_inverse,
            divisor: match (norm, self.is_inverse) {
                (Norm::Ortho, _) => FftDivisor::RootOfPoints,
                (Norm::Backward, true) | (Norm::Forward, false) => FftDivisor::Points,
                _ => FftDivisor::One,
            },
        };
        let real = precision(dtype);
        let side = |is_real| if is_real { real } else { real.promote(DType::Complex64) };
        let (from, to) = (side(form.reads_real()), side(form == FftForm::HalfToReal));
        let mut dims = Dims::from_slice(shape);
        dims[axis] = fft.writes() as usize;
        if shape.size() == 0 {
            return Tensor::zeros_with(dims, to).into_node();
        }
        Node::routine(Routine::Fft(fft), &[&x.cast(from)?], Shape::new(&dims)?, to)
    }

    /// The number of points where the caller gives none.
    fn own_points(self, shape: &Shape, axis: usize) -> Result<usize> {
        let (points, needed) = match self.form {
            FftForm::HalfToReal => {
                (shape[axis].saturating_sub(1).saturating_mul(2), "2 to 2^29 + 1")
            }
            _ => (shape[axis], "1 to 2^30"),
        };
        check_points("n", points)
            .map_err(|_| bad_shape(shape, format!("a length from {needed} on axis {axis}")))
    }
}
