//! One `f32` product, by rten-gemm.
#![allow(unsafe_code, reason = "hands raw matrices to the library")]

use std::sync::OnceLock;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix};
use warpweft_core::Result;

use super::library::{Matrix, PackedStrip};
use crate::failure;

thread_local!(static SINGLE: GemmExecutor = GemmExecutor::new());

/// A packed right-hand side.
pub type Panels = PackedBMatrix<f32>;

impl Matrix {
    /// # Safety
    /// It must hold `f32`s that nothing is writing, and have no negative stride.
    unsafe fn view<'a>(self) -> Result<rten_tensor::Matrix<'a>> {
        let strides = self.strides.map(isize::unsigned_abs);
        let len = 1 + (self.shape[0] - 1) * strides[0] + (self.shape[1] - 1) * strides[1];
        // SAFETY: the caller vouches for the first and last element, and so for those between.
        let elements = unsafe { std::slice::from_raw_parts(self.start.cast(), len) };
        rten_tensor::Matrix::from_slice_with_strides(self.shape, elements, strides)
            .map_err(|error| failure(&error.to_string()))
    }
}

/// Writes `lhs × rhs` densely. It must run within the backend's pool.
///
/// # Safety
/// The operands must be as for [`Matrix::view`], and `product` writable. Once `packed`
/// is filled, `rhs` is not looked at.
pub unsafe fn multiply_f32(
    lhs: Matrix,
    rhs: Matrix,
    packed: Option<&PackedStrip>,
    product: *mut u8,
) -> Result<()> {
    // SAFETY: the caller vouches for both.
    let (a, product) = unsafe {
        let len = lhs.shape[0] * rhs.shape[1];
        (lhs.view()?, std::slice::from_raw_parts_mut(product.cast(), len))
    };
    SINGLE.with(|gemm| {
        let b = match packed.and_then(OnceLock::get) {
            Some(strip) => GemmInputB::Packed(strip),
            None => {
                // SAFETY: it is not packed yet, so the caller vouches for it.
                let b = unsafe { rhs.view()? };
                let pack =
                    |strip| GemmInputB::Packed(OnceLock::get_or_init(strip, || gemm.prepack_b(b)));
                packed.map_or(GemmInputB::Unpacked(b), pack)
            }
        };
        let done =
            gemm.gemm_uninit(product, GemmInputA::Unpacked(a), b, GemmUninitOptions::default());
        done.map(|_| ()).map_err(|error| failure(&error.to_string()))
    })
}
