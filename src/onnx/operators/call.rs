//! What a lowering sees of its node: the inputs, the attributes and the model's opset.

use std::collections::BTreeMap;

use warpweft_core::Number;

use super::Body;
use crate::axes::resolve_axis;
use crate::onnx::tensors::element_type;
use crate::onnx::unsupported;
use crate::onnx::value::Value;
use crate::{DType, Error, ErrorKind, Result, Tensor};

pub enum Attribute {
    Float(f32),
    Int(i64),
    String(String),
    Floats(Vec<f32>),
    Ints(Vec<i64>),
    Strings(Vec<String>),
    Tensor(Tensor),
    Graph(Box<Body>),
    /// Of a kind that no lowering reads.
    Other,
}

pub type Attributes = BTreeMap<String, Attribute>;

pub struct Call<'a> {
    pub opset: i64,
    pub attributes: &'a Attributes,
    /// `None` where an optional one is left out.
    pub inputs: Vec<Option<&'a Value>>,
    /// How many outputs the node has, counting optional ones that are left out before the last.
    pub outputs: usize,
}

/// The graph fills in which node it is.
pub fn bad_node(reason: impl Into<String>) -> Error {
    ErrorKind::ModelNode { node: String::new(), operator: String::new(), reason: reason.into() }
        .into()
}

/// An attribute or input that has no default.
pub fn required<T>(name: &'static str, found: Option<T>) -> Result<T> {
    found.ok_or_else(|| bad_node(format!("`{name}` is missing")))
}

/// An axis attribute as the tensor ops take it. One too large to convert stays out of range.
pub fn to_axis(axis: i64) -> isize {
    isize::try_from(axis).unwrap_or(isize::MAX)
}

/// An attribute or input that counts something.
pub fn to_length(name: &'static str, value: i64) -> Result<usize> {
    usize::try_from(value).map_err(|_| bad_node(format!("`{name}` has {value}, not a length")))
}

impl<'a> Call<'a> {
    fn value(&self, position: usize) -> Option<&Value> {
        *self.inputs.get(position)?
    }

    pub fn optional_input(&self, position: usize) -> Option<&Tensor> {
        self.value(position).map(|value| &value.tensor)
    }

    pub fn input(&self, position: usize) -> Result<&Tensor> {
        self.optional_input(position)
            .ok_or_else(|| bad_node(format!("input {position} is missing")))
    }

    /// Refuses inputs of mixed types, which the tensor ops would promote and ONNX does not.
    pub fn require_one_type(&self) -> Result<()> {
        let mut present = (0..self.inputs.len()).filter(|&at| at == 0 || self.value(at).is_some());
        present.try_for_each(|at| self.alike(0, at).map(drop))
    }

    /// Two inputs that are of one type.
    pub fn alike(&self, first: usize, second: usize) -> Result<(&Tensor, &Tensor)> {
        let (first, second) = (self.input(first)?, self.input(second)?);
        match (first.dtype()?, second.dtype()?) {
            (one, other) if one == other => Ok((first, second)),
            (one, other) => Err(bad_node(format!("its inputs mix {one} and {other}"))),
        }
    }

    /// The first two inputs. They and any others are of one type.
    pub fn pair(&self) -> Result<(&Tensor, &Tensor)> {
        self.require_one_type()?;
        self.alike(0, 1)
    }

    fn attribute<T>(
        &self,
        name: &'static str,
        needed: &'static str,
        read: fn(&'a Attribute) -> Option<T>,
    ) -> Result<Option<T>> {
        let checked =
            |found| read(found).ok_or_else(|| bad_node(format!("`{name}` is not {needed}")));
        self.attributes.get(name).map(checked).transpose()
    }

    pub fn int(&self, name: &'static str) -> Result<Option<i64>> {
        self.attribute(name, "an integer", |found| match *found {
            Attribute::Int(value) => Some(value),
            _ => None,
        })
    }

    pub fn flag(&self, name: &'static str, default: bool) -> Result<bool> {
        Ok(self.int(name)?.map_or(default, |value| value != 0))
    }

    pub fn float(&self, name: &'static str) -> Result<Option<f32>> {
        self.attribute(name, "a float", |found| match *found {
            Attribute::Float(value) => Some(value),
            _ => None,
        })
    }

    pub fn ints(&self, name: &'static str) -> Result<Option<Vec<i64>>> {
        self.attribute(name, "a list of integers", |found| match found {
            Attribute::Ints(values) => Some(values.clone()),
            _ => None,
        })
    }

    pub fn floats(&self, name: &'static str) -> Result<Option<Vec<f32>>> {
        self.attribute(name, "a list of floats", |found| match found {
            Attribute::Floats(values) => Some(values.clone()),
            _ => None,
        })
    }

    pub fn string(&self, name: &'static str) -> Result<Option<&'a str>> {
        self.attribute(name, "a string", |found| match found {
            Attribute::String(text) => Some(&**text),
            _ => None,
        })
    }

    pub fn strings(&self, name: &'static str) -> Result<Option<&'a [String]>> {
        self.attribute(name, "a list of strings", |found| match found {
            Attribute::Strings(texts) => Some(&**texts),
            _ => None,
        })
    }

    /// The element type that an attribute names.
    pub fn element_type(&self, name: &'static str) -> Result<Option<DType>> {
        self.int(name)?.map(element_type).transpose().map_err(|name| unsupported([name]))
    }

    /// The attribute `axis`, as a position among the first input's axes.
    pub fn axis(&self, default: i64) -> Result<usize> {
        resolve_axis(to_axis(self.int("axis")?.unwrap_or(default)), self.input(0)?.ndim()?)
    }

    /// [`Call::integers`] for numbers of any type.
    pub fn reals(&self, name: &'static str, position: usize) -> Result<Option<Vec<f64>>> {
        match self.value(position) {
            Some(input) => input.reals().map(Some),
            None => Ok(self.floats(name)?.map(|list| list.into_iter().map(f64::from).collect())),
        }
    }

    /// A list that is the input at `position`, or in older opsets the attribute `name`. The
    /// operator's entry in the table must have that input among its `shape_operands`.
    pub fn integers(&self, name: &'static str, position: usize) -> Result<Option<Vec<i64>>> {
        match (self.value(position), self.ints(name)?) {
            (Some(_), Some(_)) => {
                Err(bad_node(format!("`{name}` is both an input and an attribute")))
            }
            (Some(input), None) => input.integers().map(Some),
            (None, attribute) => Ok(attribute),
        }
    }

    /// [`Call::integers`] that are lengths.
    pub fn lengths(&self, name: &'static str, position: usize) -> Result<Option<Vec<usize>>> {
        let lengths = |list: Vec<i64>| list.into_iter().map(|it| to_length(name, it)).collect();
        self.integers(name, position)?.map(lengths).transpose()
    }

    /// [`Call::integers`] for a single one.
    pub fn integer(&self, name: &'static str, position: usize) -> Result<Option<i64>> {
        match self.value(position).map(Value::number).transpose()? {
            Some(Number::Int(value)) => Ok(Some(i64::try_from(value).unwrap_or(i64::MAX))),
            Some(_) => Err(bad_node(format!("`{name}` is not an integer"))),
            None => self.int(name),
        }
    }

    /// [`Call::integer`] that is a length.
    pub fn length(&self, name: &'static str, position: usize) -> Result<Option<usize>> {
        self.integer(name, position)?.map(|value| to_length(name, value)).transpose()
    }

    /// The only element of an input that is among the `shape_operands`.
    pub fn number(&self, position: usize) -> Result<Option<crate::Number>> {
        self.value(position).map(|value| value.number().map(crate::Number)).transpose()
    }

    /// [`Call::number`] as a truth value.
    pub fn truth(&self, position: usize) -> Result<Option<bool>> {
        self.value(position).map(Value::truth).transpose()
    }
}
