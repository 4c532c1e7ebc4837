//! Opens backends, and puts them in the order that a device tries them.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use warpweft_core::backend::Backend as Engine;
use warpweft_core::runtime;
use warpweft_cpu::CpuBackend;

use crate::current::with_shared;
use crate::{Counters, Error, ErrorKind, Result};

/// Which kind of hardware to ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// A hardware GPU if there is one, and else the CPU.
    #[default]
    Auto,
    /// SIMD on all cores. It is always available, and accepts every step.
    Cpu,
    /// An NVIDIA GPU through CUDA.
    Cuda,
    /// Vulkan, Metal, DX12 or WebGPU. Asked for by name, a software adapter will do.
    Wgpu,
}

impl Backend {
    /// Every backend but `Auto`.
    pub const ALL: &'static [Backend] = &[Backend::Cpu, Backend::Cuda, Backend::Wgpu];

    /// The name that `WARPWEFT_BACKEND` and `--backend` take.
    pub fn name(self) -> &'static str {
        match self {
            Backend::Auto => "auto",
            Backend::Cpu => "cpu",
            Backend::Cuda => "cuda",
            Backend::Wgpu => "wgpu",
        }
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Backend> {
        let mut known = Backend::ALL.iter().copied().chain([Backend::Auto]);
        let found = known.find(|backend| backend.name().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| ErrorKind::UnknownBackend { name: name.into() }.into())
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Settings for [`Device::open_with`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DeviceOptions {
    threads: Option<usize>,
    #[cfg_attr(not(feature = "wgpu"), expect(dead_code, reason = "only wgpu reads it"))]
    baseline: bool,
    features: Vec<String>,
    limits: Vec<(String, u64)>,
}

impl DeviceOptions {
    /// All cores, and all that the GPU offers.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many threads the CPU backend uses. Results do not depend on it.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Holds a wgpu device to WebGPU's default limits and features, to see what
    /// the least capable browser would do.
    pub fn baseline(self, baseline: bool) -> Self {
        Self { baseline, ..self }
    }

    /// Asks a wgpu device for a feature that your own use of it needs, by WebGPU's name, such as
    /// `"shader-f16"`. An adapter that lacks it is an error, even for [`Backend::Auto`].
    pub fn feature(mut self, name: impl Into<String>) -> Self {
        self.features.push(name.into());
        self
    }

    /// Requires a limit by WebGPU's name, such as `"maxBufferSize"`. A wgpu device gets the best
    /// limits that its adapter has, so this only makes one that falls short an error.
    pub fn limit(mut self, name: impl Into<String>, value: u64) -> Self {
        self.limits.push((name.into(), value));
        self
    }
}

/// Where tensors are computed: a backend, and the CPU for the steps that it declines.
///
/// Data moves between devices by itself, so there is no "wrong device" error.
/// Clones are the same device.
#[derive(Clone, PartialEq)]
pub struct Device(runtime::Device);

impl Device {
    pub(crate) fn runtime(&self) -> &runtime::Device {
        &self.0
    }

    /// The CPU.
    pub fn cpu() -> Device {
        with_shared(|shared| {
            shared.cpu.get_or_insert_with(|| Device::on_cpu(CpuBackend::new())).clone()
        })
    }

    fn on_cpu(backend: CpuBackend) -> Device {
        Device(runtime::Device::new(Arc::new(backend), &[], false))
    }

    /// The program's shared device for `backend`, or the reason that there is none.
    ///
    /// ```
    /// # use warpweft::{Backend, Device};
    /// let device = Device::open(Backend::Cuda).unwrap_or_else(|reason| {
    ///     eprintln!("{reason}");
    ///     Device::cpu()
    /// });
    /// assert!(matches!(device.backend(), Backend::Cuda | Backend::Cpu));
    /// ```
    #[cfg(not(target_arch = "wasm32"))]
    pub fn open(backend: Backend) -> Result<Device> {
        runtime::block_on(Device::request(backend))
    }

    /// A new device, with its own memory, caches and counters.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn open_with(backend: Backend, options: DeviceOptions) -> Result<Device> {
        runtime::block_on(Device::request_with(backend, options))
    }

    /// [`Device::open`] for callers that cannot block, as in a browser.
    pub async fn request(backend: Backend) -> Result<Device> {
        if let Some(known) = with_shared(|shared| shared.opened(backend)) {
            return Ok(known);
        }
        let device = Device::over(Device::cpu(), backend, &DeviceOptions::new()).await?;
        Ok(with_shared(|shared| shared.remember(backend, device)))
    }

    /// [`Device::open_with`] for callers that cannot block.
    pub async fn request_with(backend: Backend, options: DeviceOptions) -> Result<Device> {
        let cpu = match options.threads {
            None => CpuBackend::new(),
            Some(threads @ 1..) => CpuBackend::with_threads(threads),
            Some(0) => {
                return Err(ErrorKind::Argument {
                    name: "threads",
                    value: "0".into(),
                    needed: "at least 1",
                }
                .into());
            }
        };
        Device::over(Device::on_cpu(cpu), backend, &options).await
    }

    /// A device that tries `backend` before `cpu`.
    async fn over(cpu: Device, backend: Backend, options: &DeviceOptions) -> Result<Device> {
        let gpu = match backend {
            Backend::Cpu => None,
            Backend::Cuda => return Err(not_built(backend)),
            Backend::Wgpu => Some(open_wgpu(true, options).await?),
            Backend::Auto => match open_wgpu(false, options).await {
                Err(error) if matches!(error.kind(), ErrorKind::Unavailable { .. }) => None,
                opened => Some(opened?),
            },
        };
        Ok(gpu.map(|gpu| Device(runtime::Device::new(gpu, cpu.0.backends(), false))).unwrap_or(cpu))
    }

    /// This device, but a step that its backend declines is an error rather than run on the CPU.
    #[must_use]
    pub fn strict(&self) -> Device {
        Device(self.0.strict())
    }

    /// Whether a declined step is an error.
    pub fn is_strict(&self) -> bool {
        self.0.is_strict()
    }

    fn first(&self) -> &dyn Engine {
        &*self.0.backends()[0]
    }

    /// The backend that is tried first. Never `Auto`.
    pub fn backend(&self) -> Backend {
        self.first().describe().name.parse().expect("each backend has a known name")
    }

    /// The hardware, in words.
    pub fn name(&self) -> &str {
        &self.first().describe().device
    }

    /// Limits and features for people to read, each with its name.
    pub fn details(&self) -> &[(&'static str, String)] {
        &self.first().describe().details
    }

    /// What the first backend has done since it was opened.
    pub fn counters(&self) -> Counters {
        self.first().counters()
    }

    /// Ends when all the work enqueued so far has.
    pub async fn finished(&self) -> Result<()> {
        self.first().finish().await
    }

    /// Blocks until all the work enqueued so far has ended.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn synchronize(&self) -> Result<()> {
        runtime::block_on(self.finished())
    }
}

fn not_built(backend: Backend) -> Error {
    let reason = "this build of Warpweft does not include it".into();
    ErrorKind::Unavailable { backend: backend.name(), reason }.into()
}

#[cfg(feature = "wgpu")]
async fn open_wgpu(allow_software: bool, options: &DeviceOptions) -> Result<Arc<dyn Engine>> {
    let DeviceOptions { baseline, features, limits, .. } = options.clone();
    let options = warpweft_wgpu::Options { allow_software, baseline };
    let requirements = warpweft_wgpu::Requirements { features, limits };
    Ok(Arc::new(warpweft_wgpu::WgpuBackend::open_with(options, &requirements).await?))
}

#[cfg(not(feature = "wgpu"))]
async fn open_wgpu(_allow_software: bool, _options: &DeviceOptions) -> Result<Arc<dyn Engine>> {
    Err(not_built(Backend::Wgpu))
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.backend(), self.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
