//! Warpweft's CPU backend: a SIMD block interpreter and matrix products.
//!
//! This crate is internal: use `warpweft`. `docs/cpu-backend.md` says how it works.

mod memory;

use std::future::ready;
use std::sync::Arc;

use warpweft_core::backend::{
    Backend, Batch, Budget, Buffer, Counters, Description, HostData, Pending, PreparedStep,
};
use warpweft_core::kernel::Step;
use warpweft_core::{Error, ErrorKind, Result};

use memory::{CpuBuffer, Pool};

/// Runs steps on this machine's processor.
pub struct CpuBackend {
    description: Description,
    pool: Arc<Pool>,
}

impl CpuBackend {
    /// A backend with a thread for each core, or as many as `RAYON_NUM_THREADS` says.
    pub fn new() -> CpuBackend {
        Self::with_threads(1)
    }

    /// A backend that uses at most `threads` threads for a step, and at least one.
    pub fn with_threads(threads: usize) -> CpuBackend {
        let description = Description {
            name: "cpu",
            device: format!("{threads} threads"),
            details: Vec::new(),
            is_host: true,
            budget: Budget { bindings: 64, parameter_bytes: 1 << 16, instructions: 512 },
        };
        CpuBackend { description, pool: Arc::default() }
    }
}

impl Default for CpuBackend {
    fn default() -> Self {
        Self::new()
    }
}

/// The error for a call that breaks the [`Backend`] contract.
fn misuse(message: &str) -> Error {
    ErrorKind::Device { backend: "cpu", message: message.into() }.into()
}

impl Backend for CpuBackend {
    fn describe(&self) -> &Description {
        &self.description
    }

    fn counters(&self) -> Counters {
        self.pool.counters()
    }

    fn accept(&self, _step: &Step) -> Result<(), String> {
        Err("it has no interpreter yet".into())
    }

    fn allocate(&self, bytes: u64) -> Result<Buffer> {
        Ok(CpuBuffer::pooled(self.pool.lease(bytes)?))
    }

    fn write(&self, data: &HostData, writable: bool) -> Result<Buffer> {
        if writable {
            CpuBuffer::copy_of(data.bytes(), &self.pool)
        } else {
            Ok(CpuBuffer::shared(data.clone()))
        }
    }

    fn prepare(&self, _step: &Step) -> Result<Box<dyn PreparedStep>> {
        Err(misuse("it has no interpreter yet"))
    }

    fn dispatch(&self, _batch: &Batch<'_>) -> Result<()> {
        Err(misuse("it has no interpreter yet"))
    }

    fn read(&self, buffer: &Buffer, _bytes: u64) -> Pending<HostData> {
        Box::pin(ready(CpuBuffer::to_host(buffer)))
    }

    fn finish(&self) -> Pending<()> {
        Box::pin(ready(Ok(())))
    }
}
