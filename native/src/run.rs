//! `warpweft run`: an ONNX model on inputs from files.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use warpweft::onnx::Model;
use warpweft::{ExplainedStep, Tensor, npz};

use crate::timing::{quantile, readable, timed};
use crate::{Common, Result, report};

#[derive(Args)]
pub struct Options {
    /// The .onnx file
    model: PathBuf,
    /// One input, from an .npy file; give it once for each
    #[arg(long, value_name = "NAME=FILE", value_parser = name_and_path, num_args = 1..)]
    input: Vec<(String, PathBuf)>,
    /// Inputs by name, from an .npz file
    #[arg(long, value_name = "FILE")]
    inputs: Option<PathBuf>,
    /// Write the outputs to this .npz file rather than print them
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Time this many more runs after the first
    #[arg(long, value_name = "N", default_value_t = 0)]
    repeat: usize,
    /// Print the plan: its kernels, where each runs, and why
    #[arg(long)]
    explain: bool,
}

fn name_and_path(text: &str) -> std::result::Result<(String, PathBuf), &'static str> {
    let (name, path) = text.split_once('=').ok_or("expected NAME=FILE.npy")?;
    Ok((name.into(), path.into()))
}

fn describe_fallback(step: &ExplainedStep) -> String {
    let reasons =
        step.declined.iter().map(|(backend, reason)| format!("{backend} declined it: {reason}"));
    format!(
        "{} runs on {}, as {}",
        step.title,
        step.backend,
        reasons.collect::<Vec<_>>().join("; ")
    )
}

pub fn run(options: &Options, common: &Common) -> Result {
    let device = common.device()?;
    let (model, load_ms) = timed(|| Ok(Model::load(&options.model)?))?;
    let mut inputs = options.inputs.as_ref().map(npz::load).transpose()?.unwrap_or_default();
    for (name, path) in &options.input {
        inputs.push((name.clone(), Tensor::load(path)?));
    }
    let named_inputs = || inputs.iter().map(|(name, tensor)| (name, tensor));
    let run_to_host = || {
        let outputs = model.run(named_inputs())?;
        outputs.iter().try_for_each(|(_, tensor)| tensor.to_bytes().map(drop))?;
        Ok(outputs)
    };

    // Tracing works shapes out on the CPU, which must not count as the model's dispatches.
    let (plan, planning_ms) = timed(|| Ok(model.explain(named_inputs())?))?;
    let before = device.counters();
    let (outputs, first_run_ms) = timed(run_to_host)?;
    let (first_ms, dispatches) =
        (planning_ms + first_run_ms, device.counters().dispatches - before.dispatches);
    let mut times =
        (0..options.repeat).map(|_| Ok(timed(run_to_host)?.1)).collect::<Result<Vec<_>>>()?;
    let median_ms = if times.is_empty() { first_ms } else { quantile(&mut times, 0.5) };
    let fallbacks: Vec<String> = plan.fallbacks().map(describe_fallback).collect();
    fallbacks.iter().for_each(|fallback| report::note(format_args!("warning: {fallback}")));
    if let Some(path) = &options.output {
        npz::save(path, outputs.iter().map(|(name, tensor)| (name, tensor)))?;
    }

    if common.json {
        return report::line(json!({
            "backend": report::backend_of(&plan, &device),
            "device": device.name(),
            "load_ms": load_ms,
            "first_ms": first_ms,
            "median_ms": median_ms,
            "steps": plan.steps().len(),
            "dispatches": dispatches,
            "fallbacks": fallbacks,
            "outputs": report::listing(&outputs)?,
            "plan": options.explain.then(|| format!("{plan:#}")),
        }));
    }
    if options.explain {
        report::line(format_args!("{plan:#}"))?;
    }
    for (name, tensor) in &outputs {
        report::line(report::heading(name, tensor)?)?;
        if options.output.is_none() {
            report::line(tensor)?;
        }
    }
    let repeats = if times.is_empty() {
        String::new()
    } else {
        format!(", then {} (median of {})", readable(median_ms), times.len())
    };
    let (steps, load, first) = (plan.steps().len(), readable(load_ms), readable(first_ms));
    report::line(format_args!(
        "{steps} steps on {device}\nloaded in {load}, first run {first}{repeats}"
    ))
}
