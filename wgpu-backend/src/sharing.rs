//! Lets other code use this backend's device: to read its buffers, fill new ones and lend its own.

use std::sync::Arc;

use futures_channel::oneshot;
use warpweft_core::backend::Buffer;
use warpweft_core::{Error, ErrorKind, Result};

use crate::WgpuBackend;
use crate::gpu::Stakes;
use crate::health::Health;
use crate::pool::{Lease, Purpose};

/// Shaders read whole groups of four elements, which take up to this many bytes.
const QUAD_BYTES: u64 = 32;

impl WgpuBackend {
    /// The device, for work that this backend watches.
    pub fn device(&self) -> &wgpu::Device {
        &self.gpu.device
    }

    /// The device and its queue, for other code. Its mistakes must not spoil the whole device.
    pub fn share(&self) -> (wgpu::Device, wgpu::Queue) {
        let log = |error| tracing::error!("uncaptured error on a shared wgpu device: {error}");
        self.gpu.on_first_share.call_once(|| self.gpu.device.on_uncaptured_error(Arc::new(log)));
        (self.gpu.device.clone(), self.gpu.queue.clone())
    }

    /// wgpu's handle to a buffer, unless it is known to be spoiled.
    pub fn raw_buffer(&self, buffer: &Buffer) -> Result<wgpu::Buffer> {
        let lease = Lease::of(buffer)?;
        self.gpu.check()?;
        lease.sources().iter().try_for_each(|source| source.check())?;
        Ok(lease.block.raw.clone())
    }

    /// A buffer of at least `bytes` that the commands which `fill` submits will write.
    pub fn filled(
        &self,
        bytes: u64,
        fill: impl FnOnce(&wgpu::Device, &wgpu::Queue, &wgpu::Buffer),
    ) -> Result<Buffer> {
        let lease = self.pool.lease(Purpose::Storage, bytes)?;
        let stakes = Stakes {
            sources: lease.sources().into(),
            targets: vec![lease.contents.clone()],
            bytes,
        };
        self.gpu.watch(stakes, || fill(&self.gpu.device, &self.gpu.queue, &lease.block.raw))?;
        self.gpu.submitted();
        Ok(Arc::new(lease))
    }

    /// An app's own buffer as one of this backend's, with values in its first `bytes`.
    pub fn wrap(&self, source: &wgpu::Buffer, bytes: u64) -> Result<Buffer> {
        if !source.usage().contains(wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC) {
            let needed = "created with the usages STORAGE and COPY_SRC";
            return Err(bad_argument("source", "not usable in place".into(), needed));
        }
        let (size, padded) = (source.size(), bytes.next_multiple_of(QUAD_BYTES));
        if size < padded {
            let value = format!("{size} bytes long, with {bytes} of values");
            return Err(bad_argument(
                "source",
                value,
                "long enough to pad them to a multiple of 32",
            ));
        }
        Ok(Arc::new(self.pool.borrow(source.clone(), padded)))
    }

    /// Submits the copy from `buffer` that `encode` records. The future says if it was accepted.
    pub fn copy_out(
        &self,
        buffer: &Buffer,
        encode: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<impl Future<Output = Result<()>> + 'static> {
        let (lease, copy) = (Lease::of(buffer)?, Health::default());
        let stakes =
            Stakes { sources: lease.sources().into(), targets: vec![copy.clone()], bytes: 0 };
        self.gpu.watch(stakes, || {
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            encode(&mut encoder, &lease.block.raw);
            self.gpu.queue.submit([encoder.finish()]);
        })?;
        self.gpu.submitted();
        let (reporting, reported) = oneshot::channel::<()>();
        self.gpu.in_order(async move { drop(reporting) });
        Ok(async move {
            reported.await.ok();
            copy.check()
        })
    }
}

fn bad_argument(name: &'static str, value: String, needed: &'static str) -> Error {
    ErrorKind::Argument { name, value, needed }.into()
}

/// The size of the copy that takes `bytes` from `offset` in a buffer of this `size`.
pub fn check_copy(size: u64, is_copyable: bool, offset: u64, bytes: u64) -> Result<u64> {
    let words = bytes.next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT);
    if !is_copyable {
        Err(bad_argument("source", "not copyable".into(), "created with the usage COPY_SRC"))
    } else if !offset.is_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT) {
        Err(bad_argument("offset", offset.to_string(), "a multiple of 4"))
    } else if offset.checked_add(words).is_none_or(|end| end > size) {
        let value = format!("{size} bytes long, with {words} to copy from offset {offset}");
        Err(bad_argument("source", value, "long enough"))
    } else {
        Ok(words)
    }
}

/// Submits a copy from a JavaScript `GPUBuffer` to the start of `target`.
#[cfg(target_arch = "wasm32")]
pub fn copy_from_browser(
    device: &wgpu::Device,
    source: &wgpu::webgpu::GpuBuffer,
    offset: u64,
    target: &wgpu::Buffer,
    bytes: u64,
) -> Result<()> {
    let failed = || crate::gpu::device_error("the browser refused the copy");
    let (device, target) = device.as_webgpu().zip(target.as_webgpu()).ok_or_else(failed)?;
    let encoder = device.create_command_encoder();
    encoder
        .copy_buffer_to_buffer_with_f64_and_f64_and_f64(
            source,
            offset as f64,
            target,
            0.0,
            bytes as f64,
        )
        .map_err(|_| failed())?;
    device.queue().submit(&[encoder.finish()]);
    Ok(())
}
