//! A profile as JSON: for `--json`, and as a trace for Perfetto or `chrome://tracing`.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use warpweft::{Profile, TimedStep};

use crate::{Failure, Result};

fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

pub fn to_json(profile: &Profile) -> Value {
    let describe = |step: &TimedStep| {
        json!({
            "step": step.position,
            "title": step.title,
            "operations": step.operations,
            "backend": step.backend,
            "start_ms": ms(step.start),
            "ms": ms(step.duration),
        })
    };
    let steps: Vec<Value> = profile.steps().iter().map(describe).collect();
    json!({"total_ms": ms(profile.elapsed()), "steps": steps})
}

/// Writes Chrome's trace event format: one span for the run, and one inside it for each step.
pub fn save_trace(profile: &Profile, path: &Path) -> Result {
    let span = |name: &str, category: &str, start, length, args: Value| {
        let (ts, dur) = (ms(start) * 1e3, ms(length) * 1e3);
        json!({"ph": "X", "pid": 1, "tid": 1, "name": name, "cat": category, "ts": ts, "dur": dur, "args": args})
    };
    let mut events = vec![span("run", "run", Duration::ZERO, profile.elapsed(), json!({}))];
    events.extend(profile.steps().iter().map(|step| {
        let args = json!({"step": step.position, "operations": step.operations.join(", ")});
        span(&step.title, step.backend, step.start, step.duration, args)
    }));
    let trace = json!({"traceEvents": events, "displayTimeUnit": "ms"});
    warpweft_core::disk::replace(path, |file| Ok(serde_json::to_writer(file, &trace)?))
        .map_err(|error| Failure::file(path, error))
}
