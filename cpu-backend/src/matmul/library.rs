//! One product of two matrices, by gemm for `f64`, and for `f32` by the best for the target.
#![allow(unsafe_code, reason = "hands raw matrices to the libraries")]

use std::sync::{Arc, Mutex, OnceLock};

use warpweft_core::kernel::Access;
use warpweft_core::lock;

#[cfg(target_arch = "wasm32")]
pub use super::patches::{Panels, multiply as multiply_f32};
#[cfg(not(target_arch = "wasm32"))]
pub use super::rten::{Panels, multiply_f32};

/// A matrix in memory. Strides count elements.
#[derive(Clone, Copy)]
pub struct Matrix {
    pub start: *const u8,
    pub shape: [usize; 2],
    pub strides: [isize; 2],
}

/// One strip of columns of a right-hand side, packed when it is first needed.
pub type PackedStrip = OnceLock<Panels>;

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
