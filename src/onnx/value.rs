//! The values that flow through a model while it is traced, and the arithmetic done on the host.

use warpweft_core::Number;
use warpweft_core::graph::Node;

use crate::files::host::{HostArray, wait_if_possible};
use crate::{Device, ErrorKind, Result, Tensor, with_device};

/// The most elements of a value that is worked out on the host without need, or that keys a trace.
pub const SMALL: u64 = 4096;

#[derive(Clone)]
pub struct Value {
    pub tensor: Tensor,
    /// Whether its elements are known now, and can be read without a GPU.
    pub is_on_host: bool,
}

/// A tensor of host data. A single element becomes a scalar, which folds and takes no binding.
pub fn constant(array: HostArray) -> Tensor {
    let only = array.numbers().next().filter(|_| array.shape.size() == 1);
    match only {
        Some(number) => Tensor::new(Ok(Node::scalar(number, array.shape, array.dtype))),
        None => array.into_tensor(),
    }
}

/// Computes a tensor that comes from host data alone. The CPU's reads never have to wait.
fn compute_on_host(tensor: &Tensor) -> Result<HostArray> {
    let read = with_device(&Device::cpu(), || HostArray::read(tensor));
    wait_if_possible(read).unwrap_or_else(|| Err(ErrorKind::Traced.into()))
}

impl Value {
    pub fn known(array: HostArray) -> Value {
        Value { tensor: constant(array), is_on_host: true }
    }

    pub fn deferred(tensor: Tensor) -> Value {
        Value { tensor, is_on_host: false }
    }

    /// An op's result from host values. It is computed now if it is small or `decides_shape`.
    pub fn folded(tensor: Tensor, decides_shape: bool) -> Result<Value> {
        let (node, size) = (tensor.node()?, tensor.size()?);
        if node.as_scalar().is_some() || (node.storage().is_some() && size != 1) {
            Ok(Value { tensor, is_on_host: true })
        } else if size <= SMALL || decides_shape {
            compute_on_host(&tensor).map(Value::known)
        } else {
            Ok(Value::deferred(tensor))
        }
    }

    /// The elements of a short list that is on the host.
    fn numbers(&self) -> Result<Vec<Number>> {
        let node = self.tensor.node()?;
        let shape = node.shape().clone();
        if shape.len() > 1 || shape.size() > SMALL {
            return Err(ErrorKind::Shape { shape, needed: "a short list".into() }.into());
        }
        match node.as_scalar() {
            Some(number) => Ok(vec![number; shape.size() as usize]),
            None => Ok(compute_on_host(&self.tensor)?.numbers().collect()),
        }
    }

    /// The elements of a value that is on the host, as lengths, positions or axes.
    pub fn integers(&self) -> Result<Vec<i64>> {
        let dtype = self.tensor.dtype()?;
        let integer = |number| match number {
            Number::Int(value) => Ok(i64::try_from(value).unwrap_or(i64::MAX)),
            _ => Err(ErrorKind::DType { dtype, needed: "integers" }.into()),
        };
        self.numbers()?.into_iter().map(integer).collect()
    }

    /// The elements of a value that is on the host, as scales or thresholds.
    pub fn reals(&self) -> Result<Vec<f64>> {
        Ok(self.numbers()?.into_iter().map(Number::to_f64).collect())
    }
}
