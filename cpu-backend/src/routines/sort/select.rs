//! Finds the first few keys of a row in one pass, without sorting the rest.
//!
//! Keys that beat the worst of the best so far are collected. Whenever there is
//! no more room, they are cut back to the best, which tightens that bar.

use warpweft_core::Result;

use super::keys::{Bits, POSITION_BITS, Ranking, item_of};
use super::{CHUNK, Workers, radix};

/// Keys that are held against the bar at once. Most blocks have none that beats it.
const BLOCK: usize = 32;
/// A row is worth filtering if it is this many times longer than what is wanted.
const SPARSENESS: usize = 16;

/// The first `count` of `length` keys, looked for in `parts` parts at once.
pub struct Selection {
    length: usize,
    count: usize,
    parts: usize,
}

impl Selection {
    /// The selection, if it beats sorting the row.
    pub fn if_faster(length: usize, count: usize) -> Option<Selection> {
        let parts = (length / count / (4 * SPARSENESS)).min(length / CHUNK).max(1);
        (length / SPARSENESS >= count.max(8)).then_some(Selection { length, count, parts })
    }

    fn room_for_part(&self) -> usize {
        2 * self.count + BLOCK
    }

    /// The items of scratch that [`Selection::run`] needs.
    pub fn room(&self) -> usize {
        self.parts * self.room_for_part()
    }

    /// Leaves the first `count` items of `keys`, in order, at the start of `scratch`.
    pub fn run<Key: Bits, Item: Bits>(
        &self,
        workers: Workers<'_>,
        ranking: Ranking<Key>,
        keys: &[Key],
        scratch: &mut [Item],
    ) -> Result<()> {
        let Selection { length, count, parts } = *self;
        let start_of = |part: usize| (length as u64 * part as u64 / parts as u64) as usize;
        let rooms = scratch[..self.room()].chunks_mut(self.room_for_part());
        workers.threads.run_each(rooms, |part, best| {
            let (start, keys) = (start_of(part), &keys[..start_of(part + 1)]);
            workers.level.vectorize(
                #[inline(always)]
                || filter(ranking, keys, start, count, best),
            );
            Ok(())
        })?;
        for part in 1..parts {
            let start = part * self.room_for_part();
            scratch.copy_within(start..start + count, part * count);
        }
        let (finalists, spare) = scratch.split_at_mut(parts * count);
        radix::sort(workers, finalists, &mut spare[..parts * count], 0)
    }
}

/// Leaves the first `count` items of `keys[start..]`, in any order, at the start of `best`.
#[inline(always)]
fn filter<Key: Bits, Item: Bits>(
    ranking: Ranking<Key>,
    keys: &[Key],
    start: usize,
    count: usize,
    best: &mut [Item],
) {
    let mut held = 2 * count;
    for (item, position) in best[..held].iter_mut().zip(start..) {
        *item = item_of(ranking.rank(keys[position]), position);
    }
    let mut position = start + held;
    let mut bar = Key::ZERO;
    for block in keys[position..].chunks(BLOCK) {
        if held >= 2 * count {
            (bar, held) = (Key::from_low(cut_back(&mut best[..held], count)), count);
        }
        // A later key that only equals the bar loses the tie.
        let mut winners = 0u32;
        for (lane, &key) in block.iter().enumerate() {
            winners |= u32::from(ranking.rank(key) < bar) << lane;
        }
        while winners != 0 {
            let lane = winners.trailing_zeros() as usize;
            best[held] = item_of(ranking.rank(block[lane]), position + lane);
            held += 1;
            winners &= winners - 1;
        }
        position += BLOCK;
    }
    cut_back(&mut best[..held], count);
}

/// Moves the least `count` items to the start, and returns the rank of the greatest of them.
#[inline(never)]
fn cut_back<Item: Bits>(items: &mut [Item], count: usize) -> u64 {
    (*items.select_nth_unstable(count - 1).1 >> POSITION_BITS).low()
}
