//! Sorts one row of items by the digits of their distance from the least.
//!
//! A long row is dealt into buckets of about one size, on all threads. A short one, or a
//! bucket, is sorted in cache from a low digit upwards.

use std::ops::Range;

use warpweft_core::Result;

use super::keys::Bits;
use super::{CHUNK, Workers};

const MAX_DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << MAX_DIGIT_BITS;
/// Up to this many items, comparing them is faster.
const FEW: usize = 96;
/// Up to this many, splitting costs more than it saves.
const SHORT: usize = 1 << 15;
/// The items that a split aims to give a bucket, and the most buckets that it aims for.
const BUCKET: usize = 1 << 12;
const MAX_BUCKETS: usize = 512;
const SAMPLES_IN_BUCKET: usize = 4;
/// The top bits by which a split looks up an item's bucket. Floats spend most on their exponent.
const BIN_BITS: u32 = 18;
/// Bounds the tables of a split, and keeps the pieces that it copies long.
const MAX_CHUNKS: usize = 64;
/// The bits to sort by, beyond those that would tell evenly spread items apart: for a row, whose
/// top bits may be an exponent, and for a bucket.
const ROW_SLACK: u32 = 16;
const BUCKET_SLACK: u32 = 6;

/// Where the items with each digit end.
type Ends = [u32; DIGITS];

/// Whether a row fits in one core's cache.
pub fn fits_cache<Item>(length: usize) -> bool {
    length <= (1 << 19) / size_of::<Item>()
}

/// Sorts `items`, with a `spare` of the same length. Those that are equal above
/// their `ordered_bits` lowest bits are in order already.
pub fn sort<Item: Bits>(
    workers: Workers<'_>,
    items: &mut [Item],
    spare: &mut [Item],
    ordered_bits: u32,
) -> Result<()> {
    sort_with_slack(workers, items, spare, ordered_bits, ROW_SLACK)
}

fn sort_with_slack<Item: Bits>(
    workers: Workers<'_>,
    items: &mut [Item],
    spare: &mut [Item],
    ordered_bits: u32,
    slack: u32,
) -> Result<()> {
    if items.len() <= FEW {
        items.sort_unstable();
        return Ok(());
    }
    match Spread::of(workers, items, ordered_bits)? {
        None => Ok(()),
        Some(spread) if items.len() <= SHORT => sort_upwards(workers, items, spare, spread, slack),
        Some(spread) => split(workers, items, spare, spread),
    }
}

/// Items are in order once they are sorted by these `bits` of their distance from `base`.
struct Spread<Item> {
    base: Item,
    bits: Range<u32>,
}

impl<Item: Bits> Spread<Item> {
    /// `None` if the items are in order already.
    fn of(workers: Workers<'_>, items: &[Item], ordered_bits: u32) -> Result<Option<Self>> {
        let first = items[0];
        let none = [first, first, Item::ZERO];
        let join = |a: [Item; 3], b: [Item; 3]| [a[0].min(b[0]), a[1].max(b[1]), a[2] | b[2]];
        let survey = |chunk: &[Item]| {
            workers.level.vectorize(
                #[inline(always)]
                || {
                    let mut found = none;
                    for &item in chunk {
                        found = join(found, [item, item, item ^ first]);
                    }
                    found
                },
            )
        };
        let [least, greatest, varying] = if items.len() <= CHUNK {
            survey(items)
        } else {
            let mut found = vec![none; items.len().div_ceil(CHUNK)];
            workers.threads.run_each(
                items.chunks(CHUNK).zip(&mut found),
                |_, (chunk, found)| {
                    *found = survey(chunk);
                    Ok(())
                },
            )?;
            found.into_iter().fold(none, join)
        };
        let varying = varying >> ordered_bits << ordered_bits;
        Ok((varying != Item::ZERO).then(|| {
            let lowest = varying.set_span().start;
            let base = least >> lowest << lowest;
            Spread { base, bits: lowest..(greatest - base).set_span().end }
        }))
    }
}

/// Brings `places` into the cache in order, where scattered writes would wait for each line.
fn warm<Item: Bits>(places: &mut [Item]) {
    places.iter_mut().step_by(64 / size_of::<Item>()).for_each(|place| *place = Item::ZERO);
}

/// Copies `from` to `to` in the order of a digit below `digits`, and else in the same order.
#[inline(never)]
fn deal<Item: Bits>(
    from: &[Item],
    to: &mut [Item],
    digits: usize,
    digit: impl Fn(Item) -> usize,
    [front_ends, ends]: &mut [Ends; 2],
) {
    let digit = |item: Item| digit(item) % DIGITS;
    // Each half has its own counters, so a common digit makes two chains of waits and not one.
    let (front, rest) = from.split_at(from.len() / 2);
    let (back, odd) = rest.split_at(front.len());
    front_ends[..digits].fill(0);
    ends[..digits].fill(0);
    for (&first, &second) in front.iter().zip(back) {
        front_ends[digit(first)] += 1;
        ends[digit(second)] += 1;
    }
    odd.iter().for_each(|&item| ends[digit(item)] += 1);
    let mut start = 0;
    for (first, second) in front_ends.iter_mut().zip(&mut ends[..digits]) {
        start += std::mem::replace(first, start);
        start += std::mem::replace(second, start);
    }
    let claim = |next: &mut u32| std::mem::replace(next, *next + 1) as usize;
    for (&first, &second) in front.iter().zip(back) {
        let places = [claim(&mut front_ends[digit(first)]), claim(&mut ends[digit(second)])];
        (to[places[0]], to[places[1]]) = (first, second);
    }
    odd.iter().for_each(|&item| to[claim(&mut ends[digit(item)])] = item);
}

/// Sorts by as many of the top bits as tell most items apart, and then any that they leave equal.
fn sort_upwards<Item: Bits>(
    workers: Workers<'_>,
    items: &mut [Item],
    spare: &mut [Item],
    Spread { base, bits }: Spread<Item>,
    slack: u32,
) -> Result<()> {
    let (varying, log_length) = (bits.end - bits.start, items.len().ilog2());
    let (widest, wanted) = (log_length.clamp(8, MAX_DIGIT_BITS), varying.min(log_length + slack));
    let passes = wanted.div_ceil(widest);
    let covered = varying.min(passes * widest);
    let (lowest, digit_bits) = (bits.end - covered, covered.div_ceil(passes));

    warm(spare);
    let (mut ends, digits) = ([[0; DIGITS]; 2], 1 << digit_bits);
    let (mut from, mut to) = (&mut *items, &mut *spare);
    for shift in (0..passes).map(|pass| lowest + pass * digit_bits) {
        let digit = move |item: Item| ((item - base) >> shift).low() as usize & (digits - 1);
        deal(from, to, digits, digit, &mut ends);
        (from, to) = (to, from);
    }
    if passes % 2 == 1 {
        items.copy_from_slice(spare);
    }
    if covered == varying {
        return Ok(());
    }
    // Only a tie can hold a descent.
    let mut at = 0;
    while let Some(descent) = items[at..].windows(2).position(|pair| pair[0] > pair[1]) {
        let sorted_by = |item: Item| (item - base) >> lowest;
        let (middle, tied) = (at + descent, sorted_by(items[at + descent]));
        let is_tied = |item: &&Item| sorted_by(**item) == tied;
        let start = middle - items[..middle].iter().rev().take_while(is_tied).count();
        at = middle + items[middle..].iter().take_while(is_tied).count();
        sort(workers, &mut items[start..at], &mut spare[start..at], bits.start)?;
    }
    Ok(())
}

/// The bucket of each of `bins`, such that a sample of the items fills the buckets evenly.
fn buckets_of_bins<Item: Bits>(
    items: &[Item],
    bins: usize,
    bin: impl Fn(Item) -> usize,
) -> Vec<u16> {
    let samples = (items.len() / BUCKET).min(MAX_BUCKETS) * SAMPLES_IN_BUCKET;
    let sampled = items.iter().step_by((items.len() / samples) | 1);
    let mut sample = Vec::from_iter(sampled.map(|&item| bin(item) as u32));
    sample.sort_unstable();
    // The middle is always a cut, so the spread shrinks however the sample misleads.
    let mut cuts = vec![bins as u32 / 2, bins as u32];
    for run in sample.chunks_exact(SAMPLES_IN_BUCKET) {
        cuts.push(run[0]);
        // A crowded bin gets a bucket to itself.
        if run[0] == run[SAMPLES_IN_BUCKET / 2] {
            cuts.push(run[0] + 1);
        }
    }
    cuts.sort_unstable();
    cuts.dedup();
    let mut buckets = Vec::with_capacity(bins);
    cuts.into_iter().zip(0..).for_each(|(cut, bucket)| buckets.resize(cut as usize, bucket));
    buckets
}

/// Deals each chunk into buckets, joins the chunks' pieces of each bucket, and sorts those.
fn split<Item: Bits>(
    workers: Workers<'_>,
    items: &mut [Item],
    mut spare: &mut [Item],
    Spread { base, bits }: Spread<Item>,
) -> Result<()> {
    let (threads, length) = (workers.threads, items.len());
    let bin_bits = (bits.end - bits.start).min(BIN_BITS).min(length.ilog2());
    let shift = bits.end - bin_bits;
    let bin = move |item: Item| ((item - base) >> shift).low() as usize;
    let table = &buckets_of_bins(items, 1 << bin_bits, bin)[..];
    let digits = usize::from(table[table.len() - 1]) + 1;
    let chunk = length.div_ceil(MAX_CHUNKS).max(SHORT / 2);
    let mut ends = vec![Vec::new(); length.div_ceil(chunk)];
    let chunks = items.chunks(chunk).zip(spare.chunks_mut(chunk)).zip(&mut ends);
    threads.run_each(chunks, |_, ((from, to), ends)| {
        warm(to);
        let mut counters = [[0; DIGITS]; 2];
        deal(from, to, digits, move |item| table[bin(item)].into(), &mut counters);
        *ends = counters[1][..digits].to_vec();
        Ok(())
    })?;

    let pieces = |digit: usize| {
        ends.iter().enumerate().map(move |(at, ends)| {
            let start = digit.checked_sub(1).map_or(0, |previous| ends[previous]);
            at * chunk + start as usize..at * chunk + ends[digit] as usize
        })
    };
    let mut unclaimed = items;
    let bucket_of = |digit| (digit, take(&mut unclaimed, pieces(digit).map(|it| it.len()).sum()));
    let mut buckets: Vec<_> = (0..digits).map(bucket_of).collect();
    buckets.retain(|(_, bucket)| !bucket.is_empty());
    threads.run_each(&mut buckets, |_, (digit, bucket)| {
        let mut rest = &mut **bucket;
        pieces(*digit).for_each(|it| take(&mut rest, it.len()).copy_from_slice(&spare[it]));
        Ok(())
    })?;

    // A bucket with much of the row in it gets all the threads to itself.
    let is_large = |size: usize| size > SHORT && size > length / (2 * threads.count());
    let (large, small): (Vec<_>, Vec<_>) = buckets
        .into_iter()
        .map(|(_, bucket)| (take(&mut spare, bucket.len()), bucket))
        .partition(|(_, bucket)| is_large(bucket.len()));
    let sort_bucket =
        |(spare, bucket)| sort_with_slack(workers, bucket, spare, bits.start, BUCKET_SLACK);
    threads.run_each(small, |_, bucket| sort_bucket(bucket))?;
    large.into_iter().try_for_each(sort_bucket)
}

/// Cuts the first `length` items off `rest`.
fn take<'a, Item>(rest: &mut &'a mut [Item], length: usize) -> &'a mut [Item] {
    rest.split_off_mut(..length).expect("the buckets add up to the row")
}
