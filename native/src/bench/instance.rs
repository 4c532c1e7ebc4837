//! A workload that has been set up: how to call it, and what it must give.

use warpweft::{DType, Device, Tensor, compile};

use super::variant::{Input, Variant};
use crate::{Failure, Result};

/// Elements of each output that are checked, spread from its first to its last.
const CHECKED: usize = 509;
const RTOL: f64 = 1e-5;
/// What the tolerances are multiplied by for a result in double precision.
const DOUBLE_TOLERANCE: f64 = 1e-6;

/// A name, and what sets the workload up.
pub type Workload = (&'static str, fn(Variant) -> Instance);

pub struct Instance {
    pub call: Call,
    /// The right value of an output at a row-major position. A complex value takes two.
    pub expected: Box<dyn Fn(usize, usize) -> f64>,
    /// The error allowed beside [`RTOL`], for results that are a difference of larger terms.
    pub atol: f64,
    /// The work. A multiply-add counts as one operation, and so do a comparison and a function.
    pub operations: usize,
}

/// A computation with its inputs.
pub struct Call {
    pub inputs: Vec<Input>,
    /// Builds the outputs afresh.
    pub build: Box<dyn Fn() -> warpweft::Result<Vec<Tensor>>>,
}

impl Call {
    pub fn lazy<const N: usize>(
        inputs: [Input; N],
        compute: impl Fn([Tensor; N]) -> Vec<Tensor> + 'static,
    ) -> Call {
        Call {
            inputs: inputs.to_vec(),
            build: Box::new(move || {
                Ok(compute(inputs.each_ref().map(|input| input.view.of(&input.stored))))
            }),
        }
    }

    pub fn compiled<const N: usize>(
        inputs: [Input; N],
        compute: fn([Tensor; N]) -> Vec<Tensor>,
    ) -> Call {
        let views = inputs.each_ref().map(|input| input.view);
        let function = compile(move |stored: [Tensor; N]| {
            compute(std::array::from_fn(|at| views[at].of(&stored[at])))
        });
        Call {
            inputs: inputs.to_vec(),
            build: Box::new(move || function.try_call(inputs.iter().map(|input| &input.stored))),
        }
    }

    /// What is timed: it builds the outputs, computes them and waits.
    pub fn run(&self, device: &Device) -> Result<Vec<Tensor>> {
        let outputs = (self.build)()?;
        warpweft::eval(&outputs)?;
        device.synchronize()?;
        Ok(outputs)
    }
}

impl Instance {
    /// Checks the outputs. It returns, for each, the positions checked and the right values there.
    pub fn check(&self, name: &str, outputs: &[Tensor]) -> Result<Vec<Vec<(usize, f64)>>> {
        let check = |(output, tensor): (usize, &Tensor)| {
            let parts = if tensor.dtype()?.is_complex() {
                Tensor::stack([tensor.real(), tensor.imag()], -1)
            } else {
                tensor.clone()
            };
            let (samples, tolerance) = match parts.dtype()? {
                DType::F64 => (sampled(&parts.to_vec::<f64>()?), DOUBLE_TOLERANCE),
                _ => (sampled(&parts.astype(DType::F32).to_vec::<f32>()?), 1.0),
            };
            let check_one = |(position, got): (usize, f64)| {
                let expected = (self.expected)(output, position);
                if (got - expected).abs() <= tolerance * (self.atol + RTOL * expected.abs()) {
                    return Ok((position, expected));
                }
                Err(Failure::Check(format!(
                    "{name}: output {output} has {got} at position {position}, not {expected}"
                )))
            };
            samples.into_iter().map(check_one).collect()
        };
        outputs.iter().enumerate().map(check).collect()
    }
}

fn sampled<T: Copy + Into<f64>>(values: &[T]) -> Vec<(usize, f64)> {
    let count = CHECKED.min(values.len());
    let positions = (0..count).map(|sample| sample * (values.len() - 1) / (count - 1).max(1));
    positions.map(|position| (position, values[position].into())).collect()
}
