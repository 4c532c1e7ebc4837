//! Copies lines of an `[outer, length, inner]` array to and from a tile of contiguous lines.
#![allow(unsafe_code, reason = "threads write interleaved lines of one array")]

use std::array::from_fn;
use std::ops::Range;

/// The side of the squares that are transposed whole. Each cache line is then visited once, which
/// matters as strides that are powers of two all fall in one set of the cache.
const BLOCK: usize = 8;

/// How an array's lines lie in memory. They are numbered along `inner` and then `outer`.
#[derive(Clone, Copy)]
pub struct Array {
    pub length: usize,
    pub inner: usize,
    pub element_bytes: usize,
}

impl Array {
    pub fn line_bytes(&self) -> usize {
        self.length * self.element_bytes
    }

    /// Fills `tile` with `lines`, each cut or padded with zeros to `tile_length`.
    pub fn gather(&self, array: &[u8], lines: Range<usize>, tile: &mut [u8], tile_length: usize) {
        let copied = self.length.min(tile_length);
        let copied_bytes = copied * self.element_bytes;
        for (line, to) in lines.clone().zip(tile.chunks_mut(tile_length * self.element_bytes)) {
            let (values, padding) = to.split_at_mut(copied_bytes);
            if self.inner == 1 {
                values.copy_from_slice(&array[line * self.line_bytes()..][..copied_bytes]);
            }
            if !padding.is_empty() {
                padding.fill(0);
            }
        }
        if self.inner > 1 {
            assert!(lines.end.next_multiple_of(self.inner) * self.line_bytes() <= array.len());
            assert!(lines.len() * tile_length * self.element_bytes <= tile.len());
            self.for_each_run(lines, |in_array, in_tile, count| {
                let from = (array[in_array * self.element_bytes..].as_ptr(), [1, self.inner]);
                let to = tile[in_tile * tile_length * self.element_bytes..].as_mut_ptr();
                // SAFETY: both slices were just checked to hold these lines.
                unsafe { self.copy(from, (to, [tile_length, 1]), [count, copied]) };
            });
        }
    }

    /// Writes `tile` to `lines` of the array.
    ///
    /// # Safety
    /// `array` must hold those lines, and nothing else may be using them.
    pub unsafe fn scatter(&self, tile: &[u8], lines: Range<usize>, array: *mut u8) {
        assert!(lines.len() * self.line_bytes() <= tile.len());
        self.for_each_run(lines, |in_array, in_tile, count| {
            let from = (tile[in_tile * self.line_bytes()..].as_ptr(), [self.length, 1]);
            let to = (array.wrapping_add(in_array * self.element_bytes), [1, self.inner]);
            // SAFETY: the tile was just checked, and the caller vouches for the array.
            unsafe { self.copy(from, to, [count, self.length]) };
        });
    }

    /// Visits each run of `lines` that lie side by side, with its first element in the array,
    /// its first line in the tile, and its number of lines.
    fn for_each_run(&self, lines: Range<usize>, mut visit: impl FnMut(usize, usize, usize)) {
        let mut line = lines.start;
        while line < lines.end {
            let (outer, within) = (line / self.inner, line % self.inner);
            let count = (self.inner - within).min(lines.end - line);
            visit(outer * self.length * self.inner + within, line - lines.start, count);
            line += count;
        }
    }

    /// # Safety
    /// As for [`copy_lines`].
    unsafe fn copy(&self, from: Strided<*const u8>, to: Strided<*mut u8>, size: [usize; 2]) {
        let copy = match self.element_bytes {
            4 => copy_lines::<4>,
            8 => copy_lines::<8>,
            _ => copy_lines::<16>,
        };
        // SAFETY: the caller's promise.
        unsafe { copy(from, to, size) };
    }
}

/// A start, the step in elements from line to line, and the step along a line.
type Strided<Start> = (Start, [usize; 2]);

/// # Safety
/// Both sides must hold `lines` lines of `length` elements, and not overlap. One must have its
/// lines side by side, and the other each line contiguous.
unsafe fn copy_lines<const BYTES: usize>(
    (from, [from_line, from_step]): Strided<*const u8>,
    (to, [to_line, to_step]): Strided<*mut u8>,
    [lines, length]: [usize; 2],
) {
    let (from, to) = (from.cast::<[u8; BYTES]>(), to.cast::<[u8; BYTES]>());
    let places = |line: usize, at: usize| {
        let read = from.wrapping_add(line * from_line + at * from_step);
        (read, to.wrapping_add(line * to_line + at * to_step))
    };
    // On each side one of the two steps is 1.
    let (from_stride, to_stride) = (from_line.max(from_step), to_line.max(to_step));
    for first in (0..length).step_by(BLOCK) {
        let end = length.min(first + BLOCK);
        let squared = if end - first == BLOCK { lines - lines % BLOCK } else { 0 };
        for (read, write) in (0..squared).step_by(BLOCK).map(|line| places(line, first)) {
            // SAFETY: the caller's promise. Arrays of bytes need no alignment.
            let rows: [[_; BLOCK]; BLOCK] =
                from_fn(|row| unsafe { *read.add(row * from_stride).cast() });
            #[allow(clippy::needless_range_loop, reason = "it indexes within each row")]
            for column in 0..BLOCK {
                let values: [[u8; BYTES]; BLOCK] = from_fn(|row| rows[row][column]);
                // SAFETY: as above.
                unsafe { *write.add(column * to_stride).cast() = values };
            }
        }
        for line in squared..lines {
            for (read, write) in (first..end).map(|at| places(line, at)) {
                // SAFETY: as above.
                unsafe { *write = *read };
            }
        }
    }
}
