//! The search routine: branchless binary searches, several at a time so that
//! their waits for memory overlap.

use std::hint::select_unpredictable;

use bytemuck::{cast_slice, cast_slice_mut};
use warpweft_core::Result;
use warpweft_core::routine::{Call, Search};

use super::keys::{Bits, Ranking};
use crate::Machine;
use crate::routines::Runnable;

const TOGETHER: usize = 16;
const QUERIES_IN_TASK: usize = 1 << 12;

pub fn prepare_search(search: &Search, call: &Call) -> Result<Box<dyn Runnable>> {
    let Search { order, after_equals, .. } = *search;
    Ok(match call.inputs[0].dtype.size() {
        4 => Box::new(Searcher::<u32> { ranking: Ranking::new(order), after_equals }),
        _ => Box::new(Searcher::<u64> { ranking: Ranking::new(order), after_equals }),
    })
}

struct Searcher<Key> {
    ranking: Ranking<Key>,
    after_equals: bool,
}

impl<Key: Bits> Searcher<Key> {
    /// Answers at most [`TOGETHER`] queries.
    fn find(&self, sorted: &[Key], queries: &[Key], places: &mut [u32]) {
        let Searcher { ranking, after_equals } = *self;
        let mut searches = [(Key::ZERO, 0); TOGETHER];
        let searches = &mut searches[..queries.len()];
        searches.iter_mut().zip(queries).for_each(|(it, &query)| it.0 = ranking.rank(query));
        let comes_before = |at: usize, wanted: Key| {
            let rank = ranking.rank(sorted[at]);
            if after_equals { rank <= wanted } else { rank < wanted }
        };
        let mut remaining = sorted.len();
        while remaining > 1 {
            let half = remaining / 2;
            for (wanted, base) in &mut *searches {
                *base += select_unpredictable(comes_before(*base + half, *wanted), half, 0);
            }
            remaining -= half;
        }
        for (place, &mut (wanted, base)) in places.iter_mut().zip(searches) {
            *place = base as u32 + u32::from(comes_before(base, wanted));
        }
    }
}

impl<Key: Bits> Runnable for Searcher<Key> {
    fn run(&self, machine: &Machine, inputs: &[&[u8]], output: &mut [u8]) -> Result<()> {
        let (sorted, queries): (&[Key], &[Key]) = (cast_slice(inputs[0]), cast_slice(inputs[1]));
        let places = cast_slice_mut::<u8, u32>(output).chunks_mut(QUERIES_IN_TASK);
        machine.threads.run_each(queries.chunks(QUERIES_IN_TASK).zip(places), |_, task| {
            for (queries, places) in task.0.chunks(TOGETHER).zip(task.1.chunks_mut(TOGETHER)) {
                self.find(sorted, queries, places);
            }
            Ok(())
        })
    }
}
