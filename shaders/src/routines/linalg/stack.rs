//! The same strided block of each matrix in a batch.

use std::ops::Range;

use crate::Slot;

/// A view of a buffer, as `Block` in `wgsl/linalg/blocks.wgsl`. Positions count elements.
#[derive(Clone, Copy, Debug)]
pub struct Stack {
    pub slot: Slot,
    pub rows: u64,
    pub columns: u64,
    start: i64,
    batch_stride: u64,
    row_stride: i64,
    column_stride: i64,
    is_conjugate: bool,
}

impl Stack {
    /// Row-major matrices, one after another.
    pub fn new(slot: Slot, rows: u64, columns: u64) -> Stack {
        Stack {
            slot,
            rows,
            columns,
            start: 0,
            batch_stride: rows * columns,
            row_stride: columns as i64,
            column_stride: 1,
            is_conjugate: false,
        }
    }

    /// The first matrix is at `start`, and each other is `batch_stride` after the one before.
    pub fn placed(self, start: u64, batch_stride: u64) -> Stack {
        Stack { start: start as i64, batch_stride, ..self }
    }

    pub fn rows(self, range: Range<u64>) -> Stack {
        let start = self.start + range.start as i64 * self.row_stride;
        Stack { start, rows: range.end - range.start, ..self }
    }

    pub fn columns(self, range: Range<u64>) -> Stack {
        self.transposed().rows(range).transposed()
    }

    pub fn block(self, rows: Range<u64>, columns: Range<u64>) -> Stack {
        self.rows(rows).columns(columns)
    }

    pub fn transposed(self) -> Stack {
        Stack {
            rows: self.columns,
            columns: self.rows,
            row_stride: self.column_stride,
            column_stride: self.row_stride,
            ..self
        }
    }

    /// It can then only be read.
    pub fn conjugated(self) -> Stack {
        Stack { is_conjugate: !self.is_conjugate, ..self }
    }

    pub fn upside_down(self) -> Stack {
        let start = self.rows(self.rows - 1..self.rows).start;
        Stack { start, row_stride: -self.row_stride, ..self }
    }

    /// Its parameters, in a shader that writes `sink`.
    pub fn words(self, sink: Slot) -> [u64; 8] {
        [
            self.start as u64,
            self.batch_stride,
            self.row_stride as u64,
            self.column_stride as u64,
            self.rows,
            self.columns,
            u64::from(self.slot == sink),
            u64::from(self.is_conjugate),
        ]
    }
}
