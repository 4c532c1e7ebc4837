//! Turns a caller's entries into a matrix: checked, in row-major order, and each place once.

use super::{Csr, pick};
use crate::deferred::Steps;
use crate::ops::masks::with_positions;
use crate::ops::{bad_argument, bad_shape};
use crate::{DType, Deferred, ErrorKind, Result, ScanOptions, Side, Tensor, eval, s};

/// Indices are `i32`, and `indptr` is one longer than the rows.
const MAX_LENGTH: usize = i32::MAX as usize - 1;

/// How the caller says which row each entry is in.
pub(super) enum Rows {
    Listed(Tensor),
    Compressed(Tensor),
}

/// Values and their coordinates, as vectors of one length.
pub(super) struct Entries {
    pub data: Tensor,
    pub row: Tensor,
    pub col: Tensor,
}

impl Entries {
    pub fn picked(&self, positions: &Tensor) -> Entries {
        let [data, row, col] = [&self.data, &self.row, &self.col].map(|it| pick(it, positions));
        Entries { data, row, col }
    }

    /// The matrix of entries that are in order, and each in a place of its own.
    pub fn stored(self, shape: [usize; 2]) -> Result<Csr> {
        let indptr = self.row.searchsorted(Tensor::arange(shape[0] + 1));
        let parts = [self.data, self.col, indptr, self.row];
        eval(&parts)?;
        Ok(Csr::from_raw_parts(parts, shape))
    }

    /// Whether each entry is the last, or comes strictly before the next.
    fn precedes_next(&self) -> Result<Tensor> {
        let count = self.data.shape()?[0];
        let after = Tensor::arange(count) + 1;
        let (Entries { row, col, .. }, next) = (self, self.picked(&after));
        Ok(row.less(&next.row) | (row.equal(&next.row) & col.less(&next.col)) | after.equal(count))
    }

    /// The entries in order, where the last in each place holds that place's sum, and which
    /// ones those are.
    fn sorted_and_summed(&self) -> Result<(Entries, Tensor)> {
        let by_col = self.col.argsort(0);
        let sorted = self.picked(&pick(&by_col, &pick(&self.row, &by_col).argsort(0)));
        eval([&sorted.data, &sorted.row, &sorted.col])?;
        let is_last = sorted.precedes_next()?;
        let places = is_last.cumsum_with(0, ScanOptions::new().exclusive(true));
        let by_place = ScanOptions::new().keys(places).dtype(self.data.dtype()?);
        Ok((Entries { data: sorted.data.cumsum_with(0, by_place), ..sorted }, is_last))
    }
}

fn check_shape(shape: [usize; 2]) -> Result<()> {
    match shape.iter().all(|&length| length <= MAX_LENGTH) {
        true => Ok(()),
        false => Err(bad_argument("shape", shape, "at most 2^31 - 2 on each side")),
    }
}

fn check_indices(name: &str, indices: &Tensor, length: usize) -> Result<()> {
    match (indices.shape()?, indices.dtype()?) {
        (shape, _) if shape != [length] => {
            Err(bad_shape(&shape, format!("a vector `{name}` of {length}")))
        }
        (_, dtype) if !dtype.is_integer() => {
            Err(ErrorKind::DType { dtype, needed: "integer indices" }.into())
        }
        _ => Ok(()),
    }
}

/// The row of each of `count` entries, and whether `indptr` rises from 0 to that count.
fn expanded(indptr: &Tensor, count: usize) -> (Tensor, Tensor) {
    let (starts, ends) = (indptr.slice(s![..-1]), indptr.slice(s![1..]));
    let last = indptr.slice(s![-1]).astype(DType::I64);
    let is_valid =
        indptr.slice(s![0]).equal(0) & last.equal(count) & starts.less_equal(&ends).all(..);
    (ends.astype(DType::I32).searchsorted_with(Tensor::arange(count), Side::Right), is_valid)
}

/// The least and the greatest index, or a range that any axis holds if there is none.
fn extremes(indices: &Tensor) -> Result<[Tensor; 2]> {
    Ok(match indices.size()? {
        0 => [Tensor::from(0), Tensor::from(-1)],
        _ => [indices.min(..), indices.max(..)],
    })
}

fn check_range(name: &'static str, [least, greatest]: [i64; 2], length: usize) -> Result<()> {
    if least >= 0 && greatest < length as i64 {
        return Ok(());
    }
    let index = if least < 0 { least } else { greatest };
    let found = format_args!("a vector with the index {index} for an axis of length {length}");
    Err(bad_argument(name, found, "in range and not negative"))
}

/// Reads back one summary of the indices and, unless they were in order, a count of the places.
#[track_caller]
pub(super) fn from_parts<Matrix: From<Csr> + 'static>(
    name: &'static str,
    data: Tensor,
    rows: Rows,
    col: Tensor,
    shape: [usize; 2],
) -> Deferred<Matrix> {
    Deferred::in_steps(name, |steps: Steps| {
        check_shape(shape)?;
        let count = match data.shape()?[..] {
            [count] if count <= MAX_LENGTH => count,
            _ => return Err(bad_shape(&data.shape()?, "a vector `data` of at most 2^31 - 2")),
        };
        let (col_name, (row, is_valid)) = match rows {
            Rows::Listed(row) => {
                check_indices("row", &row, count)?;
                ("col", (row, Tensor::from(true)))
            }
            Rows::Compressed(indptr) => {
                check_indices("indptr", &indptr, shape[0] + 1)?;
                ("indices", expanded(&indptr, count))
            }
        };
        check_indices(col_name, &col, count)?;
        let entries = Entries { data, row: row.astype(DType::I32), col: col.astype(DType::I32) };
        let flags = [is_valid, entries.precedes_next()?.all(..)];
        let summary = [flags, extremes(&row)?, extremes(&col)?].concat();
        let summary =
            Tensor::stack(summary.iter().map(|it| it.astype(DType::I64)), 0).read::<i64>();

        Ok(Box::pin(async move {
            let summary = summary.await?;
            if summary[0] == 0 {
                let found = format_args!("not a division of {count} entries into rows");
                let needed = "0 at first, the length of `data` at last, and never decreasing";
                return Err(bad_argument("indptr", found, needed));
            }
            check_range("row", [summary[2], summary[3]], shape[0])?;
            check_range(col_name, [summary[4], summary[5]], shape[1])?;
            if summary[1] == 1 {
                return steps.run(|| entries.stored(shape)).map(Matrix::from);
            }
            let (summed, is_last) = steps.run(|| entries.sorted_and_summed())?;
            let lasts = steps.run(|| is_last.flatnonzero()).await?;
            steps.run(|| summed.picked(&lasts).stored(shape)).map(Matrix::from)
        }))
    })
}

#[track_caller]
pub(super) fn from_dense<Matrix: From<Csr> + 'static>(
    name: &'static str,
    dense: Tensor,
) -> Deferred<Matrix> {
    with_positions(name, || {
        let [rows, cols] = dense.shape()?[..] else {
            return Err(bad_shape(&dense.shape()?, "a matrix"));
        };
        check_shape([rows, cols])?;
        let values = dense.flatten();
        let finish = move |found: Tensor| {
            let (row, col) = (found.floor_divide(cols.max(1)), &found % cols.max(1));
            Entries { data: pick(&values, &found), row, col }.stored([rows, cols]).map(Matrix::from)
        };
        Ok((dense, finish))
    })
}
