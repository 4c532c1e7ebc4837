//! One workload kept ready, so that `bench/compare.py` can alternate it with its peers.
//!
//! The first line of output describes it. Then each line of input is the length of a turn in
//! milliseconds, and is answered by the median time of a call in that turn.

use std::path::Path;

use serde_json::json;
use warpweft::{Device, Tensor};

use super::instance::Instance;
use super::variant::View;
use crate::timing::{quantile, timed};
use crate::{Failure, Result, report};

fn bytes_of(tensor: &Tensor) -> Result<usize> {
    Ok(tensor.shape()?.iter().product::<usize>() * tensor.dtype()?.size())
}

/// The inputs go into `folder`, so that the peers work on the same values.
pub fn serve(name: &str, instance: &Instance, device: &Device, folder: &Path) -> Result {
    let (outputs, first_ms) = timed(|| instance.call.run(device))?;
    let expected = instance.check(name, &outputs)?;
    let mut bytes = outputs.iter().map(bytes_of).sum::<Result<usize>>()?;
    drop(outputs);
    let mut inputs = Vec::new();
    for (at, input) in instance.call.inputs.iter().enumerate() {
        let path = folder.join(format!("{at}.npy"));
        input.stored.save(&path)?;
        bytes += bytes_of(&input.stored)?;
        let view = match input.view {
            View::Whole => "whole",
            View::Transpose => "transpose",
            View::Column => "column",
        };
        inputs.push(json!({"path": path.to_string_lossy(), "view": view}));
    }
    report::line(json!({
        "first_ms": first_ms,
        "operations": instance.operations,
        "bytes": bytes,
        "inputs": inputs,
        "expected": expected,
    }))?;

    for line in std::io::stdin().lines() {
        let unreadable = |reason: String| Failure::file("stdin".as_ref(), reason);
        let line = line.map_err(|error| unreadable(error.to_string()))?;
        let turn_ms: u32 = (line.trim().parse())
            .map_err(|_| unreadable(format!("{line:?} is not a whole number of milliseconds")))?;
        let mut samples = super::sample(instance, device, turn_ms.into(), 1)?;
        // The first calls refill the caches that the other contenders emptied.
        let warm = (samples.len() + 3) / 5;
        report::line(quantile(&mut samples[warm..], 0.5))?;
    }
    Ok(())
}
