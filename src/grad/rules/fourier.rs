//! The rule of the Fourier transform: the opposite transform, at the same scale.

use warpweft_core::graph::Node;
use warpweft_core::routine::{Fft, FftForm, Lines, Routine};

use super::{Pull, Shares, placed};
use crate::{DType, Result, Shape, Tensor};

pub(super) fn fft(pull: &Pull, fft: &Fft) -> Result<Shares> {
    let from_half = fft.form == FftForm::HalfToReal;
    let opposite = Fft {
        lines: Lines { length: fft.writes(), ..fft.lines },
        form: if from_half { FftForm::RealToHalf } else { FftForm::Complex },
        is_inverse: !fft.is_inverse,
        ..*fft
    };
    let dims = [fft.lines.outer, opposite.writes(), fft.lines.inner].map(|dim| dim as usize);
    let (shape, dtype) = (Shape::new(&dims)?, pull.g.dtype()?.promote(DType::Complex64));
    let mut share =
        Tensor::new(Node::routine(Routine::Fft(opposite), &[pull.g.node()?], shape, dtype));
    if from_half {
        // A bin stands for its conjugate too, unless it is its own.
        let bins = Tensor::arange(dims[1]).expand_dims(1);
        let has_twin = bins.greater(0) & bins.less(fft.points.div_ceil(2));
        share = has_twin.where_(&share * 2, &share);
    } else if fft.form.reads_real() {
        share = share.real();
    }
    pull.each(|_| placed(&share, 1, 0, fft.lines.length as usize))
}
