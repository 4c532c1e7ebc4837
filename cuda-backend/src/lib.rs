//! Runs steps on an NVIDIA GPU: matrix products through cuBLAS, and fused kernels as CUDA C
//! that NVRTC compiles. The libraries are loaded at run time, so building needs no toolkit.
//!
//! This crate is internal: use `warpweft`, which re-exports what is stable.

mod blas;
mod card;
mod compiler;
mod disk_cache;
mod job;
mod kernel;
mod launch;
mod libraries;
mod pool;
mod product;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use warpweft_core::backend::{
    Backend, Batch, Buffer, Counters, Description, HostData, Pending, PreparedStep,
};
use warpweft_core::kernel::Step;
use warpweft_core::{ErrorKind, Result};

use card::{Card, explained, waiting};
use compiler::Compiler;
use disk_cache::DiskCache;
use job::Job;
use launch::Launcher;
use libraries::Version;
pub use libraries::has_driver;
use pool::{Lease, Pool};

const NAME: &str = "cuda";

/// One open GPU, with a stream and a pool of its own.
pub struct CudaBackend {
    description: Description,
    card: Arc<Card>,
    pool: Arc<Pool>,
    launcher: Launcher,
}

impl CudaBackend {
    /// Opens the first GPU that the driver shows, or says what is missing.
    ///
    /// With `tf32`, products of `f32` and `complex64` may round their operands to 11 bits.
    pub fn open(tf32: bool) -> Result<CudaBackend> {
        CudaBackend::try_open(tf32)
            .map_err(|reason| ErrorKind::Unavailable { backend: NAME, reason }.into())
    }

    fn try_open(tf32: bool) -> Result<CudaBackend, String> {
        let [driver, cublas, nvrtc] = libraries::versions()?;
        let card = Arc::new(Card::open().map_err(explained)?);
        let context = card.stream.context();
        let (major, minor) = context.compute_capability().map_err(explained)?;
        let (capability, cache) = (Version(major, minor), DiskCache::for_user());
        let folder = cache.as_ref().map(|cache| cache.folder().display().to_string());
        let description = Description {
            name: NAME,
            device: context.name().map_err(explained)?,
            details: vec![
                ("compute capability", capability.to_string()),
                ("memory", format!("{} MiB", card.memory >> 20)),
                ("driver", format!("CUDA {driver}")),
                ("cuBLAS", cublas.to_string()),
                ("NVRTC", nvrtc.to_string()),
                ("TF32", if tf32 { "on" } else { "off" }.into()),
                ("kernel cache", folder.unwrap_or("none".into())),
            ],
            is_host: false,
            budget: job::BUDGET,
        };
        let pool = Arc::new(Pool::new(card.clone()));
        let compiler = Compiler::new(nvrtc, capability, cache);
        let launcher = Launcher::new(card.clone(), pool.clone(), compiler, tf32);
        // NVRTC may not know this GPU, or may lack its library of built-in functions.
        let empty = format!("extern \"C\" __global__ void {}() {{}}", kernel::ENTRY);
        launcher.load(&empty).map_err(|error| format!("a first kernel did not load: {error}"))?;
        Ok(CudaBackend { description, card, pool, launcher })
    }
}

impl Backend for CudaBackend {
    fn describe(&self) -> &Description {
        &self.description
    }

    fn counters(&self) -> Counters {
        *self.card.counters()
    }

    fn accept(&self, step: &Step) -> Result<(), String> {
        Job::of(step).map(drop)
    }

    fn source(&self, step: &Step) -> Option<String> {
        Job::of(step).ok().map(|job| job.listing())
    }

    fn allocate(&self, bytes: u64) -> Result<Buffer> {
        Ok(Arc::new(self.pool.lease(bytes)?))
    }

    fn write(&self, data: &HostData, _writable: bool) -> Result<Buffer> {
        let lease = self.pool.lease(data.bytes().len() as u64)?;
        self.card.upload(data.bytes(), &lease)?;
        Ok(Arc::new(lease))
    }

    fn prepare(&self, step: &Step) -> Result<Box<dyn PreparedStep>> {
        self.launcher.prepare(step)
    }

    fn dispatch(&self, batch: &Batch<'_>) -> Result<()> {
        batch.launches.iter().try_for_each(|launch| self.launcher.enqueue(launch, batch))
    }

    fn read(&self, buffer: &Buffer, bytes: u64) -> Pending<HostData> {
        let (card, buffer) = (self.card.clone(), buffer.clone());
        waiting(move || card.download(Lease::of(&buffer)?, bytes))
    }

    fn finish(&self) -> Pending<()> {
        let card = self.card.clone();
        waiting(move || card.synchronize())
    }
}
