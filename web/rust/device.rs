//! Chooses the device for `init`, and reports on it.

use std::cell::RefCell;

use js_sys::Promise;
use warpweft::{Backend, Device, ErrorKind, current_device, set_device};
use wasm_bindgen::prelude::*;

use crate::arguments::Arguments;
use crate::failure::{Failure, Result, call};
use crate::interop::Requirements;
use crate::{handles, host};

thread_local! {
    /// Kept across calls of `init`, so that switching backends loses no pipeline or buffer.
    static GPU: RefCell<Option<(Device, Requirements)>> = const { RefCell::new(None) };
    static REASON: RefCell<String> = const { RefCell::new(String::new()) };
}

/// The WebGPU device, on any kind of adapter. One that is lost or lacks a requirement is replaced.
async fn gpu(needs: &Requirements) -> warpweft::Result<Device> {
    if let Some((known, opened_for)) = GPU.with_borrow(Clone::clone)
        && needs.are_within(&opened_for)
        && known.finished().await.is_ok()
    {
        return Ok(known);
    }
    let device = Device::request_with(Backend::Wgpu, needs.options()).await?;
    GPU.set(Some((device.clone(), needs.clone())));
    Ok(device)
}

fn is_software(device: &Device) -> bool {
    device.details().iter().any(|(name, value)| (*name, &**value) == ("adapter type", "software"))
}

/// The device for `backend`, and why it is that one.
async fn choose(backend: Backend, needs: &Requirements) -> Result<(Device, String)> {
    const SOFTWARE: &str =
        "the only WebGPU adapter is a software one; ask for wgpu by name to use it";
    Ok(match backend {
        Backend::Wgpu => (gpu(needs).await?, "wgpu was asked for".into()),
        Backend::Auto => match gpu(needs).await {
            Ok(device) if is_software(&device) => (Device::cpu(), SOFTWARE.into()),
            Ok(device) => (device, "WebGPU has a hardware adapter".into()),
            Err(error) if matches!(error.kind(), ErrorKind::Argument { .. }) => {
                return Err(error.into());
            }
            Err(reason) => (Device::cpu(), reason.to_string()),
        },
        _ => (Device::cpu(), "cpu was asked for".into()),
    })
}

/// Makes the device that `options` ask for current. `wasm` among them is the loader's.
#[wasm_bindgen]
pub fn open(options: JsValue) -> Result<Promise, JsValue> {
    call("init", || {
        let options = [options];
        let mut arguments = Arguments::new(&options);
        arguments.end(&["backend", "strict", "features", "limits", "wasm"])?;
        let needs = Requirements::of(&arguments)?;
        let is_strict = arguments.option("strict")?.unwrap_or(false);
        let backend = match arguments.option::<String>("backend")?.as_deref() {
            None | Some("auto") => Backend::Auto,
            Some("wgpu") => Backend::Wgpu,
            Some("cpu") => Backend::Cpu,
            Some(other) => {
                return Err(Failure::argument("backend", &other.into(), "one of auto, wgpu, cpu"));
            }
        };
        Ok(host::promise("init", async move {
            let (device, reason) = choose(backend, &needs).await?;
            set_device(&if is_strict { device.strict() } else { device });
            REASON.set(reason);
            Ok(JsValue::UNDEFINED)
        }))
    })
}

/// The current backend and device, and why they were chosen.
#[wasm_bindgen]
pub fn info() -> Result<JsValue, JsValue> {
    call("info", || {
        let device = current_device()?;
        let details = device.details().iter().map(|(name, value)| (*name, value.into()));
        Ok(host::object([
            ("backend", device.backend().name().into()),
            ("device", device.name().into()),
            ("reason", REASON.with_borrow(|reason| reason.into())),
            ("details", host::object(details)),
        ]))
    })
}

/// What the current backend has done, and what the module holds.
#[wasm_bindgen]
pub fn counters() -> Result<JsValue, JsValue> {
    const PAGE_BYTES: u64 = 1 << 16;
    call("counters", || {
        let counters = current_device()?.counters();
        let counts = [
            ("dispatches", counters.dispatches),
            ("pipelinesCompiled", counters.pipelines_compiled),
            ("buffersCreated", counters.buffers_created),
            ("bytesCreated", counters.bytes_created),
            ("readbacks", counters.readbacks),
            ("bytesHeld", counters.bytes_held),
            ("liveTensors", handles::count() as u64),
            ("wasmBytes", core::arch::wasm32::memory_size::<0>() as u64 * PAGE_BYTES),
        ];
        Ok(host::object(counts.map(|(name, count)| (name, (count as f64).into()))))
    })
}

/// Ends when the work enqueued so far has.
#[wasm_bindgen]
pub fn synchronize() -> Promise {
    let device = current_device();
    host::promise("synchronize", async move {
        device?.finished().await?;
        Ok(JsValue::UNDEFINED)
    })
}
