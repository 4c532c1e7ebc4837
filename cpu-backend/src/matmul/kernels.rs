//! Kernels that a matrix product is built from. Each writes one dense output.

use warpweft_core::Strides;
use warpweft_core::kernel::{
    Access, Binding, Instr, Kernel, Level, Program, Register, Store, Value,
};

use crate::interpreter::dense_strides;

/// A kernel that stores the last of its values. Input `i` is read through access `i`.
fn kernel(
    [kept, reduced]: [Vec<u64>; 2],
    inputs: Vec<Binding>,
    mut accesses: Vec<Access>,
    values: &[(Instr, Level)],
    register: Register,
) -> Kernel {
    let mut strides = dense_strides(&kept);
    strides.resize(kept.len() + reduced.len(), 0);
    accesses.push(Access { offset: 0, strides });
    let store =
        Store { value: values.len() - 1, output: 0, access: inputs.len(), level: Level::Row };
    let values = values.iter().map(|&(instr, level)| Value { instr, register, level }).collect();
    let outputs = vec![Binding { dtype: register.dtype(), len: kept.iter().product() }];
    let program = Program { values, stores: vec![store] };
    Kernel {
        program,
        kept,
        reduced,
        accesses,
        gather_axes: vec![],
        scalars: vec![],
        inputs,
        outputs,
    }
}

/// An operand widened to its register type, and where its elements then are.
/// What was broadcast is not repeated.
pub fn dense_copy(input: Binding, access: &Access, lengths: &[u64]) -> (Kernel, Access) {
    let distinct = lengths.iter().zip(&access.strides);
    let kept: Vec<u64> =
        distinct.map(|(&length, &stride)| if stride == 0 { 1 } else { length }).collect();
    let dense = dense_strides(&kept).into_iter().zip(&access.strides);
    let strides: Strides =
        dense.map(|(dense, &stride)| if stride == 0 { 0 } else { dense }).collect();
    let load = [(Instr::Load { input: 0, access: 0 }, Level::Row)];
    let copy =
        kernel([kept, vec![]], vec![input], vec![access.clone()], &load, Register::of(input.dtype));
    (copy, Access { offset: 0, strides })
}

/// Stores a product as it is.
pub fn plain_store(kept: Vec<u64>, register: Register) -> Kernel {
    kernel([kept, vec![]], vec![], vec![], &[(Instr::Product { part: 0 }, Level::Row)], register)
}
