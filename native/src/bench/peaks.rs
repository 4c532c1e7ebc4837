//! What the processor can do at best, with every core at work: copies, and multiply-adds.

use std::hint::black_box;
use std::sync::Barrier;
use std::time::{Duration, Instant};

use serde_json::json;
use warpweft_cpu::peak::multiply_adds;

use crate::{Result, report};

/// The bytes read and written by one copy, from what a cache holds to what none does.
const FOOTPRINTS: [usize; 7] = [1 << 20, 1 << 23, 1 << 24, 1 << 25, 1 << 26, 1 << 27, 1 << 29];
const TRIAL: Duration = Duration::from_millis(20);
const TRIALS: usize = 5;

/// The best rate a second of all `threads` together. Each sets up its own step, which returns the
/// amount that it did.
fn best_rate<Step: FnMut() -> usize>(threads: usize, set_up: impl Fn() -> Step + Sync) -> f64 {
    let together = Barrier::new(threads);
    let trials = std::sync::Mutex::new([(0, Duration::ZERO); TRIALS]);
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                let mut step = set_up();
                for trial in 0..TRIALS {
                    together.wait();
                    let (start, mut amount) = (Instant::now(), 0);
                    while start.elapsed() < TRIAL {
                        amount += step();
                    }
                    let (total, longest) = &mut warpweft_core::lock(&trials)[trial];
                    (*total, *longest) = (*total + amount, start.elapsed().max(*longest));
                }
            });
        }
    });
    let rates = warpweft_core::lock(&trials).map(|(total, time)| total as f64 / time.as_secs_f64());
    rates.into_iter().fold(0.0, f64::max)
}

pub fn run(as_json: bool) -> Result {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let arithmetic = best_rate(threads, || || multiply_adds(100_000));
    let copies = FOOTPRINTS.map(|footprint| {
        let rate = best_rate(threads, || {
            let source = vec![1u8; footprint / threads / 2];
            let mut target = vec![2u8; source.len()];
            move || {
                black_box(&mut target).copy_from_slice(&source);
                2 * source.len()
            }
        });
        (footprint, rate)
    });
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
