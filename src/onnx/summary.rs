//! What a model's file holds, for `warpweft show`. It needs nothing in the model to be supported.

use std::collections::BTreeMap;
use std::path::Path;

use super::disk::read_model;
use super::import::order_inputs;
use super::model::FORMAT;
use super::ports::{Dim, dim};
use super::proto::{GraphProto, ValueInfo};
use super::tensors::{element_type, supported_type};
use super::{functions, support};
use crate::files::Source;
use crate::{ErrorKind, Result};

/// A model as its file declares it, with the calls of its own functions expanded.
#[derive(Debug, Default)]
pub struct Summary {
    /// The version of the standard operators.
    pub opset: Option<i64>,
    /// The inputs that a run needs.
    pub inputs: Vec<Declared>,
    /// The outputs.
    pub outputs: Vec<Declared>,
    /// The number of nodes of each operator, in the bodies of loops and branches too.
    pub operators: BTreeMap<String, usize>,
    /// The constants of each element type.
    pub weights: BTreeMap<String, Weights>,
    /// The operators and features that keep it from loading.
    pub unsupported: Vec<String>,
}

/// An input or output of any type.
#[derive(Debug)]
pub struct Declared {
    pub name: String,
    /// The element type's name, or what it is if it has none here.
    pub dtype: String,
    pub shape: Option<Vec<Dim>>,
}

/// The size of some tensors together.
#[derive(Debug, Default)]
pub struct Weights {
    pub elements: u64,
    pub bytes: u64,
}

impl Declared {
    fn of(info: &ValueInfo) -> Declared {
        let tensor = info.r#type.as_ref().and_then(|declared| declared.tensor_type.as_ref());
        let dtype = match info.r#type.as_ref().and_then(|declared| declared.other.as_ref()) {
            Some(other) => other.name().into(),
            None => element_type(tensor.map_or(0, |tensor| tensor.elem_type.into()))
                .map_or_else(|name| name, |dtype| dtype.name().into()),
        };
        let shape = tensor.and_then(|tensor| Some(tensor.shape.as_ref()?.dim.iter().map(dim)));
        Declared { name: info.name.clone(), dtype, shape: shape.map(Iterator::collect) }
    }
}

impl Summary {
    /// Reads the `.onnx` file at `path`, but not its external data.
    pub fn load(path: &Path) -> Result<Summary> {
        let source = Source::at(path, FORMAT);
        let mut model = read_model(path, &source)?;
        let mut graph = model.graph.take().ok_or_else(|| source.invalid("it has no graph"))?;
        functions::expand(&mut graph, &model.functions, &source)?;
        order_inputs(&mut graph, false);
        let mut summary = Summary {
            opset: model.opset(),
            inputs: graph.input.iter().map(Declared::of).collect(),
            outputs: graph.output.iter().map(Declared::of).collect(),
            ..Summary::default()
        };
        if let Err(error) = support::check(&graph, model.opset(), true)
            && let ErrorKind::UnsupportedOperators { operators } = error.kind()
        {
            summary.unsupported.clone_from(operators);
        }
        summary.count(&graph);
        Ok(summary)
    }

    fn count(&mut self, graph: &GraphProto) {
        for node in &graph.node {
            *self.operators.entry(support::full_name(node)).or_default() += 1;
            node.attribute.iter().flat_map(|it| &it.g).for_each(|body| self.count(body));
        }
        for tensor in support::tensors(graph) {
            let lengths = tensor.dims.iter().map(|&length| length.max(0) as u64);
            let elements = lengths.fold(1, u64::saturating_mul);
            let (name, bytes) = match supported_type(tensor) {
                Ok(dtype) => (dtype.name().into(), elements.saturating_mul(dtype.size() as u64)),
                Err(name) => (name, tensor.raw_data.len() as u64),
            };
            let sum = self.weights.entry(name).or_default();
            sum.elements = sum.elements.saturating_add(elements);
            sum.bytes = sum.bytes.saturating_add(bytes);
        }
    }
}
