//! Chooses the two axes that a kernel's tiles span, and their lengths.
//!
//! The choice depends on the kernel alone, so results never depend on threads.

use warpweft_core::Strides;
use warpweft_core::kernel::{Instr, Kernel, Level};

use super::{Form, Point, dense_strides};
use crate::loops::fold::{Direction, MAX_ROW_LANES};

/// What one tile touches should fit in L1.
const TILE_BYTES: u64 = 28 << 10;
const MIN_POINTS: u64 = 256;
const MAX_POINTS: u64 = 8192;
/// A stride from which each element is on a cache line of its own.
const FAR: u64 = 16;
/// Lanes that a chain's strips divide evenly, for short lines and for long ones.
const STRIP: u64 = 64;
const LONG_STRIP: u64 = 192;

pub struct Layout {
    /// The kept axes, then the reduced ones.
    pub lengths: Point,
    pub kept_axes: usize,
    pub lanes_axis: usize,
    pub lines_axis: Option<usize>,
    /// A tile holds whole rows, so values stay in registers from pass to pass.
    pub has_whole_rows: bool,
    /// Some operand is contiguous down the lines instead of along them.
    is_transposing: bool,
}

impl Layout {
    pub fn choose(kernel: &Kernel) -> Layout {
        let lengths: Point = kernel.kept.iter().chain(&kernel.reduced).copied().collect();
        let (rank, kept_axes) = (lengths.len(), kernel.kept.len());
        let streams = streams(kernel);
        let pairs =
            (0..rank).rev().flat_map(|lanes| (0..rank).rev().map(move |lines| (lanes, lines)));
        // A reduction's tile has an axis of each kind.
        let (lanes_axis, lines_axis) = pairs
            .filter(|&(a, b)| a != b && (rank == kept_axes || (a < kept_axes) != (b < kept_axes)))
            .min_by_key(|&(lanes, lines)| cost(kernel, &lengths, &streams, lanes, lines))
            .map_or((0, None), |(lanes, lines)| (lanes, Some(lines)));
        let is_transposing = lines_axis.is_some_and(|lines| {
            streams.iter().any(|strides| {
                strides[lanes_axis].unsigned_abs() >= FAR
                    && (1..FAR).contains(&strides[lines].unsigned_abs())
            })
        });
        let longest_whole_row = match (kernel.program.schedule().0.len(), lanes_axis < kept_axes) {
            (..=1, true) => 16,
            (..=1, false) => 1024,
            (_, true) => 128,
            (_, false) => (1 << 19) / kernel.program.values.len().max(16) as u64,
        };
        let has_whole_rows = kernel.reduced.len() <= 1 && kernel.row_length() <= longest_whole_row;
        Layout { lengths, kept_axes, lanes_axis, lines_axis, has_whole_rows, is_transposing }
    }

    pub fn reduces(&self) -> bool {
        self.lengths.len() > self.kept_axes
    }

    pub fn direction(&self) -> Direction {
        if self.lanes_axis < self.kept_axes { Direction::Across } else { Direction::Along }
    }

    /// The form of a value that varies as much as its level allows.
    pub fn form(&self, level: Level) -> Form {
        let varies = |axis: usize| level == Level::Element || axis < self.kept_axes;
        Form { lines: self.lines_axis.is_some_and(varies), lanes: varies(self.lanes_axis) }
    }

    /// An access's strides down the lines and along them.
    pub fn strides(&self, strides: &[i64]) -> (i64, i64) {
        (self.lines_axis.map_or(0, |axis| strides[axis]), strides[self.lanes_axis])
    }

    /// The lines and lanes of a tile that touches this much for each point.
    pub fn tile(&self, bytes_per_point: u64) -> (u64, u64) {
        let points = (TILE_BYTES / bytes_per_point.max(1)).clamp(MIN_POINTS, MAX_POINTS);
        let all_lanes = self.lengths[self.lanes_axis];
        let all_lines = self.lines_axis.map_or(1, |axis| self.lengths[axis]);
        let is_across = self.reduces() && self.direction() == Direction::Across;
        let least_lines = match () {
            _ if is_across && self.has_whole_rows => all_lines,
            _ if self.reduces() && self.has_whole_rows => 1,
            _ if self.is_transposing => STRIP,
            _ if is_across => 8,
            _ => 1,
        };
        let most_lanes = match (points / least_lines.min(all_lines)).max(STRIP) {
            lanes if is_across => lanes.min(MAX_ROW_LANES as u64),
            _ if self.reduces() && self.has_whole_rows => all_lanes,
            lanes => lanes,
        };
        let lanes = if all_lanes <= most_lanes {
            all_lanes
        } else {
            // Equal pieces leave no sliver at the end.
            let unit = if is_across || most_lanes < 2 * LONG_STRIP { STRIP } else { LONG_STRIP };
            all_lanes.div_ceil(all_lanes.div_ceil(most_lanes / unit * unit)).next_multiple_of(unit)
        };
        // Across, the lines of a tile are summed one after another.
        let most_lines = if is_across { 32 } else { points };
        ((points / lanes).min(most_lines).max(least_lines).min(all_lines), lanes)
    }
}

/// The strides of everything that is read or written at each point.
fn streams(kernel: &Kernel) -> Vec<Strides> {
    let level = if kernel.reduced.is_empty() { Level::Row } else { Level::Element };
    let of = |access: usize| kernel.accesses[access].strides.clone();
    let loads = kernel.program.values.iter().filter(|value| value.level >= level);
    let loads = loads.filter_map(|value| match value.instr {
        Instr::Load { access, .. } | Instr::Gather { access, .. } => Some(of(access)),
        Instr::Product { .. } => Some(dense_strides(&kernel.kept)),
        _ => None,
    });
    let stores = kernel.program.stores.iter().filter(|store| store.level >= level);
    loads.chain(stores.map(|store| of(store.access))).collect()
}

/// Roughly the cycles for 1,024 points, with tiles along these two axes.
fn cost(kernel: &Kernel, lengths: &[u64], streams: &[Strides], lanes: usize, lines: usize) -> u64 {
    let stream_cost =
        |strides: &Strides| match (strides[lanes].unsigned_abs(), strides[lines].unsigned_abs()) {
            _ if lengths[lanes] == 1 => 0,
            (0 | 1, _) => 0,
            (..FAR, _) => 1024,
            (_, 1..FAR) => 2048,
            _ => 8192,
        };
    let values = kernel.program.values.len() as u64;
    let line_length = lengths[lanes].min(1024);
    // What does not fill a vector is computed a lane at a time.
    let line_cost = values * if line_length < 8 { 4 + 2 * line_length } else { 4 };
    let fold_cost = if lanes < kernel.kept.len() { 0 } else { 16 };
    let tile_points = (line_length * lengths[lines].min(1024)).min(1024);
    // Coarse steps let near ties go to the inner axes, which keep memory in order.
    let tile_cost = (64 + 16 * values) * (1024 / tile_points).next_multiple_of(4);
    streams.iter().map(stream_cost).sum::<u64>()
        + (line_cost + fold_cost) * 1024 / line_length
        + tile_cost
}
