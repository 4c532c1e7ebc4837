//! Checks and times workloads on burn's wgpu backend, with fusion and autotuning.
//!
//! Usage: `burn-bench MILLISECONDS`. It reads one workload's name a line, and answers each with a
//! line of JSON like that of `warpweft bench --json`. It stays open between them, so that burn
//! tunes each kernel once however many rounds there are.

mod workloads;

use std::error::Error;
use std::time::Instant;

use burn_tensor::{Device, DeviceKind, Tensor};
use serde_json::{Value, json};

use workloads::{Instance, WORKLOADS};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Elements of each output that are checked, spread from its first to its last.
const CHECKED: usize = 509;
/// Looser than Warpweft's own check, as burn takes the adapter's `exp`, `log` and `tanh`.
const RTOL: f64 = 1e-3;
const MIN_SAMPLES: usize = 3;

fn check(name: &str, instance: &Instance, outputs: Vec<Tensor<2>>) -> Result<()> {
    for (output, tensor) in outputs.into_iter().enumerate() {
        let values = tensor.try_into_vec_as::<f32>().map_err(|error| format!("{error:?}"))?;
        for at in (0..CHECKED).map(|sample| sample * (values.len() - 1) / (CHECKED - 1)) {
            let (got, wanted) = (f64::from(values[at]), (instance.expected)(output, at));
            let is_close = (got - wanted).abs() <= instance.atol + RTOL * wanted.abs();
            if !is_close {
                Err(format!("{name}: output {output} has {got} at position {at}, not {wanted}"))?;
            }
        }
    }
    Ok(())
}

fn measure(name: &str, instance: &Instance, device: &Device, budget_ms: f64) -> Result<Value> {
    let wait = || device.sync().map_err(|error| format!("{error:?}"));
    let call = || -> Result<(Vec<Tensor<2>>, f64)> {
        let start = Instant::now();
        let outputs = (instance.call)();
        wait()?;
        Ok((outputs, start.elapsed().as_secs_f64() * 1e3))
    };
    wait()?;
    let (outputs, first_ms) = call()?;
    check(name, instance, outputs)?;

    let mut samples = Vec::new();
    while samples.len() < MIN_SAMPLES || samples.iter().sum::<f64>() < budget_ms {
        samples.push(call()?.1);
    }
    samples.sort_by(f64::total_cmp);
    let quantile = |fraction: f64| samples[((samples.len() - 1) as f64 * fraction) as usize];
    Ok(json!({
        "name": name,
        "backend": "wgpu",
        "median_ms": quantile(0.5),
        "p10_ms": quantile(0.1),
        "p90_ms": quantile(0.9),
        "first_ms": first_ms,
    }))
}

fn main() -> Result<()> {
    let budget_ms = std::env::args().nth(1).and_then(|text| text.parse().ok());
    let budget_ms = budget_ms.ok_or("usage: burn-bench MILLISECONDS, with names on its input")?;
    let device = Device::wgpu(DeviceKind::DefaultDevice);
    let adapter = device.identity().map(|identity| identity.name);
    for name in std::io::stdin().lines() {
        let name = name?;
        let found = WORKLOADS.iter().find(|(known, _)| *known == name);
        let (_, set_up) = found.ok_or_else(|| format!("there is no workload {name:?}"))?;
        let result = measure(&name, &set_up(&device), &device, budget_ms)?;
        println!("{}", json!({"device": adapter, "results": [result]}));
    }
    Ok(())
}
