//! Factorisations and triangular solves, by the shaders in `wgsl/linalg`.
//!
//! A batch of small matrices takes one dispatch. Larger ones go a panel at a time, and most of
//! their work is one tiled product that updates a block in place.

mod blocks;
mod launcher;
mod lu;
mod qr;
mod scalar;
mod spectral;
mod stack;
mod triangular;

use warpweft_core::routine::{Call, Linalg, Problem};

use crate::{Job, Slot};
use launcher::Launcher;
use stack::Stack;

pub fn generate(linalg: &Linalg, call: &Call) -> Result<Job, String> {
    let Linalg { batch, rows, columns, problem } = *linalg;
    let dtype = scalar::dtype_of(linalg, call);
    let mut job = Job::default();
    let on = &mut Launcher::new(&mut job, dtype, batch);
    let a = Stack::new(Slot::Input(0), rows, columns);
    let result = |start, rows, columns| {
        Stack::new(Slot::Output(0), rows, columns).placed(start, linalg.results())
    };
    match problem {
        Problem::Cholesky => triangular::cholesky(on, a, result(0, rows, rows)),
        Problem::TriangularSolve { right_sides, is_lower, is_unit, is_transposed } => {
            let a = if is_transposed { a.transposed() } else { a };
            let b = Stack::new(Slot::Input(1), rows, right_sides);
            let mut blocks = [a, b, result(0, rows, right_sides)];
            // Numbered from the other end, an upper triangle is a lower one.
            if is_lower == is_transposed {
                blocks[0] = a.transposed().upside_down().transposed();
                blocks = blocks.map(Stack::upside_down);
            }
            triangular::solve(on, blocks, is_unit)
        }
        Problem::Lu => {
            lu::factor(on, a, result(0, rows, columns), result(rows * columns, rows + 1, 1))
        }
        Problem::Qr { q_columns } => {
            let r = result(rows * q_columns, rows.min(columns), columns);
            qr::factor(on, a, result(0, rows, q_columns), r)
        }
        Problem::Eigh { has_vectors } | Problem::Svd { has_vectors } => {
            return spectral::generate(linalg, dtype, has_vectors);
        }
    }?;
    Ok(job)
}
