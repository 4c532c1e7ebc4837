//! Wall-clock timing.

use std::time::Instant;

use crate::Result;

/// The result of `work`, and the milliseconds that it took.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    let result = work()?;
    Ok((result, start.elapsed().as_secs_f64() * 1e3))
}

/// The value that `fraction` of the samples lie below. There is at least one.
pub fn quantile(samples: &mut [f64], fraction: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    let position = (samples.len() - 1) as f64 * fraction;
    f64::midpoint(samples[position.floor() as usize], samples[position.ceil() as usize])
}

/// A time in milliseconds, in a unit that suits it.
pub fn readable(ms: f64) -> String {
    match ms {
        ..0.1 => format!("{:.2} µs", ms * 1e3),
        ..1000.0 => format!("{ms:.2} ms"),
        _ => format!("{:.2} s", ms / 1e3),
    }
}
