//! Splits a tile into phases, each of which is an ordinary convolution along every axis.

use warpweft_core::kernel::{Convolution, SpatialAxis};

use crate::interpreter::Window;

/// One phase along one axis of a tile, as an ordinary convolution.
#[derive(Clone, Copy)]
pub struct Walk {
    /// Its `before` is unused: the first output takes the first tap from `origin`.
    pub axis: SpatialAxis,
    pub origin: i64,
    /// Its first tap among the filter's, and the step to the next.
    pub tap: [i64; 2],
    /// Its first output among the tile's, and the step to the next.
    pub output: [i64; 2],
}

impl Walk {
    /// The phases that have outputs in `window`, along the images and the three spatial axes.
    pub fn phases(geometry: &Convolution, window: &Window) -> impl Iterator<Item = [Walk; 4]> {
        let images = SpatialAxis { input: geometry.images, ..SpatialAxis::UNIT };
        let phases = geometry.phases();
        let [a, b, c] = [0, 1, 2].map(|axis| phases[axis].min(window.length(3 + axis)));
        (0..a * b * c).map(move |number| {
            let along = |axis: usize, phase| {
                let (start, length) = (window.start[3 + axis], window.length(3 + axis));
                match geometry.is_transposed {
                    true => Walk::transposed(geometry.axes[axis], start, length, phase),
                    false => Walk::plain(geometry.axes[axis], start, length),
                }
            };
            let images = Walk::plain(images, window.start[0], window.length(0));
            [images, along(0, number / (b * c)), along(1, number / c % b), along(2, number % c)]
        })
    }

    fn plain(axis: SpatialAxis, start: u64, output: u64) -> Walk {
        let origin = (start * axis.stride) as i64 - axis.before as i64;
        Walk { axis: SpatialAxis { output, ..axis }, origin, tap: [0, 1], output: [0, 1] }
    }

    /// Takes the taps from the last to the first, so that their inputs ascend.
    fn transposed(axis: SpatialAxis, start: u64, length: u64, phase: u64) -> Walk {
        let (period, dilation) = axis.period();
        let (stride, position) = (axis.stride as i64, (start + phase + axis.before) as i64);
        let reach = |tap: u64| position - (tap * axis.dilation) as i64;
        let last = (0..axis.taps).rev().take(period as usize).find(|&tap| reach(tap) % stride == 0);
        let (taps, last) = last.map_or((0, 0), |last| (last / period + 1, last));
        let output = (length - phase).div_ceil(axis.stride);
        Walk {
            axis: SpatialAxis { output, taps, stride: 1, dilation, ..axis },
            origin: reach(last) / stride,
            tap: [last as i64, -(period as i64)],
            output: [phase as i64, stride],
        }
    }

    /// The planes, and the shift between the taps that share one.
    pub fn planes(&self) -> (u64, u64) {
        let ((period, shift), taps) = (self.axis.period(), self.axis.taps.max(1));
        (if shift <= self.axis.output { period.min(taps) } else { taps }, shift)
    }

    /// A plane's length.
    pub fn extent(&self, (planes, shift): (u64, u64)) -> u64 {
        self.axis.output + self.axis.taps.saturating_sub(1) / planes * shift
    }

    /// The first place in a plane that is not padding, its position in the input, and how many follow.
    pub fn inside(&self, plane: u64, extent: u64) -> (i64, i64, u64) {
        let origin = self.origin + (plane * self.axis.dilation) as i64;
        let before = |position: i64| ((position - origin).max(0) as u64).div_ceil(self.axis.stride);
        let [first, end] = [0, self.axis.input as i64].map(|position| before(position).min(extent));
        (first as i64, origin + (first * self.axis.stride) as i64, end - first)
    }
}
