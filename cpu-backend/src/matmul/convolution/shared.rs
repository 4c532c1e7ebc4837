//! Input that is staged once for all the tiles that differ only in their filters.
//!
//! A deep layer has few positions and many filters. Its tiles are cut along the filters, and each
//! would otherwise stage the whole input again.

use bytemuck::Pod;
use warpweft_core::Result;
use warpweft_core::kernel::Access;

use super::Convolver;
use super::staging::Staging;
use crate::Machine;
use crate::interpreter::{Point, Window};

/// The most that is staged, so that it stays in the last level of cache.
const MAX_BYTES: usize = 4 << 20;
/// The most phases of all the boxes, each of which keeps its plan.
const MAX_PHASES: u64 = 64;

pub struct Shared {
    phases: Vec<Phase>,
    /// The elements of them all.
    pub length: usize,
}

/// One phase of one box of positions.
struct Phase {
    /// Where the box's first tile starts.
    corner: Point,
    plan: Staging,
    /// Where its first channel is staged.
    offset: usize,
}

impl Shared {
    /// `None` if too few tiles share an input, or if it is too large.
    pub fn new(convolver: &Convolver) -> Result<Option<Shared>> {
        let Convolver { geometry, tiling: (grid, tile), input_binding, .. } = convolver;
        let mut boxes = grid.clone();
        boxes.end[2] = tile[2];
        let count = boxes.tiles(tile, 0..tile.len());
        // Where a tile has several images, their distance in it depends on its filters.
        let is_regular = tile[0] == 1 || geometry.filters.is_multiple_of(tile[2]);
        let is_few = geometry.phases().into_iter().fold(count, u64::saturating_mul) <= MAX_PHASES;
        // Staging an input twice costs less than letting it leave L2.
        let is_often_read = geometry.filters > 2 * tile[2];
        if !(geometry.groups == 1 && is_often_read && is_regular && is_few) {
            return Ok(None);
        }
        let (mut phases, mut length) = (Vec::new(), 0usize);
        for window in (0..count).map(|index| boxes.tile(tile, index)) {
            for plan in convolver.phases(&window) {
                let (plan, offset) = (plan?, length);
                let own = (plan.staged_length(1) as u64).saturating_mul(geometry.channels);
                if own > (MAX_BYTES / input_binding.dtype.size() - length) as u64 {
                    return Ok(None);
                }
                length += own as usize;
                phases.push(Phase { corner: window.start.clone(), plan, offset });
            }
        }
        Ok(Some(Shared { phases, length }))
    }

    /// Stages every box of `input`, which is laid out as `access` says, in `room`.
    pub fn stage<Word: Pod + Send + Sync>(
        &self,
        machine: &Machine,
        input: &[Word],
        access: &Access,
        mut room: &mut [Word],
    ) -> Result<()> {
        let mut blocks = Vec::new();
        for Phase { plan, .. } in &self.phases {
            for (first, channels) in plan.channel_blocks() {
                let staged;
                (staged, room) = room.split_at_mut(plan.staged_length(channels));
                blocks.push((plan, access.offset + first * access.strides[2], channels, staged));
            }
        }
        machine.threads.run_each(blocks, |_, (plan, origin, channels, staged)| {
            plan.clear(staged);
            plan.stage(input, origin, channels, staged);
            Ok(())
        })
    }

    /// The plan of each phase of a tile, and where its channels are staged.
    pub fn phases(&self, tile: &Window) -> impl Iterator<Item = (&Staging, usize)> {
        let is_own =
            |phase: &&Phase| [0, 3, 4, 5].iter().all(|&at| phase.corner[at] == tile.start[at]);
        self.phases.iter().filter(is_own).map(|phase| (&phase.plan, phase.offset))
    }
}
