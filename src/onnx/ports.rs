//! A model's declared inputs and outputs, and the check of what a caller gives against them.

use std::collections::HashMap;
use std::fmt;

use super::proto::{Dimension, ValueInfo};
use super::tensors::element_type;
use crate::{DType, Error, ErrorKind, Result, Tensor};

/// An input or output, as the model declares it. It prints like `ids: i64 [batch, 128]`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Port {
    /// Its name.
    pub name: String,
    /// Its element type.
    pub dtype: DType,
    /// Its axes, or `None` if even their number is left open.
    pub shape: Option<Vec<Dim>>,
}

/// All of a model's inputs and outputs.
pub struct Ports {
    /// Those that must be given come first.
    pub inputs: Vec<Port>,
    pub required: usize,
    pub outputs: Vec<Port>,
}

/// The declared length of an axis.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dim {
    /// Exactly this.
    Fixed(usize),
    /// Any length, but the same wherever the name is used.
    Named(String),
    /// Any length. It prints as `?`.
    Unknown,
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Dim::Fixed(length) => length.fmt(f),
            Dim::Named(name) => f.pad(name),
            Dim::Unknown => f.pad("?"),
        }
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.dtype)?;
        match &self.shape {
            Some(dims) => write!(f, " [{}]", list(dims)),
            None => f.write_str(" of any shape"),
        }
    }
}

fn list(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

pub fn dim(declared: &Dimension) -> Dim {
    // Exporters also write an open length as -1 or "?".
    match (declared.dim_value.map(usize::try_from), &*declared.dim_param) {
        (Some(Ok(length)), _) => Dim::Fixed(length),
        (_, "" | "?") => Dim::Unknown,
        (_, name) => Dim::Named(name.into()),
    }
}

impl Port {
    /// `None` unless a supported tensor type is declared.
    pub(super) fn declared(info: &ValueInfo) -> Option<Port> {
        let tensor = info.r#type.as_ref()?.tensor_type.as_ref()?;
        Some(Port {
            name: info.name.clone(),
            dtype: element_type(tensor.elem_type.into()).ok()?,
            shape: tensor.shape.as_ref().map(|shape| shape.dim.iter().map(dim).collect()),
        })
    }

    /// `lengths` holds each named length seen so far, with the input that set it.
    fn check<'a>(
        &'a self,
        tensor: &Tensor,
        lengths: &mut HashMap<&'a str, (usize, &'a str)>,
    ) -> Result<()> {
        let (shape, dtype) = (tensor.shape()?, tensor.dtype()?);
        let mismatch = |detail: &str| {
            bad_input(&self.name, format!("is {dtype} {shape}, but the model takes {self}{detail}"))
        };
        if dtype != self.dtype || self.shape.as_ref().is_some_and(|dims| dims.len() != shape.len())
        {
            return Err(mismatch(""));
        }
        for (dim, &length) in self.shape.iter().flatten().zip(shape.iter()) {
            match dim {
                Dim::Fixed(fixed) if *fixed != length => return Err(mismatch("")),
                Dim::Named(name) => {
                    let (known, setter) = *lengths.entry(name).or_insert((length, &self.name));
                    if known != length {
                        return Err(mismatch(&format!(", and {name} is {known} in {setter:?}")));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn bad_input(name: &str, problem: impl Into<String>) -> Error {
    ErrorKind::ModelInput { name: name.into(), problem: problem.into() }.into()
}

/// Checks `given` and puts it in the order of `ports`, of which the first `required` must be there.
pub fn bind<'a>(
    ports: &[Port],
    required: usize,
    given: impl Iterator<Item = (&'a str, &'a Tensor)>,
) -> Result<Vec<Option<&'a Tensor>>> {
    let expected = || match &ports[..required] {
        [] => "the model needs no inputs".into(),
        ports => format!("the model takes {}", list(ports)),
    };
    let mut bound = vec![None; ports.len()];
    for (name, tensor) in given {
        let position = ports.iter().position(|port| port.name == name);
        let unknown = || bad_input(name, format!("is unknown; {}", expected()));
        if bound[position.ok_or_else(unknown)?].replace(tensor).is_some() {
            return Err(bad_input(name, "is given more than once"));
        }
    }
    if let Some(missing) = bound[..required].iter().position(Option::is_none) {
        return Err(bad_input(&ports[missing].name, format!("is missing; {}", expected())));
    }
    let mut lengths = HashMap::new();
    for (port, tensor) in ports.iter().zip(&bound) {
        tensor.map_or(Ok(()), |tensor| port.check(tensor, &mut lengths))?;
    }
    Ok(bound)
}
