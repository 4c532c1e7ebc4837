//! `warpweft bench`: checks each workload against `f64` arithmetic, then times it.

mod large;
mod workloads;

use clap::Args;
use clap::builder::PossibleValuesParser;
use serde_json::json;
use warpweft::Device;

use crate::timing::{quantile, readable, timed};
use crate::{Common, Failure, Result, report};
use large::LARGE;
use workloads::{Instance, WORKLOADS};

/// Elements of each output that are checked, spread from its first to its last.
const CHECKED: usize = 509;
const MIN_SAMPLES: usize = 3;

#[derive(Args)]
pub struct Options {
    /// The workloads to run [default: all but the last six, which are for large GPUs]
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(WORKLOADS.into_iter().chain(LARGE).map(|(name, _)| name)))]
    names: Vec<String>,
    /// How long to keep timing each workload
    #[arg(long, value_name = "MS", default_value_t = 1000)]
    time: u32,
    /// Multiplies each workload's work, to fill a large GPU. At 64 it needs 12 GB of memory
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=64))]
    scale: u8,
}

fn check(name: &str, instance: &Instance, outputs: &[warpweft::Tensor]) -> Result {
    for (output, tensor) in outputs.iter().enumerate() {
        let values = if tensor.dtype()?.is_complex() {
            warpweft::Tensor::stack([tensor.real(), tensor.imag()], -1).to_vec::<f32>()?
        } else {
            tensor.astype(warpweft::DType::F32).to_vec()?
        };
        for position in (0..CHECKED).map(|sample| sample * (values.len() - 1) / (CHECKED - 1)) {
            let (got, expected) =
                (f64::from(values[position]), (instance.expected)(output, position));
            let is_close = (got - expected).abs() <= instance.atol + 1e-5 * expected.abs();
            if !is_close {
                return Err(Failure::Check(format!(
                    "{name}: output {output} has {got} at position {position}, not {expected}"
                )));
            }
        }
    }
    Ok(())
}

fn measure(
    name: &str,
    instance: &Instance,
    device: &Device,
    budget_ms: f64,
) -> Result<serde_json::Value> {
    let call = || {
        let outputs = (instance.call)()?;
        warpweft::eval(&outputs)?;
        device.synchronize()?;
        Ok(outputs)
    };
    let (outputs, first_ms) = timed(call)?;
    check(name, instance, &outputs)?;
    drop(outputs);

    let mut warm_ms = 0.0;
    while warm_ms <= budget_ms / 10.0 {
        warm_ms += timed(call)?.1;
    }
    let before = device.counters();
    let (mut samples, mut total_ms) = (Vec::new(), 0.0);
    while samples.len() < MIN_SAMPLES || total_ms < budget_ms {
        let ((), ms) = timed(|| call().map(drop))?;
        samples.push(ms);
        total_ms += ms;
    }
    Ok(json!({
        "name": name,
        "backend": report::backend_of(&warpweft::explain((instance.call)()?)?, device),
        "median_ms": quantile(&mut samples, 0.5),
        "p10_ms": quantile(&mut samples, 0.1),
        "p90_ms": quantile(&mut samples, 0.9),
        "first_ms": first_ms,
        "dispatches": (device.counters().dispatches - before.dispatches) / samples.len() as u64,
    }))
}

pub fn run(options: &Options, common: &Common) -> Result {
    let device = common.device()?;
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
    for (name, set_up) in
        WORKLOADS.into_iter().chain(LARGE.into_iter().filter(|_| !options.names.is_empty()))
    {
        if options.names.is_empty() || options.names.iter().any(|wanted| wanted == name) {
            let result =
                measure(name, &set_up(options.scale.into()), &device, options.time.into())?;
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
    }
    if common.json {
        report::line(json!({"device": device.name(), "results": results}))
    } else {
        Ok(())
    }
}
