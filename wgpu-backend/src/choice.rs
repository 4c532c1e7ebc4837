//! Lists the adapters, and picks one.

use warpweft_core::{Error, ErrorKind, Result};
use wgpu::{Adapter, AdapterInfo, Backends, Instance, PowerPreference};

use crate::adapter::unavailable;

const NO_ADAPTER: &str = match cfg!(target_arch = "wasm32") {
    true => "this browser offers no WebGPU adapter",
    false => "found no Vulkan, Metal or DX12 adapter; is a GPU driver installed?",
};

/// Which adapter to open.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AdapterChoice {
    /// A discrete GPU before an integrated one.
    HighPerformance,
    /// An integrated GPU before a discrete one.
    LowPower,
    /// The first whose name contains this, in any case.
    Name(String),
    /// The one at this position in the list of adapters.
    Index(usize),
}

/// Every adapter, in the order that [`AdapterChoice::Index`] counts them. A GPU is listed once for
/// each API that reaches it, and a browser shows only one.
pub async fn adapters() -> Vec<AdapterInfo> {
    let Ok(instance) = instance().await else { return Vec::new() };
    instance.enumerate_adapters(Backends::all()).await.iter().map(Adapter::get_info).collect()
}

async fn instance() -> Result<Instance> {
    if Instance::enabled_backend_features().is_empty() {
        return Err(unavailable("wgpu has no graphics API for this platform".to_owned()));
    }
    // Outside a page or a worker, as in Node, wgpu would panic instead of finding nothing.
    if cfg!(target_arch = "wasm32") && !wgpu::util::is_browser_webgpu_supported().await {
        return Err(unavailable(NO_ADAPTER.to_owned()));
    }
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // In a debug build wgpu would load the validation layers, which are slow and noisy.
    descriptor.flags = wgpu::InstanceFlags::empty();
    Ok(Instance::new(descriptor.with_env()))
}

/// The adapter that the program chose, or else the one that the environment does.
pub(crate) async fn choose(choice: Option<&AdapterChoice>) -> Result<Adapter> {
    let instance = instance().await?;
    let power_preference = match (choice, std::env::var("WGPU_ADAPTER_NAME")) {
        (Some(AdapterChoice::HighPerformance), _) => PowerPreference::HighPerformance,
        (Some(AdapterChoice::LowPower), _) => PowerPreference::LowPower,
        (Some(choice), _) => {
            return find(&instance, choice).await.map_err(|names| {
                let value = format!("{choice:?} where the adapters are {names:?}");
                Error::from(ErrorKind::Argument { name: "adapter", value, needed: "one of them" })
            });
        }
        (None, Ok(name)) => {
            return find(&instance, &AdapterChoice::Name(name.clone())).await.map_err(|names| {
                unavailable(format!(
                    "WGPU_ADAPTER_NAME is {name:?}, but the adapters are {names:?}"
                ))
            });
        }
        (None, Err(_)) => PowerPreference::from_env().unwrap_or(PowerPreference::HighPerformance),
    };
    // With either preference, wgpu ranks software adapters last.
    let request = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
    instance.request_adapter(&request).await.map_err(|_| unavailable(NO_ADAPTER.to_owned()))
}

/// The adapter of that name or index, or else the names of all.
async fn find(instance: &Instance, choice: &AdapterChoice) -> Result<Adapter, Vec<String>> {
    let adapters = instance.enumerate_adapters(Backends::all()).await;
    let names: Vec<String> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
    let found = names.iter().enumerate().position(|(index, name)| match choice {
        AdapterChoice::Name(part) => name.to_ascii_lowercase().contains(&part.to_ascii_lowercase()),
        _ => *choice == AdapterChoice::Index(index),
    });
    found.map(|position| adapters[position].clone()).ok_or(names)
}
