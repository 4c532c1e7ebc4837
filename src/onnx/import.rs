//! Turns the bytes of a model into a [`Graph`], or says why they are not one that can run.

use std::collections::{HashMap, HashSet};

use prost::Message;
use prost::bytes::Buf;

use super::graph::{Graph, Node, Slot};
use super::operators::{Attribute, find};
use super::ports::Port;
use super::proto::{
    AttributeProto, AttributeType, GraphProto, ModelProto, NodeProto, ValueInfo, is_standard,
};
use super::value::{Value, constant};
use super::{support, tensors};
use crate::files::host::HostArray;
use crate::files::{Source, recognise};
use crate::{ErrorKind, Result};

/// Decodes a protobuf message. From [`prost::bytes::Bytes`], tensors' data is not copied.
pub fn decode<M: Message + Default>(bytes: impl Buf, source: &Source) -> Result<M> {
    if let Some(reason) = recognise(bytes.chunk()) {
        return Err(source.invalid(reason));
    }
    M::decode(bytes).map_err(|error| {
        source.invalid(format!("it is truncated, damaged or of another format ({error})"))
    })
}

pub fn import(bytes: impl Buf, source: &Source) -> Result<Graph> {
    let model: ModelProto = decode(bytes, source)?;
    let graph = model.graph.filter(|graph| !graph.output.is_empty());
    let graph = graph.ok_or_else(|| source.invalid("it has no graph with outputs"))?;
    let opset =
        model.opset_import.iter().find(|set| is_standard(&set.domain)).map(|set| set.version);
    support::check(&graph, opset)?;
    let opset = opset.ok_or_else(|| source.invalid("it names no opset, and may be truncated"))?;
    let importer = Importer { source, slots: HashMap::new(), constants: Vec::new() };
    let mut graph = importer.graph(graph, opset)?;
    graph.prepare()?;
    Ok(graph)
}

/// Numbers the values in the order that they are defined.
struct Importer<'a> {
    source: &'a Source,
    slots: HashMap<String, Slot>,
    constants: Vec<Option<Value>>,
}

impl Importer<'_> {
    fn graph(mut self, graph: GraphProto, opset: i64) -> Result<Graph> {
        let sparse = graph.sparse_initializer.iter().map(|tensor| &tensor.values);
        let initialised: HashSet<&str> =
            graph.initializer.iter().chain(sparse).map(|tensor| &*tensor.name).collect();
        let mut inputs = self.ports(&graph.input)?;
        inputs.sort_by_key(|port| initialised.contains(&*port.name));
        let required_inputs = inputs.partition_point(|port| !initialised.contains(&*port.name));
        for port in &inputs {
            self.define(&port.name)?;
        }

        for tensor in graph.initializer {
            self.initialise(&tensor.name, tensors::dense(&tensor, self.source)?)?;
        }
        for tensor in graph.sparse_initializer {
            self.initialise(&tensor.values.name, tensors::sparse(&tensor, self.source)?)?;
        }
        let nodes = (0..graph.node.len()).map(|at| self.node(&graph.node[at], &graph.node[at..]));
        let nodes = nodes.collect::<Result<_>>()?;

        let outputs = self.ports(&graph.output)?;
        let output_slots = outputs.iter().map(|port| self.slot(&port.name, &[]));
        Ok(Graph {
            opset,
            inputs,
            required_inputs,
            output_slots: output_slots.collect::<Result<_>>()?,
            outputs,
            constants: self.constants,
            decides_shape: Vec::new(),
            nodes,
        })
    }

    fn ports(&self, declared: &[ValueInfo]) -> Result<Vec<Port>> {
        let untyped =
            |info: &ValueInfo| self.source.invalid(format!("{:?} has no type", info.name));
        declared.iter().map(|info| Port::declared(info).ok_or_else(|| untyped(info))).collect()
    }

    fn define(&mut self, name: &str) -> Result<Slot> {
        let slot = self.constants.len();
        if self.slots.insert(name.into(), slot).is_some() {
            return Err(self.source.invalid(format!("{name:?} is defined more than once")));
        }
        self.constants.push(None);
        Ok(slot)
    }

    fn initialise(&mut self, name: &str, array: HostArray) -> Result<()> {
        let slot = match self.slots.get(name) {
            Some(&input) if self.constants[input].is_none() => input,
            _ => self.define(name)?,
        };
        self.constants[slot] = Some(Value::known(array));
        Ok(())
    }

    /// The slot of a value that must be defined by now. `later` are the nodes yet to come.
    fn slot(&self, name: &str, later: &[NodeProto]) -> Result<Slot> {
        self.slots.get(name).copied().ok_or_else(|| {
            let is_late = later.iter().flat_map(|node| &node.output).any(|output| output == name);
            self.source.invalid(match is_late {
                true => format!("its nodes are cyclic or out of order: {name:?} is read too early"),
                false => format!("{name:?} is read, but never defined"),
            })
        })
    }

    fn node(&mut self, proto: &NodeProto, later: &[NodeProto]) -> Result<Node> {
        let operator = find(proto).expect("unsupported operators were refused");
        let inputs = proto.input.iter().map(|name| match name.as_str() {
            "" => Ok(None),
            _ => self.slot(name, later).map(Some),
        });
        let inputs: Vec<_> = inputs.collect::<Result<_>>()?;
        let outputs = proto.output.iter().map(|name| match name.as_str() {
            "" => Ok(None),
            _ => self.define(name).map(Some),
        });
        let outputs = outputs.collect::<Result<_>>()?;
        let attributes = proto
            .attribute
            .iter()
            .map(|attribute| Ok((attribute.name.clone(), self.attribute(attribute)?)));
        let attributes = attributes.collect::<Result<_>>()?;
        // A node need not have a name, but its output does.
        let name = proto.output.first().filter(|_| proto.name.is_empty()).unwrap_or(&proto.name);
        let node = Node { name: name.clone(), operator, attributes, inputs, outputs };
        let (got, needed) = (node.inputs.len(), operator.max_inputs);
        if got > needed {
            return Err(node.blame(ErrorKind::Arity { name: "inputs", got, needed }.into()));
        }
        Ok(node)
    }

    fn attribute(&self, proto: &AttributeProto) -> Result<Attribute> {
        Ok(match (proto.r#type(), &proto.t, &proto.sparse_tensor) {
            (AttributeType::Float, ..) => Attribute::Float(proto.f),
            (AttributeType::Int, ..) => Attribute::Int(proto.i),
            (AttributeType::String, ..) => Attribute::String(proto.texts().collect()),
            (AttributeType::Strings, ..) => Attribute::Strings(proto.texts().collect()),
            (AttributeType::Floats, ..) => Attribute::Floats(proto.floats.clone()),
            (AttributeType::Ints, ..) => Attribute::Ints(proto.ints.clone()),
            (AttributeType::Tensor, Some(tensor), _) => {
                Attribute::Tensor(constant(tensors::dense(tensor, self.source)?))
            }
            (AttributeType::SparseTensor, _, Some(tensor)) => {
                Attribute::Tensor(constant(tensors::sparse(tensor, self.source)?))
            }
            _ => Attribute::Other,
        })
    }
}
