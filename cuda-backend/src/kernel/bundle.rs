//! How many points a thread takes at once.
//!
//! Memory is kept busy only if each thread has several loads under way. So a thread loads for a
//! few *turns*, each a point or a quad, before it computes any. The choice depends on the
//! program and the variant alone, so that lengths share a kernel.

use warpweft_core::kernel::{Instr, Kernel, Register, Value, ValueId};
use warpweft_core::{BinaryOp, UnaryOp};
use warpweft_shaders::Grid;

/// Turns stop doubling at about this many instructions, which hide the loads by themselves.
const MAX_COST: u64 = 640;
/// A program that costs more than this at each point gains nothing from quads.
const MAX_QUAD_COST: u64 = 400;
/// Elements that wait in registers.
const MAX_LOADED: u64 = 48;

#[derive(Clone, Copy)]
pub struct Bundle {
    /// Points in a turn: 1, or 4 neighbours on the last axis.
    pub width: u64,
    /// A power of two.
    pub turns: u64,
}

impl Bundle {
    /// For a thread that computes `values` at each point, and should load about `bytes` of an input.
    pub fn choose(kernel: &Kernel, values: &[ValueId], bytes: u64) -> Bundle {
        let values = || values.iter().map(|&id| &kernel.program.values[id]);
        let cost: u64 = values().map(cost).sum();
        let loads = values().filter(|value| matches!(value.instr, Instr::Load { .. })).count();
        let width = if cost <= MAX_QUAD_COST && Grid::of(kernel).fits_quads() { 4 } else { 1 };
        let size = kernel.inputs.iter().map(|input| input.dtype.size() as u64).max().unwrap_or(4);
        let points =
            (bytes / size).min(MAX_COST / cost.max(1)).min(MAX_LOADED / loads.max(1) as u64);
        Bundle { width, turns: 1 << (points / width).clamp(1, 8).ilog2() }
    }
}

/// Roughly the number of machine instructions.
fn cost(value: &Value) -> u64 {
    use {BinaryOp::*, UnaryOp::*};
    let heavy = match value.instr {
        Instr::Unary(Sin | Cos, _) | Instr::Binary(Pow | Rem | Philox, ..) => 80,
        Instr::Unary(Exp | Expm1 | Log | Log1p | Log2 | Log10 | Atan | Tanh | Erf, _) => 20,
        Instr::Binary(Div, ..) if !value.register.dtype().is_float() => 30,
        Instr::Unary(Sqrt, _) | Instr::Binary(Div, ..) | Instr::Gather { .. } => 12,
        Instr::Narrow(..) => 4,
        Instr::Scalar { .. } | Instr::Constant { .. } => return 0,
        _ => return 1,
    };
    if matches!(value.register, Register::F64 | Register::I64) { 3 * heavy } else { heavy }
}
