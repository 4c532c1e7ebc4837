//! One product of two matrices, by rten-gemm for `f32` and gemm for `f64`.
#![allow(unsafe_code, reason = "hands raw matrices to the libraries")]

use std::sync::{Arc, Mutex, OnceLock};

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix};
use warpweft_core::kernel::Access;
use warpweft_core::{Result, lock};

use crate::failure;

thread_local!(static SINGLE: GemmExecutor = GemmExecutor::new());

/// A matrix in memory. Strides count elements.
#[derive(Clone, Copy)]
pub struct Matrix {
    pub start: *const u8,
    pub shape: [usize; 2],
    pub strides: [isize; 2],
}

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

/// One strip of columns of a right-hand side, packed when it is first needed.
pub type PackedStrip = OnceLock<PackedBMatrix<f32>>;

/// Which elements of a buffer were packed, and into strips of what width.
#[derive(Clone, PartialEq)]
pub struct PackingKey {
    pub access: Access,
    pub lengths: Vec<u64>,
    pub strip_widths: Vec<u64>,
}

/// The packed forms of a constant buffer, which live as long as it does.
#[derive(Default)]
pub struct PackedCopies(Mutex<Vec<(PackingKey, Arc<[PackedStrip]>)>>);

impl PackedCopies {
    pub fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    pub fn strips(&self, key: &PackingKey, count: usize) -> Arc<[PackedStrip]> {
        let mut copies = lock(&self.0);
        if let Some((_, strips)) = copies.iter().find(|(known, _)| known == key) {
            return strips.clone();
        }
        let strips: Arc<[PackedStrip]> = (0..count).map(|_| OnceLock::new()).collect();
        copies.push((key.clone(), strips.clone()));
        strips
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

/// Writes `lhs × rhs` densely.
///
/// # Safety
/// The operands must hold `f64`s that nothing is writing, and `product` be writable.
pub unsafe fn multiply_f64(lhs: Matrix, rhs: Matrix, product: *mut u8) {
    let ([m, k], [_, n]) = (lhs.shape, rhs.shape);
    // SAFETY: the caller vouches for all three.
    #[rustfmt::skip]
    unsafe {
        gemm::gemm::<f64>(
            m, n, k,
            product.cast(), 1, n as isize, false,
            lhs.start.cast(), lhs.strides[1], lhs.strides[0],
            rhs.start.cast(), rhs.strides[1], rhs.strides[0],
            0.0, 1.0, false, false, false, gemm::Parallelism::None,
        );
    };
}
