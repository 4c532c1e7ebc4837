//! Sorts one row of items by their digits, skipping the bits that all of them share.
//!
//! A row too long for the cache is dealt into buckets by its top digit, on all
//! threads. What fits the cache is sorted from a low digit upwards.

use std::ops::Range;

use warpweft_core::Result;

use super::keys::Bits;
use super::{CHUNK, Workers};

const MAX_DIGIT_BITS: u32 = 11;
const BUCKETS: usize = 1 << MAX_DIGIT_BITS;
/// Up to this many items, comparing them is faster.
const FEW: usize = 96;
/// Bounds the tables of a split, and keeps the pieces that it copies long.
const MAX_CHUNKS: usize = 64;

/// Where each bucket ends.
type Ends = [u32; BUCKETS];

/// Whether a row is sorted in cache, and so by one thread.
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
    if items.len() <= FEW {
        items.sort_unstable();
        return Ok(());
    }
    let varying = varying_bits(workers, items)? >> ordered_bits << ordered_bits;
    if varying == Item::ZERO {
        Ok(())
    } else if fits_cache::<Item>(items.len()) {
        sort_upwards(workers, items, spare, varying.set_span())
    } else {
        split(workers, items, spare, varying.set_span())
    }
}

fn varying_bits<Item: Bits>(workers: Workers<'_>, items: &[Item]) -> Result<Item> {
    let first = items[0];
    let of = |chunk: &[Item]| chunk.iter().fold(Item::ZERO, |bits, &item| bits | (item ^ first));
    if fits_cache::<Item>(items.len()) {
        return Ok(of(items));
    }
    let mut found = vec![Item::ZERO; items.len().div_ceil(CHUNK)];
    workers.threads.run_each(items.chunks(CHUNK).zip(&mut found), |_, (chunk, found)| {
        *found = of(chunk);
        Ok(())
    })?;
    Ok(found.into_iter().fold(Item::ZERO, |all, bits| all | bits))
}

/// Brings `places` into the cache in order, where scattered writes would wait for each line.
fn warm<Item: Bits>(places: &mut [Item]) {
    places.iter_mut().step_by(64 / size_of::<Item>()).for_each(|place| *place = Item::ZERO);
}

/// Copies `from` to `to` in the order of one digit, keeping the order within each bucket.
#[inline(never)]
fn deal<Item: Bits>(from: &[Item], to: &mut [Item], shift: u32, bits: u32, ends: &mut Ends) {
    let mask = ((1 << bits) - 1) % BUCKETS;
    let digit = |item: Item| (item >> shift).low() as usize & mask;
    // Each half has its own counters, so a common digit makes two chains of waits and not one.
    let (front, rest) = from.split_at(from.len() / 2);
    let (back, odd) = rest.split_at(front.len());
    let mut front_ends = [0; BUCKETS];
    ends[..=mask].fill(0);
    for (&first, &second) in front.iter().zip(back) {
        front_ends[digit(first)] += 1;
        ends[digit(second)] += 1;
    }
    odd.iter().for_each(|&item| ends[digit(item)] += 1);
    let mut start = 0;
    for (first, second) in front_ends.iter_mut().zip(&mut ends[..=mask]) {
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

/// Sorts by as many of the top `bits` as tell most items apart, and then any that they leave equal.
fn sort_upwards<Item: Bits>(
    workers: Workers<'_>,
    items: &mut [Item],
    spare: &mut [Item],
    bits: Range<u32>,
) -> Result<()> {
    let (varying, log_length) = (bits.end - bits.start, items.len().ilog2());
    let widest = log_length.clamp(8, MAX_DIGIT_BITS);
    let passes = varying.min(log_length + 16).div_ceil(widest);
    let covered = varying.min(passes * widest);
    let (lowest, digit_bits) = (bits.end - covered, covered.div_ceil(passes));

    warm(spare);
    let mut ends = [0; BUCKETS];
    let (mut from, mut to) = (&mut *items, &mut *spare);
    for pass in 0..passes {
        deal(from, to, lowest + pass * digit_bits, digit_bits, &mut ends);
        (from, to) = (to, from);
    }
    if passes % 2 == 1 {
        items.copy_from_slice(spare);
    }
    if covered == varying {
        return Ok(());
    }
    let ties = items.chunk_by_mut(|&a, &b| a >> lowest == b >> lowest).filter(|tie| tie.len() > 1);
    ties.into_iter().try_for_each(|tie| sort(workers, tie, &mut spare[..tie.len()], bits.start))
}

/// Deals each chunk by the top digit, joins the chunks' pieces of each bucket, and sorts those.
fn split<Item: Bits>(
    workers: Workers<'_>,
    items: &mut [Item],
    mut spare: &mut [Item],
    bits: Range<u32>,
) -> Result<()> {
    let (threads, length) = (workers.threads, items.len());
    let digit_bits = (bits.end - bits.start).min(MAX_DIGIT_BITS);
    let chunk = length.div_ceil(MAX_CHUNKS).max(CHUNK);
    let mut ends = vec![[0; BUCKETS]; length.div_ceil(chunk)];
    let chunks = items.chunks(chunk).zip(spare.chunks_mut(chunk)).zip(&mut ends);
    threads.run_each(chunks, |_, ((from, to), ends)| {
        warm(to);
        deal(from, to, bits.end - digit_bits, digit_bits, ends);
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
    let mut buckets: Vec<_> = (0..1 << digit_bits).map(bucket_of).collect();
    buckets.retain(|(_, bucket)| !bucket.is_empty());
    threads.run_each(&mut buckets, |_, (digit, bucket)| {
        let mut rest = &mut **bucket;
        pieces(*digit).for_each(|it| take(&mut rest, it.len()).copy_from_slice(&spare[it]));
        Ok(())
    })?;

    // A bucket with much of the row in it gets all the threads to itself.
    let is_large = |size: usize| !fits_cache::<Item>(size) && size > length / (2 * threads.count());
    let (large, small): (Vec<_>, Vec<_>) = buckets
        .into_iter()
        .map(|(_, bucket)| (take(&mut spare, bucket.len()), bucket))
        .partition(|(_, bucket)| is_large(bucket.len()));
    let sort_bucket = |(spare, bucket)| sort(workers, bucket, spare, bits.start);
    threads.run_each(small, |_, bucket| sort_bucket(bucket))?;
    large.into_iter().try_for_each(sort_bucket)
}

/// Cuts the first `length` items off `rest`.
fn take<'a, Item>(rest: &mut &'a mut [Item], length: usize) -> &'a mut [Item] {
    rest.split_off_mut(..length).expect("the buckets add up to the row")
}
