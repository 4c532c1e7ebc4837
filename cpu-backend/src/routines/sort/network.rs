//! Sorts many short rows at once, each in its own SIMD lane of a sorting network.

use super::keys::Bits;
use crate::simd::SimdLevel;

/// Rows that go through the network together.
pub const LANES: usize = 16;

/// Batcher's merge exchange for rows of one length.
pub struct Network {
    length: usize,
    /// The two places that each comparator puts in order.
    comparators: Vec<[u16; 2]>,
}

impl Network {
    /// The network, if it beats sorting `rows` rows one by one.
    pub fn if_faster<Item>(rows: usize, length: usize) -> Option<Network> {
        // Only 32-bit lanes have a minimum and a maximum on most processors.
        let longest = if size_of::<Item>() == 4 { 2048 } else { 1024 / size_of::<Item>() };
        (rows >= LANES / 2 && length <= longest).then(|| Network::new(length))
    }

    fn new(length: usize) -> Network {
        let mut comparators = Vec::new();
        let halving = || (0..length.next_power_of_two().ilog2()).rev().map(|power| 1 << power);
        for bit in halving() {
            let merges = halving().take_while(|&span| span > bit).map(|span| (span - bit, bit));
            for (distance, wanted) in [(bit, 0)].into_iter().chain(merges) {
                let firsts = (0..length - distance).filter(|first| first & bit == wanted);
                comparators.extend(firsts.map(|first| [first as u16, (first + distance) as u16]));
            }
        }
        Network { length, comparators }
    }

    /// Sorts each row of `items`. `spare` has room for [`LANES`] rows.
    pub fn sort<Item: Bits>(&self, level: SimdLevel, items: &mut [Item], spare: &mut [Item]) {
        let places = &mut spare.as_chunks_mut::<LANES>().0[..self.length];
        for rows in items.chunks_mut(LANES * self.length) {
            for (lane, row) in (0..LANES).zip(rows.chunks_exact(self.length)) {
                places.iter_mut().zip(row).for_each(|(place, &item)| place[lane] = item);
            }
            level.vectorize(
                #[inline(always)]
                || self.exchange(places),
            );
            for (lane, row) in (0..LANES).zip(rows.chunks_exact_mut(self.length)) {
                places.iter().zip(row).for_each(|(place, item)| *item = place[lane]);
            }
        }
    }

    #[inline(always)]
    fn exchange<Item: Bits>(&self, places: &mut [[Item; LANES]]) {
        for &[first, second] in &self.comparators {
            let (mut low, mut high) = (places[usize::from(first)], places[usize::from(second)]);
            for lane in 0..LANES {
                (low[lane], high[lane]) = (low[lane].min(high[lane]), low[lane].max(high[lane]));
            }
            (places[usize::from(first)], places[usize::from(second)]) = (low, high);
        }
    }
}
