//! Pairs of `f32` in WebAssembly, factorised as pairs of `f64`. faer has no SIMD for complex
//! products there, so a second copy of its code would add to the download and save little time.

use faer::{c32, c64};

use crate::element::Element;
use crate::{C64, OutOfMemory, Outcome, Routines, Stack};

/// For pairs of `f32`.
pub static C32: Routines<c32> = Routines {
    cholesky: |stack| run(stack, &C64.cholesky),
    triangular_solve: |stack, right_sides, triangle| {
        let right_sides = widened(right_sides)?;
        run(stack, &|wide| (C64.triangular_solve)(wide, &right_sides, triangle))
    },
    lu: |stack| run(stack, &C64.lu),
    qr: |stack, q_columns| run(stack, &|wide| (C64.qr)(wide, q_columns)),
    eigh: |stack, spectrum| run(stack, &|wide| (C64.eigh)(wide, spectrum)),
    svd: |stack, spectrum| run(stack, &|wide| (C64.svd)(wide, spectrum)),
};

fn widened(values: &[c32]) -> Result<Vec<c64>, OutOfMemory> {
    let mut wide = Vec::new();
    wide.try_reserve_exact(values.len()).map_err(|_| OutOfMemory(2 * size_of_val(values)))?;
    wide.extend(values.iter().map(|value| value.widen()));
    Ok(wide)
}

fn run(stack: Stack<c32>, routine: &dyn Fn(Stack<c64>) -> Outcome) -> Outcome {
    let Stack { rows, columns, matrices, results, workers } = stack;
    let (matrices, mut wide) = (widened(matrices)?, widened(results)?);
    routine(Stack { rows, columns, matrices: &matrices, results: &mut wide, workers })?;
    results.iter_mut().zip(wide).for_each(|(result, wide)| *result = c32::narrow(wide));
    Ok(())
}
