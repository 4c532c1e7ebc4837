//! Prepared steps, and the one submission that runs a batch of them.
//!
//! A step keeps its parameter buffers and its latest bind groups, so a repeated
//! call creates nothing, and uploads only if a scalar has changed.

use std::any::Any;
use std::sync::{Arc, Mutex};

use warpweft_core::backend::{Batch, Launch, PreparedStep};
use warpweft_core::{Result, lock};
use warpweft_shaders::{Dispatch, Job, Slot};

use crate::gpu::{Gpu, Stakes, device_error};
use crate::pipelines::{Compiled, Pipeline, compile_together};
use crate::pool::{Lease, Pool, Purpose};

/// Enough for a loop that alternates between a few sets of buffers.
const BIND_GROUPS_KEPT: usize = 4;

/// A step with its pipelines.
pub struct Prepared {
    can_fault: bool,
    starts_with_copy: bool,
    scratch_bytes: Vec<u64>,
    stages: Vec<Stage>,
}

/// One dispatch of a step.
struct Stage {
    pipeline: Arc<Pipeline>,
    dispatch: Dispatch,
    parameters: Lease,
    memory: Mutex<Memory>,
}

/// What a stage keeps from its earlier launches.
#[derive(Default)]
struct Memory {
    /// The contents of the parameter buffer.
    words: Vec<u32>,
    /// By the ids of their blocks, the most recent first.
    bind_groups: Vec<(Vec<u64>, wgpu::BindGroup)>,
}

impl PreparedStep for Prepared {
    fn can_overwrite(&self) -> bool {
        self.starts_with_copy
    }
}

impl Prepared {
    pub fn new(pool: &Arc<Pool>, pipelines: &[Arc<Pipeline>], job: Job) -> Result<Prepared> {
        let can_fault = job.dispatches.iter().any(|it| it.buffers.contains(&Slot::Status));
        let stage = |dispatch: Dispatch| {
            let parameters =
                pool.lease(Purpose::Parameters, 4 * dispatch.parameters.len() as u64)?;
            let pipeline = pipelines[dispatch.shader].clone();
            Ok(Stage { pipeline, dispatch, parameters, memory: Mutex::default() })
        };
        let stages = job.dispatches.into_iter().map(stage).collect::<Result<_>>()?;
        let Job { starts_with_copy, scratch_bytes, .. } = job;
        Ok(Prepared { can_fault, starts_with_copy, scratch_bytes, stages })
    }

    /// The stages that a launch needs. One that works in place has nothing to copy.
    fn stages_for(&self, launch: &Launch<'_>) -> &[Stage] {
        let is_in_place = self.starts_with_copy && Arc::ptr_eq(launch.inputs[0], launch.outputs[0]);
        &self.stages[usize::from(is_in_place)..]
    }

    fn of<'a>(launch: &Launch<'a>) -> Result<&'a Prepared> {
        let any: &dyn Any = launch.step;
        any.downcast_ref().ok_or_else(|| device_error("it was given another backend's step"))
    }
}

impl Stage {
    /// Brings the parameters up to date, and binds them with `buffers`.
    fn bind(
        &self,
        gpu: &Gpu,
        pipeline: &Compiled,
        buffers: &[&Lease],
        scalars: &[u64],
    ) -> wgpu::BindGroup {
        let mut memory = lock(&self.memory);
        let words = self.dispatch.parameters.iter().map(|word| word.resolve(scalars));
        if !words.clone().eq(memory.words.iter().copied()) {
            memory.words = words.collect();
            let bytes = bytemuck::cast_slice(&memory.words);
            gpu.queue.write_buffer(&self.parameters.block.raw, 0, bytes);
        }

        let ids = buffers.iter().map(|buffer| &buffer.block.id);
        let kept = &mut memory.bind_groups;
        if let Some(position) = kept.iter().position(|(key, _)| key.iter().eq(ids.clone())) {
            kept[..=position].rotate_right(1);
        } else {
            let storage = buffers.iter().enumerate().map(|(position, buffer)| {
                let Some(range) = self.dispatch.ranges.get(position) else {
                    return buffer.binding();
                };
                let size = wgpu::BufferSize::new(range.end - range.start);
                let (buffer, offset) = (&buffer.block.raw, range.start);
                wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size })
            });
            let entries: Vec<_> = (0..)
                .zip([self.parameters.binding()].into_iter().chain(storage))
                .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
                .collect();
            let (layout, entries) = (&pipeline.layout, &entries);
            let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries };
            kept.truncate(BIND_GROUPS_KEPT - 1);
            kept.insert(0, (ids.copied().collect(), gpu.device.create_bind_group(&descriptor)));
        }
        kept[0].1.clone()
    }
}

/// Steps run in order, so the same scratch buffers serve them all.
fn lease_scratch(pool: &Arc<Pool>, steps: &[&Prepared]) -> Result<Vec<Lease>> {
    let largest = |position| steps.iter().filter_map(|step| step.scratch_bytes.get(position)).max();
    (0..).map_while(largest).map(|&bytes| pool.lease(Purpose::Storage, bytes)).collect()
}

/// Runs a batch as one compute pass. A failure spoils all its outputs.
pub fn submit(gpu: &Gpu, pool: &Arc<Pool>, batch: &Batch<'_>) -> Result<()> {
    let steps = batch.launches.iter().map(Prepared::of).collect::<Result<Vec<_>>>()?;
    let status = batch.status.map(Lease::of).transpose()?;
    let scratch = lease_scratch(pool, &steps)?;
    let stages = || steps.iter().zip(batch.launches).flat_map(|(step, it)| step.stages_for(it));
    compile_together(gpu, stages().map(|stage| &*stage.pipeline));

    let mut stakes = Stakes::default();
    let mut bindings = Vec::with_capacity(steps.len());
    for (launch, step) in batch.launches.iter().zip(&steps) {
        let lease = |slot: &Slot| match *slot {
            Slot::Input(position) => Lease::of(launch.inputs[position]),
            Slot::Output(position) => Lease::of(launch.outputs[position]),
            Slot::Status => status.ok_or_else(|| device_error("a step has no status buffer")),
            Slot::Scratch(position) => Ok(&scratch[position]),
        };
        for output in launch.outputs {
            stakes.targets.push(Lease::of(output)?.contents.clone());
        }
        stakes.targets.extend(status.filter(|_| step.can_fault).map(|it| it.contents.clone()));
        for stage in step.stages_for(launch) {
            let buffers = stage.dispatch.buffers.iter().map(lease).collect::<Result<Vec<_>>>()?;
            stakes.sources.extend(buffers.iter().flat_map(|buffer| buffer.sources()));
            let pipeline = stage.pipeline.compiled(gpu)?;
            stakes.sources.push(pipeline.health.clone());
            bindings.push((pipeline, buffers));
        }
    }

    let turn = gpu.take_turn();
    let outcome = gpu.watch(stakes, || {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for (stage, (pipeline, buffers)) in stages().zip(&bindings) {
            pass.set_pipeline(&pipeline.raw);
            pass.set_bind_group(0, &stage.bind(gpu, pipeline, buffers, batch.scalars), &[]);
            let [x, y, z] = stage.dispatch.groups;
            pass.dispatch_workgroups(x, y, z);
        }
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
    });
    if outcome.is_err() {
        stages().for_each(|stage| *lock(&stage.memory) = Memory::default());
    }
    drop(turn);
    outcome?;
    gpu.counters().dispatches += stages().count() as u64;
    gpu.submitted();
    Ok(())
}
