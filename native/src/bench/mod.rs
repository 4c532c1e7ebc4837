//! `warpweft bench`: checks each workload against `f64` arithmetic, then times it.

mod instance;
mod large;
mod peaks;
mod programs;
mod turns;
mod variant;
mod workloads;

use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;
use serde_json::json;
use warpweft::Device;

use crate::timing::{quantile, readable, timed};
use crate::{Common, Result, progress, report};
use instance::{Instance, Workload};
use variant::Variant;
use workloads::WORKLOADS;

const MIN_SAMPLES: usize = 3;

#[derive(Args)]
pub struct Options {
    /// The workloads to run [default: those up to tiny-lazy]
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(all().map(|(name, _)| name)))]
    names: Vec<String>,
    /// How long to keep timing each workload
    #[arg(long, value_name = "MS", default_value_t = 1000)]
    time: u32,
    #[command(flatten)]
    variant: Variant,
    /// Measure the processor's copy bandwidth and peak rate of multiply-adds instead
    #[arg(long, conflicts_with = "names")]
    peaks: bool,
    /// Save the inputs in this folder, and time a turn for each line of stdin
    #[arg(long, value_name = "DIR", hide = true, requires = "names")]
    turns: Option<PathBuf>,
}

fn all() -> impl Iterator<Item = Workload> {
    WORKLOADS.into_iter().chain(programs::PROGRAMS).chain(large::LARGE)
}

/// The times of as many calls as fill `budget_ms`, and of at least `least`.
fn sample(instance: &Instance, device: &Device, budget_ms: f64, least: usize) -> Result<Vec<f64>> {
    let (mut samples, mut total_ms) = (Vec::new(), 0.0);
    while samples.len() < least || total_ms < budget_ms {
        let ((), ms) = timed(|| instance.call.run(device).map(drop))?;
        samples.push(ms);
        total_ms += ms;
    }
    Ok(samples)
}

fn measure(
    name: &str,
    instance: &Instance,
    device: &Device,
    budget_ms: f64,
) -> Result<serde_json::Value> {
    let (outputs, first_ms) = timed(|| instance.call.run(device))?;
    instance.check(name, &outputs)?;
    drop(outputs);

    sample(instance, device, budget_ms / 10.0, 1)?;
    let before = device.counters();
    let mut samples = sample(instance, device, budget_ms, MIN_SAMPLES)?;
    let dispatches = (device.counters().dispatches - before.dispatches) / samples.len() as u64;
    Ok(json!({
        "name": name,
        "backend": report::backend_of(&warpweft::explain((instance.call.build)()?)?, device),
        "median_ms": quantile(&mut samples, 0.5),
        "p10_ms": quantile(&mut samples, 0.1),
        "p90_ms": quantile(&mut samples, 0.9),
        "first_ms": first_ms,
        "dispatches": dispatches,
    }))
}

pub fn run(options: &Options, common: &Common) -> Result {
    if options.peaks {
        return peaks::run(common.json);
    }
    let device = common.device()?;
    let mut chosen: Vec<Workload> = match &options.names[..] {
        [] => WORKLOADS.into(),
        names => all().filter(|(name, _)| names.iter().any(|wanted| wanted == name)).collect(),
    };
    if let Some(folder) = &options.turns {
        let (name, set_up) = chosen.remove(0);
        return turns::serve(name, &set_up(options.variant), &device, folder);
    }
    let row = |cells: [&str; 6]| {
        let [name, median, low, high, first, dispatches] = cells;
        let line = format!("{name:<14}{median:>11}{low:>11}{high:>11}{first:>12}{dispatches:>12}");
        if common.json { Ok(()) } else { report::line(line) }
    };
    if !common.json {
        report::line(&device)?;
    }
    row(["workload", "median", "10%", "90%", "first call", "dispatches"])?;
    let mut results = Vec::new();
    for (place, (name, set_up)) in chosen.iter().enumerate() {
        let result =
            progress::during(format!("{name}, {} of {}", place + 1, chosen.len()), || {
                measure(name, &set_up(options.variant), &device, options.time.into())
            })?;
        let time = |key: &str| readable(result[key].as_f64().unwrap_or(f64::NAN));
        row([
            name,
            &time("median_ms"),
            &time("p10_ms"),
            &time("p90_ms"),
            &time("first_ms"),
            &result["dispatches"].to_string(),
        ])?;
        results.push(result);
    }
    if common.json {
        report::line(json!({"device": device.name(), "results": results}))
    } else {
        Ok(())
    }
}
