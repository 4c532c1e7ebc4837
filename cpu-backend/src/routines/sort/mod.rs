//! The sort and search routines.
//!
//! Rows are taken a block at a time. A block's keys become items, which are
//! sorted by a network, by partitions or by their digits, and then become keys or positions.
//! Threads share out the blocks, or work together on a row that is long.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod keys;
mod network;
#[cfg(target_arch = "x86_64")]
mod quick;
mod radix;
mod search;
mod select;

use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::{cast_slice, cast_slice_mut};
use warpweft_core::Result;
use warpweft_core::routine::{Call, Sort, Sorted};

use super::Runnable;
use crate::Machine;
use crate::simd::SimdLevel;
use crate::threads::Threads;
use keys::{Bits, POSITION_BITS, Ranking, item_of};
use network::{LANES, Network};
pub use search::prepare_search;
use select::Selection;

/// Roughly the keys in a block of short rows.
const BLOCK: usize = 1 << 12;
/// The keys of a long row that one task takes.
const CHUNK: usize = 1 << 16;

pub fn prepare(sort: &Sort, call: &Call, level: SimdLevel) -> Result<Box<dyn Runnable>> {
    Ok(match (sort.gives, call.inputs[0].dtype.size()) {
        (Sorted::Keys, 4) => Box::new(KeySort::<u32>(Rows::new(sort, level))),
        (Sorted::Keys, _) => Box::new(KeySort::<u64>(Rows::new(sort, level))),
        (_, 4) => Box::new(PositionSort::<u32, u64>(Rows::new(sort, level))),
        (_, _) => Box::new(PositionSort::<u64, u128>(Rows::new(sort, level))),
    })
}

/// What the work on a block may use. Inside a task of a job, more jobs stay on that thread.
#[derive(Clone, Copy)]
struct Workers<'a> {
    threads: &'a Threads,
    level: SimdLevel,
}

/// The rows to sort, and the method chosen for them.
struct Rows<Key, Item> {
    length: usize,
    /// The length of a row of the output.
    count: usize,
    in_block: usize,
    ranking: Ranking<Key>,
    level: SimdLevel,
    network: Option<Network>,
    item: PhantomData<Item>,
}

impl<Key: Bits, Item: Bits> Rows<Key, Item> {
    fn new(sort: &Sort, level: SimdLevel) -> Self {
        let (rows, length) = (sort.rows as usize, sort.length as usize);
        let network = Network::if_faster::<Item>(rows, length);
        #[cfg(target_arch = "x86_64")]
        let network = network
            .filter(|_| length < quick::MIN_LENGTH || avx512::Avx512::<Item>::at(level).is_none());
        let multiple = if network.is_some() { LANES } else { 1 };
        let in_block = (BLOCK / length).clamp(1, rows).next_multiple_of(multiple);
        let (count, ranking) = (sort.count() as usize, Ranking::new(sort.order));
        Rows { length, count, in_block, ranking, level, network, item: PhantomData }
    }

    /// Gives `work` each block's keys, its output, and `room` items of scratch.
    fn each_block<Output: Bits>(
        &self,
        machine: &Machine,
        (keys, output): (&[u8], &mut [u8]),
        room: usize,
        work: impl Fn(Workers<'_>, &[Key], &mut [Output], &mut [Item]) -> Result<()> + Sync,
    ) -> Result<()> {
        let (keys, output): (&[Key], &mut [Output]) = (cast_slice(keys), cast_slice_mut(output));
        let workers = Workers { threads: &machine.threads, level: self.level };
        let (block_keys, block_output) = (self.in_block * self.length, self.in_block * self.count);
        let blocks = keys.len().div_ceil(block_keys);
        let most_tasks = match workers.threads.count() {
            threads if threads == 1 || keys.len() < 4 * BLOCK => 1,
            threads if radix::fits_cache::<Item>(self.length) => 4 * threads,
            _ => 1,
        };
        let in_task = blocks.div_ceil(most_tasks);
        let items = blocks.div_ceil(in_task) * room;
        let mut scratch = machine.pool.lease(items as u64 * size_of::<Item>() as u64)?;
        let tasks =
            keys.chunks(in_task * block_keys).zip(output.chunks_mut(in_task * block_output));
        let tasks = tasks.zip(scratch.values::<Item>(items).chunks_mut(room));
        workers.threads.run_each(tasks, |_, ((keys, output), scratch)| {
            let mut blocks = keys.chunks(block_keys).zip(output.chunks_mut(block_output));
            blocks.try_for_each(|(keys, output)| work(workers, keys, output, scratch))
        })
    }

    /// Sorts each row of a block's items. `spare` has room for a whole block.
    fn sort(
        &self,
        workers: Workers<'_>,
        items: &mut [Item],
        spare: &mut [Item],
        ordered_bits: u32,
    ) -> Result<()> {
        if let Some(network) = &self.network {
            network.sort(self.level, items, spare);
            return Ok(());
        }
        let spare = &mut spare[..self.length];
        let mut rows = items.chunks_mut(self.length);
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = avx512::Avx512::at(self.level) {
            return rows.try_for_each(|row| quick::sort(simd, workers.threads, row, spare));
        }
        rows.try_for_each(|row| radix::sort(workers, row, spare, ordered_bits))
    }
}

impl Workers<'_> {
    /// Gives `work` each chunk of `values` and where it starts. It must be `#[inline(always)]`.
    fn each_chunk<T: Send>(
        self,
        values: &mut [T],
        work: impl Fn(usize, &mut [T]) + Sync,
    ) -> Result<()> {
        let run = |at: usize, chunk: &mut [T]| {
            self.level.vectorize(
                #[inline(always)]
                || work(at * CHUNK, chunk),
            );
            Ok(())
        };
        if values.len() <= CHUNK {
            return run(0, values);
        }
        self.threads.run_each(values.chunks_mut(CHUNK), run)
    }
}

/// Sorts ranks in the output, and turns them back into keys.
struct KeySort<Key>(Rows<Key, Key>);

impl<Key: Bits> Runnable for KeySort<Key> {
    fn run(&self, machine: &Machine, inputs: &[&[u8]], output: &mut [u8]) -> Result<()> {
        let (rows @ &Rows { length, ranking, .. }, buffers) = (&self.0, (inputs[0], output));
        rows.each_block(machine, buffers, rows.in_block * length, |workers, keys, output, spare| {
            let has_losses = AtomicBool::new(false);
            workers.each_chunk(
                output,
                #[inline(always)]
                |start, ranks: &mut [Key]| {
                    let (ranking, mut loses) = (ranking, false);
                    for (rank, &key) in ranks.iter_mut().zip(&keys[start..]) {
                        *rank = ranking.rank(key);
                        loses |= ranking.loses(key);
                    }
                    has_losses.fetch_or(loses, Relaxed);
                },
            )?;
            rows.sort(workers, output, spare, 0)?;
            workers.each_chunk(
                output,
                #[inline(always)]
                move |_, ranks| ranks.iter_mut().for_each(move |rank| *rank = ranking.key(*rank)),
            )?;
            if has_losses.into_inner() {
                let rows = keys.chunks(length).zip(output.chunks_mut(length));
                rows.for_each(|(keys, sorted)| ranking.restore(keys, sorted));
            }
            Ok(())
        })
    }
}

/// Sorts or selects ranks with their positions, and keeps the positions.
struct PositionSort<Key, Item>(Rows<Key, Item>);

impl<Key: Bits, Item: Bits> Runnable for PositionSort<Key, Item> {
    fn run(&self, machine: &Machine, inputs: &[&[u8]], output: &mut [u8]) -> Result<()> {
        let rows @ &Rows { length, count, ranking, .. } = &self.0;
        let buffers = (inputs[0], output);
        if let Some(selection) = Selection::if_faster(length, count) {
            return rows.each_block(
                machine,
                buffers,
                selection.room(),
                |workers, keys, output, best| {
                    keys.chunks(length).zip(output.chunks_mut(count)).try_for_each(
                        |(keys, output)| {
                            selection.run(workers, ranking, keys, best)?;
                            write_positions(workers, best, output)
                        },
                    )
                },
            );
        }
        let room = 2 * rows.in_block * length;
        rows.each_block(machine, buffers, room, |workers, keys, output, scratch| {
            let (items, spare) = scratch.split_at_mut(keys.len());
            workers.each_chunk(
                items,
                #[inline(always)]
                move |start, items| {
                    // Only a block of one row is long enough to have a second chunk.
                    for (items, keys) in items.chunks_mut(length).zip(keys[start..].chunks(length))
                    {
                        for (at, (item, &key)) in items.iter_mut().zip(keys).enumerate() {
                            *item = item_of(ranking.rank(key), start + at);
                        }
                    }
                },
            )?;
            rows.sort(workers, items, spare, POSITION_BITS)?;
            if count == length {
                return write_positions(workers, items, output);
            }
            let mut rows = items.chunks(length).zip(output.chunks_mut(count));
            rows.try_for_each(|(items, output)| write_positions(workers, items, output))
        })
    }
}

fn write_positions<Item: Bits>(
    workers: Workers<'_>,
    items: &[Item],
    positions: &mut [u32],
) -> Result<()> {
    workers.each_chunk(
        positions,
        #[inline(always)]
        |start, positions| {
            for (position, item) in positions.iter_mut().zip(&items[start..]) {
                *position = item.low() as u32;
            }
        },
    )
}
