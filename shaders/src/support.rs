//! What a shader cannot do, each with a reason that a user can act on.

use warpweft_core::kernel::{Fused, Instr, Kernel, Program, Register, Step, ValueId};
use warpweft_core::{BinaryOp, DType, UnaryOp};

use crate::arithmetic::op_name;
use crate::{Dispatch, Job, Target};

/// The most of anything that a shader counts. The margin lets an index run past the end.
const MAX_COUNT: u64 = (1 << 32) - (1 << 25);

/// The most turns that all the loops of one invocation may take together.
/// lavapipe silently leaves them at 65,535, and real GPUs have watchdogs.
pub const MAX_TURNS: u64 = 48_000;

/// The most members that WGSL guarantees in a struct.
const MAX_PARAMETERS: usize = 1023;

/// Whether a kernel has an `f64` anywhere.
pub fn uses_f64(kernel: &Kernel) -> bool {
    kernel.program.values.iter().any(|value| value.register == Register::F64)
        || kernel.inputs.iter().chain(&kernel.outputs).any(|binding| binding.dtype == DType::F64)
}

fn check_f64(is_used: bool, target: &Target) -> Result<(), String> {
    if is_used && !target.float64 {
        return Err("this device has no f64 in shaders".to_owned());
    }
    Ok(())
}

/// Checks the types and sizes of a step's buffers.
pub fn check_buffers(step: &Step, target: &Target) -> Result<(), String> {
    step.inputs().iter().chain(step.outputs()).try_for_each(|binding| {
        check_f64(binding.dtype == DType::F64, target)?;
        check_bytes("a buffer", binding.bytes(), target)
    })
}

/// Checks a kernel's operations and sizes.
pub fn check_fused(step: &Fused, target: &Target) -> Result<(), String> {
    let kernel = &step.kernel;
    check_f64(uses_f64(kernel), target)?;
    let mut doubles = kernel.program.values.iter().filter(|it| it.register == Register::F64);
    if let Some(op) = doubles.find_map(|value| lacks_f64_accuracy(value.instr)) {
        return Err(format!("shaders cannot compute {op} to f64 accuracy"));
    }
    check_count("results", kernel.rows())?;
    check_count("elements in one reduction", kernel.row_length())?;
    check_count("elements in one dot product", step.matmul.as_ref().map_or(1, |it| it.k))?;
    kernel.gather_axes.iter().try_for_each(|axis| check_count("positions to index", axis.length))
}

/// Checks what shows only once the variant is chosen.
pub fn check_job(job: &Job, target: &Target) -> Result<(), String> {
    let most = |count: fn(&Dispatch) -> usize| job.dispatches.iter().map(count).max().unwrap_or(0);
    let bindings = most(|dispatch| dispatch.buffers.len());
    let limit = target.storage_bindings;
    if bindings > limit {
        return Err(format!(
            "{bindings} buffers are over the limit of {limit} (maxStorageBuffersPerShaderStage)"
        ));
    }
    let words = most(|dispatch| dispatch.parameters.len());
    if words > MAX_PARAMETERS {
        return Err(format!("{words} parameters are over the limit of {MAX_PARAMETERS}"));
    }
    let mut scratch = job.scratch_bytes.iter();
    scratch.try_for_each(|&bytes| check_bytes("a buffer of partial results", bytes, target))
}

fn lacks_f64_accuracy(instr: Instr) -> Option<String> {
    use UnaryOp::*;
    match instr {
        Instr::Unary(Neg | Abs | Floor | Ceil | Trunc | Round | Sqrt, _) => None,
        Instr::Unary(op, _) => Some(op_name(op)),
        Instr::Binary(op @ (BinaryOp::Pow | BinaryOp::Rem), ..) => Some(op_name(op)),
        _ => None,
    }
}

fn check_bytes(what: &str, bytes: u64, target: &Target) -> Result<(), String> {
    let limit = target.binding_bytes;
    if bytes <= limit {
        return Ok(());
    }
    Err(format!(
        "{what} of {bytes} bytes is over the binding limit of {limit} bytes \
         (maxStorageBufferBindingSize)"
    ))
}

/// Checks that a `u32` can count `what`.
pub fn check_count(what: &str, count: u64) -> Result<(), String> {
    if count <= MAX_COUNT {
        return Ok(());
    }
    Err(format!("{count} {what} are over the limit of {MAX_COUNT} for 32-bit indices"))
}

/// Checks the turns of one invocation's loops.
pub fn check_turns(turns: u64) -> Result<(), String> {
    if turns <= MAX_TURNS {
        return Ok(());
    }
    Err(format!("an invocation could loop {turns} times, which is over the limit of {MAX_TURNS}"))
}

/// The most turns of the library's loops that computing `values` once can take.
pub fn turns(program: &Program, values: impl IntoIterator<Item = ValueId>) -> u64 {
    use {BinaryOp::*, Register::*};
    let turns = |id: ValueId| match (program.values[id].instr, program.values[id].register) {
        (Instr::Binary(Div | Rem | Pow, ..), I64 | U64) => 65,
        (Instr::Binary(Rem, ..), F32) | (Instr::Binary(Pow, ..), I32 | U32) => 33,
        (Instr::Reduce(..), _) => 9,
        (Instr::Gather { .. }, _) => 1,
        _ => 0,
    };
    values.into_iter().map(turns).sum()
}
