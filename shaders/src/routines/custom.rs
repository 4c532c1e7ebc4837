//! A user's shader, after a pass that clears its output.

use warpweft_core::routine::{Call, Custom};

use crate::{Dispatch, Job, Shader, Slot, WORKGROUP, Word};

pub fn generate(custom: &Custom, call: &Call) -> Result<Job, String> {
    let mut job = Job::default();
    if custom.is_zeroed {
        let clear = job.shader(include_wgsl!("../../wgsl/zeros.wgsl").to_owned(), 0, 1);
        let quads = call.output.bytes().div_ceil(16);
        job.dispatch(clear, quads.div_ceil(WORKGROUP), &[Slot::Output(0)], &[quads])?;
    }
    let inputs = call.inputs.iter().enumerate();
    let inputs = inputs.map(|(position, input)| (Slot::Input(position), 0..input.bytes()));
    let outputs = custom.parts.iter().map(|part| (Slot::Output(0), part.clone()));
    let (buffers, ranges) = inputs.chain(outputs).unzip();
    job.dispatches.push(Dispatch {
        shader: job.shaders.len(),
        groups: custom.workgroups,
        parameters: custom.parameters.iter().copied().map(Word::Fixed).collect(),
        buffers,
        ranges,
    });
    job.shaders.push(Shader {
        source: custom.source.to_string(),
        reads: call.inputs.len(),
        writes: custom.parts.len(),
        is_custom: true,
    });
    Ok(job)
}
