//! Failures of the device come back as errors, and spoil no more than they must.

use std::sync::Arc;

use pollster::block_on;
use warpweft_core::DType::U32;
use warpweft_core::backend::{Backend, Batch, Buffer, HostData, Launch};
use warpweft_core::{ErrorKind, Result};

use super::sketch::{Sketch, open};
use crate::WgpuBackend;

fn upload(backend: &WgpuBackend, word: u32) -> Result<Buffer> {
    backend.write(&(Arc::new(vec![word]) as HostData), true)
}

fn copy(backend: &WgpuBackend, from: &Buffer, to: &Buffer) -> Result<()> {
    let mut sketch = Sketch::new(&[1], &[]);
    let word = sketch.load(U32, &[0], 0, &[0]);
    sketch.store(word);
    let step = backend.prepare(&sketch.step.clone().into())?;
    let launches = [Launch { step: &*step, inputs: &[from], outputs: &[to] }];
    backend.dispatch(&Batch { launches: &launches, scalars: &[], status: None })
}

fn read(backend: &WgpuBackend, buffer: &Buffer) -> Result<u32> {
    Ok(bytemuck::pod_read_unaligned(&block_on(backend.read(buffer, 4))?.bytes()[..4]))
}

#[test]
fn a_failed_dispatch_spoils_its_output_and_what_follows_from_it() {
    let Some(backend) = open(true) else { return };
    let [spoiled, derived, sound] = [1, 2, 3].map(|word| upload(&backend, word).unwrap());
    // WebGPU forbids binding one buffer both to read and to write.
    copy(&backend, &spoiled, &spoiled).unwrap_err();
    copy(&backend, &spoiled, &derived).unwrap_err();
    for buffer in [&spoiled, &derived] {
        let error = read(&backend, buffer).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Device { backend: "wgpu", .. }), "{error}");
    }

    drop((spoiled, derived));
    let reused = backend.allocate(4).unwrap();
    copy(&backend, &sound, &reused).unwrap();
    assert_eq!(read(&backend, &reused).unwrap(), 3);
}

#[test]
fn a_lost_device_fails_every_read() {
    let Some(backend) = open(true) else { return };
    let [from, to] = [1, 2].map(|word| upload(&backend, word).unwrap());
    backend.gpu.device.destroy();
    // Either may fail at once. If not, the reads must.
    copy(&backend, &from, &to).ok();
    let late = upload(&backend, 3);
    for buffer in [from, to].into_iter().chain(late) {
        let error = read(&backend, &buffer).unwrap_err();
        assert!(error.to_string().contains("the device was lost"), "{error}");
    }
    block_on(backend.finish()).unwrap_err();
}

#[test]
fn uploads_may_be_evicted_before_they_are_sent() {
    let Some(backend) = open(true) else { return };
    let buffers: Vec<Buffer> = (0..3000).map(|word| upload(&backend, word).unwrap()).collect();
    let held = backend.counters().bytes_held;
    drop(buffers);
    assert!(backend.counters().bytes_held < held);
    assert_eq!(read(&backend, &upload(&backend, 7).unwrap()).unwrap(), 7);
}

#[test]
fn a_long_loop_without_reads_keeps_its_order() {
    let Some(backend) = open(true) else { return };
    let mut latest = upload(&backend, 5).unwrap();
    for _ in 0..500 {
        let next = upload(&backend, 0).unwrap();
        copy(&backend, &latest, &next).unwrap();
        latest = next;
    }
    assert_eq!(read(&backend, &latest).unwrap(), 5);
    assert_eq!(backend.counters().buffers_created, 4, "two words, parameters and a readback");
}
