//! Copies an operand that cuBLAS cannot read in place into dense row-major matrices.

use warpweft_core::kernel::{
    Access, Binding, Instr, Kernel, Level, Program, Register, Store, Value,
};
use warpweft_core::{DType, UnaryOp};

use super::arguments::View;
use super::{Factor, dense};
use crate::job::Job;
use crate::kernel;

/// Adds a kernel that copies `factor` as `dtype`. With `repeat`, the batch axes that it is
/// broadcast along are written out too.
pub fn pack(job: &mut Job, factor: &Factor, dtype: DType, repeat: bool) -> Result<Factor, String> {
    let Factor { view, binding, slot, .. } = factor;
    let (extent, rank) = (dtype.extent(), factor.lengths.len());
    let is_copied = |&axis: &usize| {
        factor.lengths[axis] != 1 && (repeat || axis + 2 >= rank || view.strides[axis] != 0)
    };
    let mut axes = Vec::from_iter((0..rank).filter(is_copied));
    if axes.is_empty() {
        axes.push(rank - 1);
    }
    let kept = Vec::from_iter(axes.iter().map(|&axis| factor.lengths[axis]));
    let len = kept.iter().try_fold(extent as u64, |len, &length| len.checked_mul(length));
    let len = len.filter(|&len| len <= warpweft_core::MAX_ELEMENTS);
    let packed =
        Binding { dtype: dtype.real(), len: len.ok_or("an operand is too large to copy")? };

    let (mut program, mut accesses) = (Program::default(), Vec::new());
    for part in 0..extent {
        let mut push = |instr| {
            program.values.push(Value { instr, register: Register::of(dtype), level: Level::Row });
            program.values.len() - 1
        };
        let mut value = push(Instr::Load { input: 0, access: accesses.len() });
        if part == 1 && view.conjugate {
            value = push(Instr::Unary(UnaryOp::Neg, value));
        }
        let strides = axes.iter().map(|&axis| view.strides[axis] * extent as i64).collect();
        accesses.push(Access { offset: view.offset * extent as i64 + part as i64, strides });
        program.stores.push(Store { value, output: 0, access: accesses.len(), level: Level::Row });
        accesses.push(dense(&kept, extent, part as i64));
    }

    let mut strides = vec![0; rank];
    axes.iter().zip(dense(&kept, 1, 0).strides).for_each(|(&axis, stride)| strides[axis] = stride);
    let copy = Kernel {
        program,
        kept,
        reduced: Vec::new(),
        accesses,
        gather_axes: Vec::new(),
        scalars: Vec::new(),
        inputs: vec![*binding],
        outputs: vec![packed],
    };
    let scratch = job.scratch(packed.bytes());
    kernel::add(job, &copy, &[*slot], &[scratch])?;
    let view = View { offset: 0, strides, conjugate: false };
    Ok(Factor { view, lengths: factor.lengths.clone(), binding: packed, slot: scratch })
}
