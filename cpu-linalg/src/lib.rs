//! Factorisations of row-major matrices, through faer.
//!
//! They are a crate of their own because faer's generic code is slow to compile, and are reached
//! through tables so that it is compiled only here. Their results are laid out as `Problem` in
//! `warpweft-core` says.
//!
//! This crate is internal: use `warpweft`, which re-exports what is stable.

mod cholesky;
mod element;
mod lu;
mod qr;
mod spectral;
mod tiles;
mod triangular;
#[cfg(target_arch = "wasm32")]
mod widened;

pub use faer::{c32, c64};
pub use triangular::Triangle;

use element::Element;
use faer::dyn_stack::{MemBuffer, StackReq};

/// Runs the tasks `0..count`, in any order and on any threads. How a matrix is cut into tasks
/// depends on its size alone, so its results do not depend on the threads.
pub type Workers<'a> = &'a dyn Fn(usize, &(dyn Fn(usize) + Sync));

/// Matrices of one shape, none of them empty, and the room for their results.
#[allow(missing_docs)]
pub struct Stack<'a, T> {
    pub rows: usize,
    pub columns: usize,
    pub matrices: &'a [T],
    pub results: &'a mut [T],
    pub workers: Workers<'a>,
}

/// What is asked of an eigenvalue or singular value decomposition.
#[derive(Clone, Copy)]
pub struct Spectrum {
    /// The vectors follow the values.
    pub has_vectors: bool,
    /// Each matrix is shared among the threads of the current rayon pool.
    pub uses_rayon: bool,
}

/// The bytes of scratch memory that could not be allocated.
pub struct OutOfMemory(pub usize);

type Outcome = Result<(), OutOfMemory>;

/// The routines for one element type.
#[allow(missing_docs)]
pub struct Routines<T> {
    pub cholesky: fn(Stack<T>) -> Outcome,
    /// Also takes the right-hand sides.
    pub triangular_solve: fn(Stack<T>, &[T], Triangle) -> Outcome,
    pub lu: fn(Stack<T>) -> Outcome,
    /// Also takes the number of columns of `Q`.
    pub qr: fn(Stack<T>, usize) -> Outcome,
    pub eigh: fn(Stack<T>, Spectrum) -> Outcome,
    pub svd: fn(Stack<T>, Spectrum) -> Outcome,
}

/// For `f32`.
pub static F32: Routines<f32> = routines();
/// For `f64`.
pub static F64: Routines<f64> = routines();
/// For pairs of `f32`.
#[cfg(not(target_arch = "wasm32"))]
pub static C32: Routines<c32> = routines();
#[cfg(target_arch = "wasm32")]
pub use widened::C32;
/// For pairs of `f64`.
pub static C64: Routines<c64> = routines();

const fn routines<T: Element>() -> Routines<T> {
    Routines {
        cholesky: cholesky::run,
        triangular_solve: triangular::run,
        lu: lu::run,
        qr: qr::run,
        eigh: spectral::eigh,
        svd: spectral::svd,
    }
}

impl<'a, T> Stack<'a, T> {
    /// Each matrix, with the room for its results.
    fn pairs(self) -> impl Iterator<Item = (&'a [T], &'a mut [T])> {
        let matrices = self.matrices.chunks_exact(self.rows * self.columns);
        let each = self.results.len() / matrices.len();
        matrices.zip(self.results.chunks_exact_mut(each))
    }
}

fn scratch(parts: &[StackReq]) -> Result<MemBuffer, OutOfMemory> {
    let all = StackReq::all_of(parts);
    MemBuffer::try_new(all).map_err(|_| OutOfMemory(all.size_bytes()))
}
