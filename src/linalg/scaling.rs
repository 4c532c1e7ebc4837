//! Scales and phases that are taken out of a matrix or a vector.

use crate::{Axes, DType, Result, Tensor, keep};

/// The magnitude of each real value, or of the larger part of each complex one.
pub(super) fn larger_part(x: &Tensor) -> Tensor {
    if x.is_complex() { x.real().abs().maximum(x.imag().abs()) } else { x.abs() }
}

/// The greatest of `sizes`, which are not negative. It is 0 if there are none.
pub(super) fn greatest(sizes: &Tensor, axes: impl Into<Axes>) -> Tensor {
    if sizes.size().is_ok_and(|size| size == 0) { sizes.sum(axes) } else { sizes.max(axes) }
}

/// The largest part in each matrix, with the matrix's axes kept.
pub(super) fn largest_parts(a: &Tensor) -> Tensor {
    greatest(&larger_part(a), keep([-2, -1]))
}

/// The power of two at or below each of `sizes`, within the range where its reciprocal is
/// normal too. Dividing by it is exact. It is a constant to `grad`.
pub(super) fn power_of_two(sizes: &Tensor) -> Result<Tensor> {
    let dtype = sizes.dtype()?;
    let (bits, least) = match dtype {
        DType::F64 => (DType::U64, f64::MIN_POSITIVE),
        _ => (DType::U32, f32::MIN_POSITIVE.into()),
    };
    let exponent = if bits == DType::U64 { 0x7FF_u64 << 52 } else { 0xFF << 23 };
    Ok((sizes.stop_gradient().bitcast(bits) & exponent).bitcast(dtype).clip(least, 1.0 / least))
}

/// The sign or phase of each value, taking that of 0 to be 1.
pub(super) fn direction(x: &Tensor) -> Result<Tensor> {
    if !x.is_complex() {
        return Ok(x.less(0).where_(x.full_like(-1), 1));
    }
    // Scaled first, since the magnitude of a subnormal value has few digits.
    let size = larger_part(x);
    let scaled = size.equal(0).where_(1, x / power_of_two(&size)?);
    Ok(&scaled / scaled.abs())
}

/// For each column, the factor that makes its largest element real and positive. The first
/// within 1% of the largest counts as such, so that rounding does not decide a tie.
pub(super) fn column_turns(vectors: &Tensor) -> Result<Tensor> {
    let shape = vectors.shape()?;
    if shape.size() == 0 {
        return Ok(Tensor::ones_with([1], vectors.dtype()?));
    }
    let sizes = vectors.abs();
    let first = sizes.greater_equal(sizes.max(keep(-2)) * 0.99).argmax(keep(-2));
    let is_first = Tensor::row_index(&shape[shape.len() - 2..]).equal(first);
    Ok(direction(&is_first.where_(vectors, 0).sum(keep(-2)))?.conj())
}
