//! The values that flow through a model while it is traced, and the arithmetic done on the host.

use warpweft_core::Number;
use warpweft_core::graph::Node;

use crate::files::host::{HostArray, wait_if_possible};
use crate::{Device, Element, ErrorKind, Result, Tensor, with_device};

/// The most elements of a value that is worked out on the host without need, or that is a list.
pub const SMALL: u64 = 4096;

/// The most elements that are read back because a shape depends on them.
const MAX_FETCHED: u64 = 1 << 20;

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

    pub fn scalar(number: impl Element) -> Value {
        Value { tensor: number.into(), is_on_host: true }
    }

    /// An op's result from host values. It is computed now if it is small.
    pub fn folded(tensor: Tensor) -> Result<Value> {
        let (node, size) = (tensor.node()?, tensor.size()?);
        if node.as_scalar().is_some() || (node.storage().is_some() && size != 1) {
            Ok(Value { tensor, is_on_host: true })
        } else if size <= SMALL && !node.is_traced() {
            compute_on_host(&tensor).map(Value::known)
        } else {
            Ok(Value::deferred(tensor))
        }
    }

    /// Computes a constant on the host now. If that fails, the first run that needs it tries again.
    pub fn settle(&mut self) {
        if let Ok(array) = compute_on_host(&self.tensor) {
            *self = Value::known(array);
        }
    }

    /// The same value on the host. It waits for the device only if it is there.
    pub async fn fetched(&self) -> Result<Value> {
        let shape = self.tensor.shape()?;
        if self.is_on_host || self.tensor.node()?.as_scalar().is_some() {
            Ok(Value { is_on_host: true, ..self.detached() })
        } else if shape.size() <= MAX_FETCHED {
            HostArray::read(&self.tensor).await.map(Value::known)
        } else {
            let needed = format!("at most {MAX_FETCHED} elements in a value that decides a shape");
            Err(ErrorKind::Shape { shape, needed }.into())
        }
    }

    /// A copy that may be evaluated. A scalar itself would stop being one, and leave the host.
    pub fn detached(&self) -> Value {
        let copy = |node: &Node| {
            node.as_scalar().map(|number| Node::scalar(number, node.shape().clone(), node.dtype()))
        };
        match self.tensor.node().ok().and_then(copy) {
            Some(node) => Value { tensor: Tensor::new(Ok(node)), ..*self },
            None => self.clone(),
        }
    }

    /// Bytes that tell a host value from the others of its shape and type.
    pub fn fingerprint(&self) -> Result<Vec<u8>> {
        // The first byte keeps the two forms apart.
        Ok(match self.tensor.node()?.as_scalar() {
            Some(Number::Int(value)) => [&[0][..], &value.to_le_bytes()].concat(),
            Some(number) => [&[0][..], &number.to_f64().to_le_bytes()].concat(),
            None => [&[1], compute_on_host(&self.tensor)?.bytes()].concat(),
        })
    }

    /// The only element of a value that is on the host.
    pub fn number(&self) -> Result<Number> {
        match self.tensor.shape()? {
            shape if shape.size() == 1 => Ok(Value::deferred(self.tensor.flatten()).numbers()?[0]),
            shape => Err(ErrorKind::Shape { shape, needed: "one number".into() }.into()),
        }
    }

    /// Whether the only element of a value that is on the host is true.
    pub fn truth(&self) -> Result<bool> {
        Ok(self.number()?.to_f64() != 0.0)
    }

    /// Whether it is on the host, and all zeros.
    pub fn is_known_zero(&self) -> Result<bool> {
        let is_zero = |number: Number| number.to_f64() == 0.0;
        Ok(match self.tensor.node()?.as_scalar() {
            Some(number) => is_zero(number),
            None => self.is_on_host && compute_on_host(&self.tensor)?.numbers().all(is_zero),
        })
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
