//! Numbers the tiles that cover a box of a grid.

use std::ops::Range;

use smallvec::SmallVec;

/// A coordinate or a length for each axis.
pub type Point = SmallVec<[u64; 6]>;

/// The points from `start` up to `end`, along every axis.
#[derive(Clone)]
pub struct Window {
    pub start: Point,
    pub end: Point,
}

impl Window {
    pub fn whole(lengths: &[u64]) -> Window {
        Window { start: Point::from_elem(0, lengths.len()), end: Point::from_slice(lengths) }
    }

    pub fn length(&self, axis: usize) -> u64 {
        self.end[axis] - self.start[axis]
    }

    /// The points along these axes.
    pub fn points(&self, axes: Range<usize>) -> u64 {
        axes.fold(1, |count, axis| count.saturating_mul(self.length(axis)))
    }

    /// The tiles along these axes.
    pub fn tiles(&self, tile: &[u64], axes: Range<usize>) -> u64 {
        axes.map(|axis| self.length(axis).div_ceil(tile[axis])).product()
    }

    /// Moves `point` along these axes to the start of a tile, counted in row-major order.
    pub fn seek(&self, tile: &[u64], axes: Range<usize>, mut index: u64, point: &mut [u64]) {
        for axis in axes.rev() {
            point[axis] = self.start[axis];
            if index > 0 {
                let count = self.length(axis).div_ceil(tile[axis]);
                point[axis] += index % count * tile[axis];
                index /= count;
            }
        }
    }

    /// Moves `point` to the next tile, or from the last to the first.
    pub fn advance(&self, tile: &[u64], axes: Range<usize>, point: &mut [u64]) {
        for axis in axes.rev() {
            point[axis] += tile[axis];
            if point[axis] < self.end[axis] {
                return;
            }
            point[axis] = self.start[axis];
        }
    }

    /// The part of this window that one tile covers.
    pub fn tile(&self, tile: &[u64], index: u64) -> Window {
        let mut start = self.start.clone();
        self.seek(tile, 0..tile.len(), index, &mut start);
        let end =
            (0..tile.len()).map(|axis| self.end[axis].min(start[axis] + tile[axis])).collect();
        Window { start, end }
    }
}

/// The strides of a row-major array.
pub fn dense_strides(lengths: &[u64]) -> warpweft_core::Strides {
    let mut strides = warpweft_core::Strides::from_elem(1, lengths.len());
    for axis in (1..lengths.len()).rev() {
        strides[axis - 1] = strides[axis].wrapping_mul(lengths[axis] as i64);
    }
    strides
}
