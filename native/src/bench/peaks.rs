//! What the processor can do at best, with every core at work: copies, and multiply-adds.

use std::hint::black_box;
use std::ops::Range;
use std::sync::Barrier;
use std::time::{Duration, Instant};

use serde_json::json;
use warpweft_cpu::peak;

use crate::{Result, report};

/// The bytes read and written by one copy, from what a cache holds to what none does.
const FOOTPRINTS: [usize; 7] = [1 << 20, 1 << 23, 1 << 24, 1 << 25, 1 << 26, 1 << 27, 1 << 29];
const TRIAL: Duration = Duration::from_millis(15);
/// Each sweep tries everything once, since new threads may share a core for a while.
const SWEEPS: usize = 4;

/// One thread's part in a trial.
struct Effort {
    amount: usize,
    span: Range<Instant>,
}

/// For each sweep: the multiply-adds, and then two ways to copy for each footprint.
fn efforts(threads: usize, together: &Barrier) -> Vec<Effort> {
    let trial = |step: &mut dyn FnMut() -> usize| {
        step();
        together.wait();
        let (start, mut amount) = (Instant::now(), 0);
        while start.elapsed() < TRIAL {
            amount += step();
        }
        Effort { amount, span: start..Instant::now() }
    };
    let words_in = |footprint: usize| footprint / threads / 2 / size_of::<u32>();
    let source = vec![1; words_in(FOOTPRINTS[FOOTPRINTS.len() - 1])];
    let (mut target, mut efforts) = (source.clone(), Vec::new());
    for _ in 0..SWEEPS {
        efforts.push(trial(&mut || peak::multiply_adds(100_000)));
        for words in FOOTPRINTS.map(words_in) {
            // `memcpy` wins where it writes past the caches, and may lose elsewhere.
            for copy in [<[u32]>::copy_from_slice, peak::copy] {
                efforts.push(trial(&mut || {
                    copy(black_box(&mut target[..words]), &source[..words]);
                    2 * words * size_of::<u32>()
                }));
            }
        }
    }
    efforts
}

/// The rate a second of each trial, over all threads.
fn rates(threads: usize) -> Vec<f64> {
    let together = Barrier::new(threads);
    let joined = |all: Vec<Effort>, own: Vec<Effort>| {
        let join = |(a, b): (Effort, Effort)| Effort {
            amount: a.amount + b.amount,
            span: a.span.start.min(b.span.start)..a.span.end.max(b.span.end),
        };
        all.into_iter().zip(own).map(join).collect()
    };
    let all = std::thread::scope(|scope| {
        let each =
            Vec::from_iter((0..threads).map(|_| scope.spawn(|| efforts(threads, &together))));
        each.into_iter().flat_map(|thread| thread.join()).reduce(joined).unwrap_or_default()
    });
    all.iter().map(|it| it.amount as f64 / (it.span.end - it.span.start).as_secs_f64()).collect()
}

pub fn run(as_json: bool) -> Result {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let rates = rates(threads);
    let best =
        |at: usize| rates[at..].iter().step_by(rates.len() / SWEEPS).fold(0.0, |a, b| b.max(a));
    let arithmetic = best(0);
    let copies: [_; FOOTPRINTS.len()] =
        std::array::from_fn(|at| (FOOTPRINTS[at], best(2 * at + 1).max(best(2 * at + 2))));
    if as_json {
        return report::line(json!({
            "threads": threads,
            "multiply_adds_per_s": arithmetic,
            "copies": copies.map(|(bytes, rate)| json!({"bytes": bytes, "bytes_per_s": rate})),
        }));
    }
    report::line(format_args!("{threads} threads"))?;
    report::line(format_args!("f32 multiply-adds{:>12.1} G/s", arithmetic / 1e9))?;
    copies.into_iter().try_for_each(|(bytes, rate)| {
        report::line(format_args!("copy within {:>3} MiB{:>10.1} GB/s", bytes >> 20, rate / 1e9))
    })
}
