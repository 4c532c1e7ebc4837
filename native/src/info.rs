//! `warpweft info`: what each backend is, or why it is missing.

use serde_json::{Map, Value, json};
use warpweft::{Backend, Device};

use crate::{Common, Result, report};

pub fn run(common: &Common) -> Result {
    let default = common.device()?.backend();
    let opened = Backend::ALL.iter().map(|&backend| (backend, Device::open(backend)));
    if common.json {
        let backends: Vec<Value> =
            opened.map(|(backend, device)| to_json(backend, &device)).collect();
        return report::line(json!({"backends": backends, "default": default.name()}));
    }
    for (backend, device) in opened {
        match device {
            Err(error) => report::line(format_args!("{backend}: unavailable: {}", reason(&error)))?,
            Ok(device) => {
                report::line(format_args!(
                    "{device}{}",
                    if backend == default { " (default)" } else { "" }
                ))?;
                for (name, value) in device.details() {
                    report::line(format_args!("  {name}: {value}"))?;
                }
            }
        }
    }
    Ok(())
}

/// Why a backend is missing, without its name.
pub fn reason(error: &warpweft::Error) -> String {
    match error.kind() {
        warpweft::ErrorKind::Unavailable { reason, .. } => reason.clone(),
        _ => error.to_string(),
    }
}

fn to_json(backend: Backend, device: &warpweft::Result<Device>) -> Value {
    let details = device.iter().flat_map(Device::details);
    json!({
        "name": backend.name(),
        "available": device.is_ok(),
        "reason": device.as_ref().err().map(reason),
        "device": device.as_ref().ok().map(Device::name),
        "details": details.map(|(name, value)| (name.to_string(), json!(value))).collect::<Map<_, _>>(),
    })
}
