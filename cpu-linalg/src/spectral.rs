//! Eigenvalues and singular values, by faer's reduction and its divide and conquer.
//!
//! They are computed in double precision whatever the type, as NumPy's are. That halves the
//! code, most of which is here.

use faer::dyn_stack::{MemStack, StackReq};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::svd::{ComputeSvdVectors, svd_scratch};
use faer::linalg::{temp_mat_scratch, temp_mat_zeroed};
use faer::mat::AsMatMut;
use faer::prelude::*;
use faer::traits::ext::ComplexFieldExt;

use crate::element::Element;
use crate::tiles::copy_across;
use crate::{Outcome, Spectrum, Stack, scratch};

/// Fills in a matrix's values and its sets of vectors, side by side. Says whether it converged.
type Decompose<T> = fn(MatRef<T>, ColMut<T>, Option<MatMut<T>>, Par, &mut MemStack) -> bool;

impl Spectrum {
    /// faer's sums depend on how many ways it splits the work, so that number is fixed.
    fn parallelism(self) -> Par {
        #[cfg(not(target_arch = "wasm32"))]
        if self.uses_rayon {
            return Par::rayon(8);
        }
        Par::Seq
    }
}

pub fn eigh<T: Element>(stack: Stack<T>, spectrum: Spectrum) -> Outcome {
    let (par, has_vectors) = (spectrum.parallelism(), spectrum.has_vectors);
    let vectors = if has_vectors { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
    let room = self_adjoint_evd_scratch::<T::Wide>(stack.rows, vectors, par, default());
    run(stack, usize::from(has_vectors), par, room, |a, values, vectors, par, stack| {
        self_adjoint_evd(a, values.as_diagonal_mut(), vectors, par, stack, default()).is_ok()
    })
}

pub fn svd<T: Element>(stack: Stack<T>, spectrum: Spectrum) -> Outcome {
    let (par, has_vectors) = (spectrum.parallelism(), spectrum.has_vectors);
    let vectors = if has_vectors { ComputeSvdVectors::Full } else { ComputeSvdVectors::No };
    let room = svd_scratch::<T::Wide>(stack.rows, stack.rows, vectors, vectors, par, default());
    run(stack, 2 * usize::from(has_vectors), par, room, |a, values, vectors, par, stack| {
        let (u, v) = vectors.map(|both| both.split_at_col_mut(a.ncols())).unzip();
        faer::linalg::svd::svd(a, values.as_diagonal_mut(), u, v, par, stack, default()).is_ok()
    })
}

/// Widens each matrix, decomposes it into values and `sets` of vectors, and narrows those.
fn run<T: Element>(
    stack: Stack<T>,
    sets: usize,
    par: Par,
    room: StackReq,
    decompose: Decompose<T::Wide>,
) -> Outcome {
    let order = stack.rows;
    let columns = order + 1 + sets * order;
    let mut memory = scratch(&[temp_mat_scratch::<T::Wide>(order, columns), room])?;
    let (mut wide, room) =
        temp_mat_zeroed::<T::Wide, _, _>(order, columns, MemStack::new(&mut memory));
    let (mut a, rest) = wide.as_mat_mut().split_at_col_mut(order);
    let (values, mut vectors) = rest.split_at_col_mut(1);
    let mut values = values.col_mut(0);
    for (matrix, results) in stack.pairs() {
        copy_across(MatRef::from_row_major_slice(matrix, order, order), a.rb_mut(), T::widen);
        if !decompose(a.rb(), values.rb_mut(), (sets > 0).then(|| vectors.rb_mut()), par, room) {
            results.fill(T::nan());
            continue;
        }
        let (narrow_values, narrow_vectors) = results.split_at_mut(order);
        narrow_values.iter_mut().zip(values.rb().iter()).for_each(|(to, &it)| *to = T::narrow(it));
        for (at, set) in narrow_vectors.chunks_exact_mut(matrix.len()).enumerate() {
            let set = MatMut::from_row_major_slice_mut(set, order, order);
            copy_across(vectors.rb().subcols(at * order, order), set, T::narrow);
        }
    }
    Ok(())
}
