//! A quicksort of one row, for processors that can partition a vector at a time.
//!
//! Each partition copies between the row and its spare. Equal items are identical, so the result
//! does not depend on how the work is shared.

use std::sync::Mutex;

use warpweft_core::{Result, lock};

use super::avx512::Avx512;
use super::keys::Bits;
use crate::threads::Threads;

/// Many rows shorter than this are sorted faster side by side.
pub const MIN_LENGTH: usize = 32;
/// The threads cut a row together until it has about this many pieces for each, or pieces this short.
const PIECES_PER_THREAD: usize = 8;
const SHORT: usize = 1 << 13;
/// From this many items on, the pivot is the median of [`SAMPLES`], and else a median of medians of three.
const WORTH_SAMPLING: usize = 1 << 12;
const SAMPLES: usize = 64;
/// The items that a thread takes at a time from a partition that is shared.
const CHUNK: usize = 1 << 12;

/// Items whose place in the row is known, though not their order.
struct Piece<'a, Item> {
    items: &'a mut [Item],
    /// The same places in the spare, or in the row if the items are in the spare.
    other: &'a mut [Item],
    is_in_row: bool,
    /// The partitions that are allowed before the pivots count as bad.
    patience: u32,
}

pub fn sort<'a, Item: Bits>(
    simd: Avx512<Item>,
    threads: &Threads,
    items: &'a mut [Item],
    spare: &'a mut [Item],
) -> Result<()> {
    let longest = (items.len() / (PIECES_PER_THREAD * threads.count())).max(SHORT);
    let patience = 2 * items.len().max(1).ilog2();
    let whole = Piece { items, other: spare, is_in_row: true, patience };
    if whole.items.len() <= longest {
        return whole.sort(simd);
    }
    let (mut long, mut short) = (vec![whole], Vec::new());
    while !long.is_empty() {
        let parts = Mutex::new(Vec::new());
        let is_few = long.len() < threads.count();
        let split = |_, piece: Piece<'a, Item>| {
            let halves = piece.split(simd, is_few.then_some(threads))?;
            lock(&parts).extend(halves.into_iter().flatten());
            Ok(())
        };
        match is_few {
            true => long.drain(..).try_for_each(|piece| split(0, piece))?,
            false => threads.run_each(long.drain(..), split)?,
        }
        for part in lock(&parts).drain(..) {
            if part.items.len() > longest { long.push(part) } else { short.push(part) }
        }
    }
    threads.run_each(short, |_, piece| piece.sort(simd))
}

/// Partitions on all threads. Each does a chunk in its cache, and then claims places at both ends.
fn partition_together<Item: Bits>(
    simd: Avx512<Item>,
    threads: &Threads,
    from: &[Item],
    to: &mut [Item],
    limit: Item,
) -> Result<usize> {
    let claims = Mutex::new((to, 0));
    threads.run_each(from.chunks(CHUNK), |_, chunk| {
        let parted = &mut [Item::ZERO; CHUNK][..chunk.len()];
        let lows = simd.partition(chunk, parted, limit);
        let (front, back) = {
            let (unclaimed, all_lows) = &mut *lock(&claims);
            let (front, rest) = std::mem::take(unclaimed).split_at_mut(lows);
            let (rest, back) = rest.split_at_mut(rest.len() - (chunk.len() - lows));
            (*unclaimed, *all_lows) = (rest, *all_lows + lows);
            (front, back)
        };
        front.copy_from_slice(&parted[..lows]);
        back.copy_from_slice(&parted[lows..]);
        Ok(())
    })?;
    Ok(lock(&claims).1)
}

impl<Item: Bits> Piece<'_, Item> {
    fn sort(self, simd: Avx512<Item>) -> Result<()> {
        if self.items.len() <= Avx512::<Item>::FEW {
            simd.sort(self.items, (!self.is_in_row).then_some(self.other));
        } else if let Some([low, high]) = self.split(simd, None)? {
            low.sort(simd)?;
            high.sort(simd)?;
        }
        Ok(())
    }

    /// Two shorter pieces, unless this one is finished.
    #[inline(always)]
    fn split(self, simd: Avx512<Item>, threads: Option<&Threads>) -> Result<Option<[Self; 2]>> {
        let Piece { items, other, is_in_row, patience } = self;
        if patience == 0 {
            items.sort_unstable();
            if !is_in_row {
                other.copy_from_slice(items);
            }
            return Ok(None);
        }
        let pivot = pivot(simd, items);
        let mut partition = |limit| match threads {
            Some(threads) => partition_together(simd, threads, items, other, limit),
            None => Ok(simd.partition(items, other, limit)),
        };
        let mut lows = partition(pivot)?;
        let mut unsorted = items.len();
        if lows == unsorted {
            // The pivot is the greatest, so its copies are finished.
            lows = match pivot == Item::ZERO {
                true => 0,
                false => partition(pivot - Item::from_low(1))?,
            };
            items[lows..].fill(pivot);
            unsorted = lows;
        }
        let (low, high) = other[..unsorted].split_at_mut(lows);
        let (low_other, high_other) = items[..unsorted].split_at_mut(lows);
        let piece =
            |items, other| Piece { items, other, is_in_row: !is_in_row, patience: patience - 1 };
        Ok(Some([piece(low, low_other), piece(high, high_other)]))
    }
}

fn pivot<Item: Bits>(simd: Avx512<Item>, items: &[Item]) -> Item {
    // An odd step is less likely to meet a period of the items.
    let step = |count: usize| (items.len() / count - 1) | 1;
    if items.len() >= WORTH_SAMPLING {
        let mut sample: [Item; SAMPLES] = std::array::from_fn(|at| items[at * step(SAMPLES)]);
        simd.sort(&mut sample, None);
        return sample[SAMPLES / 2];
    }
    let median = |[a, b, c]: [Item; 3]| a.max(b).min(a.min(b).max(c));
    median([0, 3, 6].map(|first| median([0, 1, 2].map(|at| items[(first + at) * step(9)]))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::SimdLevel;

    #[test]
    fn a_piece_is_sorted_whenever_its_patience_runs_out() {
        let Some(simd) = Avx512::<u32>::at(SimdLevel::widest()) else {
            return eprintln!("skipped: this processor has no AVX-512");
        };
        for patience in 0..4 {
            let mut items = Vec::from_iter((0..5003).map(|at| at * 1009 % 5003));
            let other = &mut items.clone();
            Piece { items: &mut items, other, is_in_row: true, patience }.sort(simd).unwrap();
            assert!(items.into_iter().eq(0..5003), "patience {patience}");
        }
    }
}
