//! One `f32` product for WebAssembly, in patches of 4 × 8 sums.
//!
//! rten-gemm's patches there are 8 × 8, which is 16 vectors. A browser on x86-64 has
//! fewer registers than that to give, so it keeps the sums in memory.
#![allow(unsafe_code, reason = "reads raw matrices")]

use std::ops::Range;
use std::sync::OnceLock;

use warpweft_core::{ErrorKind, Result};

use super::library::Matrix;

const ROWS: usize = 4;
const COLUMNS: usize = 8;
/// The part of `k` that is added at a time. Its rows and one panel fit L1 together.
const DEPTH: usize = 256;

/// A right-hand side: for each block of `k`, panels of [`COLUMNS`] padded with zeros.
pub type Panels = Vec<[f32; COLUMNS]>;

/// Copies part of a row, from `column` on, until `target` is full.
///
/// # Safety
/// Those elements must be in the matrix, and be `f32`s that nothing is writing.
#[inline(always)]
unsafe fn copy_row(matrix: Matrix, row: usize, column: usize, target: &mut [f32]) {
    let [down, across] = matrix.strides;
    // SAFETY: the caller vouches for the elements.
    unsafe {
        let first =
            matrix.start.cast::<f32>().offset(row as isize * down + column as isize * across);
        if across == 1 {
            return target.copy_from_slice(std::slice::from_raw_parts(first, target.len()));
        }
        for (position, value) in (0..).zip(target) {
            *value = *first.offset(position * across);
        }
    }
}

fn blocks(whole: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    whole.clone().step_by(length).map(move |start| start..whole.end.min(start + length))
}

/// Packs some rows of `rhs`, from the start of a block.
///
/// # Safety
/// As for [`multiply`].
unsafe fn pack(rhs: Matrix, rows: Range<usize>, panels: &mut Panels) -> Result<()> {
    let count = rows.len().saturating_mul(rhs.shape[1].div_ceil(COLUMNS));
    let bytes = count as u64 * size_of::<[f32; COLUMNS]>() as u64;
    panels.clear();
    panels
        .try_reserve_exact(count)
        .map_err(|_| ErrorKind::OutOfMemory { backend: "cpu", bytes })?;
    for depth in blocks(rows, DEPTH) {
        for columns in blocks(0..rhs.shape[1], COLUMNS) {
            panels.extend(depth.clone().map(|row| {
                let mut line = [0.0; COLUMNS];
                // SAFETY: the row and the columns are in `rhs`. A whole line has a constant
                // length, which makes its copy two vector moves.
                unsafe {
                    match columns.len() {
                        COLUMNS => copy_row(rhs, row, columns.start, &mut line),
                        partial => copy_row(rhs, row, columns.start, &mut line[..partial]),
                    }
                }
                line
            }));
        }
    }
    Ok(())
}

/// Kept apart, so that the browser's compiler gives this loop all its registers.
#[inline(never)]
fn multiply_patch(
    rows: &[[f32; DEPTH]; ROWS],
    panel: &[[f32; COLUMNS]],
    totals: &mut [[f32; COLUMNS]; ROWS],
) {
    let mut sums = [[0.0; COLUMNS]; ROWS];
    for (k, line) in panel[..panel.len().min(DEPTH)].iter().enumerate() {
        for (sums, row) in sums.iter_mut().zip(rows) {
            for (sum, value) in sums.iter_mut().zip(line) {
                *sum += row[k] * value;
            }
        }
    }
    *totals = sums;
}

/// Writes `lhs × rhs` densely. `packed` keeps the panels of an `rhs` that never changes.
///
/// # Safety
/// The operands must hold `f32`s that nothing is writing, and `product` be writable.
pub unsafe fn multiply(
    lhs: Matrix,
    rhs: Matrix,
    packed: Option<&OnceLock<Panels>>,
    product: *mut u8,
) -> Result<()> {
    let ([m, k], [_, n]) = (lhs.shape, rhs.shape);
    let (mut scratch, panels_across) = (Panels::new(), n.div_ceil(COLUMNS));
    if let Some(kept) = packed.filter(|kept| kept.get().is_none()) {
        // SAFETY: the caller vouches for `rhs`.
        unsafe { pack(rhs, 0..k, &mut scratch)? };
        kept.get_or_init(|| std::mem::take(&mut scratch));
    }
    // SAFETY: the caller vouches for the product, which is written before it is borrowed.
    let product = unsafe {
        product.cast::<f32>().write_bytes(0, m * n);
        std::slice::from_raw_parts_mut(product.cast::<f32>(), m * n)
    };
    let (mut rows, mut sums) = ([[0.0; DEPTH]; ROWS], [[0.0; COLUMNS]; ROWS]);
    for depth in blocks(0..k, DEPTH) {
        let panels = match packed.and_then(OnceLock::get) {
            Some(all) => &all[depth.start * panels_across..depth.end * panels_across],
            None => {
                // SAFETY: the caller vouches for `rhs`.
                unsafe { pack(rhs, depth.clone(), &mut scratch)? };
                &scratch[..]
            }
        };
        for (first, band) in (0..m).step_by(ROWS).zip(product.chunks_mut(ROWS * n)) {
            // Rows past the last keep stale values, whose sums are not stored.
            for (row, copy) in (first..m).zip(&mut rows) {
                // SAFETY: the row and this part of `k` are in `lhs`.
                unsafe { copy_row(lhs, row, depth.start, &mut copy[..depth.len()]) };
            }
            for (columns, panel) in blocks(0..n, COLUMNS).zip(panels.chunks_exact(depth.len())) {
                multiply_patch(&rows, panel, &mut sums);
                for (row, sums) in (0..m - first).zip(&sums) {
                    let totals = &mut band[row * n..][columns.clone()];
                    match totals.first_chunk_mut::<COLUMNS>() {
                        Some(whole) => *whole = std::array::from_fn(|at| whole[at] + sums[at]),
                        None => totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum),
                    }
                }
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small integers, whose sums are exact in any order.
    #[test]
    fn equals_the_plain_product_for_any_edges_and_strides() {
        let values: Vec<f32> = (0..20_000).map(|i| (i * i % 13) as f32 - 6.0).collect();
        for [m, k, n] in [[1, 1, 1], [4, 256, 8], [5, 257, 9], [11, 600, 23]] {
            for is_transposed in [false, true] {
                let matrix = |shape @ [rows, columns]: [usize; 2]| {
                    let strides = if is_transposed { [1, rows + 1] } else { [columns + 2, 1] };
                    Matrix {
                        start: values.as_ptr().cast(),
                        shape,
                        strides: strides.map(|it| it as isize),
                    }
                };
                let at = |of: Matrix, row, column| {
                    values[row * of.strides[0] as usize + column * of.strides[1] as usize]
                };
                let (lhs, rhs, kept) = (matrix([m, k]), matrix([k, n]), OnceLock::new());
                let dot = |position| {
                    (0..k).map(|i| at(lhs, position / n, i) * at(rhs, i, position % n)).sum()
                };
                let expected: Vec<f32> = (0..m * n).map(dot).collect();
                for packed in [None, Some(&kept), Some(&kept)] {
                    let mut product = vec![f32::NAN; m * n];
                    // SAFETY: both matrices lie within `values`, and `product` has their product's size.
                    unsafe { multiply(lhs, rhs, packed, product.as_mut_ptr().cast()) }.unwrap();
                    assert_eq!(product, expected, "{m} × {k} × {n}, transposed: {is_transposed}");
                }
            }
        }
    }
}
