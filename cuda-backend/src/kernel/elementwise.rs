//! Kernels with no reduced axes.
//!
//! Neighbouring threads take neighbouring points or quads. A thread's turns go down the axis
//! before the last, so that the cache serves the rows that a stencil or a transpose reads again.

use warpweft_core::kernel::Level;
use warpweft_shaders::{WORKGROUP, put};

use super::bundle::Bundle;
use super::emitter::Emitter;
use crate::job::Job;

/// What a thread should load of each input.
const BYTES_IN_FLIGHT: u64 = 32;
const WARP: u64 = 32;

pub fn add(job: &mut Job, mut emitter: Emitter<'_>) -> Result<(), String> {
    let kernel = emitter.kernel;
    let program = &kernel.program;
    let (uniform, varying): (Vec<_>, Vec<_>) =
        (0..program.values.len()).partition(|&id| program.values[id].level == Level::Uniform);
    let bundle @ Bundle { width, turns } = Bundle::choose(kernel, &varying, BYTES_IN_FLIGHT);

    let rank = kernel.kept.len();
    let (last, walked) = (rank - 1, rank.saturating_sub(2));
    let mut lengths = kernel.kept.clone();
    lengths[last] = lengths[last].div_ceil(width);
    // Turns are this far apart, which leaves room between them for the rest of a warp.
    let reach = lengths[walked];
    let gap = match rank {
        1 => WORKGROUP,
        _ => 1 << (WARP / lengths[last]).min(reach / turns).max(1).ilog2(),
    };
    lengths[walked] = reach.div_ceil(gap * turns) * gap;
    let threads = lengths.iter().product();
    for (name, size) in [("threads", threads), ("reach", reach), ("gap", gap)] {
        emitter.size(name, size);
    }

    put!(
        emitter.code,
        "const Index thread = (Index)blockIdx.x * {WORKGROUP} + threadIdx.x;
        if (thread >= threads) {{
            return;
        }}"
    );
    emitter.split("thread", "place", 0..rank, &lengths);
    put!(
        emitter.code,
        "const Index first = place{walked} + (place{walked} & ~(gap - 1)) * {};",
        turns - 1
    );
    emitter.values(&uniform);
    let enter = |emitter: &mut Emitter<'_>| {
        emitter.code.put("const Index at = first + turn * gap;\nif (at < reach) {");
        for axis in 0..rank {
            let place = if axis == walked { "at" } else { &format!("place{axis}") };
            let scale = if axis == last && width != 1 { &format!(" * {width}") } else { "" };
            put!(emitter.code, "const Index i{axis} = {place}{scale};");
        }
    };
    emitter.bundle(bundle, (&varying, &Vec::from_iter(0..program.stores.len())), enter, |_| {});

    emitter.launch(threads.div_ceil(WORKGROUP))?;
    emitter.finish(job, "Elementwise.", threads);
    Ok(())
}
