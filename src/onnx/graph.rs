//! A checked model as a list of nodes over numbered values, and its lowering to tensor ops.

use super::operators::{Attributes, Call, Operator};
use super::ports::Port;
use super::value::Value;
use crate::{Error, ErrorKind, Result, Tensor};

/// A value's place in a table of all the model's values.
pub type Slot = usize;

pub struct Node {
    pub name: String,
    pub operator: &'static Operator,
    pub attributes: Attributes,
    /// `None` where an optional one is left out.
    pub inputs: Vec<Option<Slot>>,
    pub outputs: Vec<Option<Slot>>,
}

pub struct Graph {
    pub opset: i64,
    /// Those that must be given come first.
    pub inputs: Vec<Port>,
    pub required_inputs: usize,
    pub outputs: Vec<Port>,
    pub output_slots: Vec<Slot>,
    /// The weights, and the defaults of inputs. Input `i` has slot `i`.
    pub constants: Vec<Option<Value>>,
    /// For each slot, whether a shape depends on its elements.
    pub decides_shape: Vec<bool>,
    /// Each follows those that it reads.
    pub nodes: Vec<Node>,
}

impl Node {
    /// Names this node as the place where `error` arose.
    pub fn blame(&self, error: Error) -> Error {
        let reason = match error.kind() {
            ErrorKind::ModelNode { reason, .. } => reason.clone(),
            _ => error.to_string(),
        };
        let (node, operator) = (self.name.clone(), self.operator.name.into());
        ErrorKind::ModelNode { node, operator, reason }.into()
    }
}

impl Graph {
    /// Drops the nodes that no output needs, finds the values that decide shapes, and lowers the
    /// nodes that read only weights, so that all traces share their results.
    pub fn prepare(&mut self) -> Result<()> {
        let mut is_used = vec![false; self.constants.len()];
        self.decides_shape = is_used.clone();
        self.output_slots.iter().for_each(|&slot| is_used[slot] = true);
        let mut live = Vec::new();
        for node in std::mem::take(&mut self.nodes).into_iter().rev() {
            if node.outputs.iter().flatten().any(|&slot| is_used[slot]) {
                node.inputs.iter().flatten().for_each(|&slot| is_used[slot] = true);
                self.mark_shape_operands(&node);
                live.push(node);
            }
        }

        let mut values = std::mem::take(&mut self.constants);
        for node in live.into_iter().rev() {
            let is_constant = |&slot: &Slot| slot >= self.inputs.len() && values[slot].is_some();
            if node.inputs.iter().flatten().all(is_constant) {
                self.apply(&node, &mut values).map_err(|error| node.blame(error))?;
            } else {
                self.nodes.push(node);
            }
        }

        // A weight that only those nodes read is now held by their results, if at all.
        let read = self.nodes.iter().flat_map(|node| node.inputs.iter().flatten());
        self.constants = vec![None; values.len()];
        read.chain(&self.output_slots)
            .for_each(|&slot| self.constants[slot] = values[slot].clone());
        Ok(())
    }

    fn mark_shape_operands(&mut self, node: &Node) {
        let passes_on = !node.operator.reads_only_shapes
            && node.outputs.iter().flatten().any(|&slot| self.decides_shape[slot]);
        for (position, slot) in node.inputs.iter().enumerate() {
            if let Some(slot) = *slot {
                self.decides_shape[slot] |=
                    passes_on || node.operator.shape_operands.contains(&position);
            }
        }
    }

    /// The outputs, as lazy tensors. An input that is `None` takes its default.
    pub fn lower(&self, inputs: impl Iterator<Item = Option<Value>>) -> Result<Vec<Tensor>> {
        let mut values = self.constants.clone();
        for (slot, given) in values.iter_mut().zip(inputs) {
            *slot = given.or(slot.take());
        }
        for node in &self.nodes {
            self.apply(node, &mut values).map_err(|error| node.blame(error))?;
        }
        let output = |(port, &slot): (&Port, &Slot)| {
            let tensor = &values[slot].as_ref().expect("each output is defined").tensor;
            let dtype = tensor.dtype()?;
            if dtype != port.dtype {
                let reason = format!("it is declared as {}, but comes out as {dtype}", port.dtype);
                let (node, operator) = (port.name.clone(), "output".into());
                return Err(ErrorKind::ModelNode { node, operator, reason }.into());
            }
            // This copies a scalar, which evaluation would otherwise move off the host.
            Ok(tensor.reshape(tensor.shape()?))
        };
        self.outputs.iter().zip(&self.output_slots).map(output).collect()
    }

    fn apply(&self, node: &Node, values: &mut [Option<Value>]) -> Result<()> {
        let inputs: Vec<_> = node.inputs.iter().map(|&slot| values[slot?].as_ref()).collect();
        let is_from_host = node.operator.reads_only_shapes
            || inputs.iter().flatten().all(|input| input.is_on_host);
        let outputs = node.outputs.len();
        let call = Call { opset: self.opset, attributes: &node.attributes, inputs, outputs };
        let results = (node.operator.lower)(&call)?;
        if node.outputs.len() > results.len() {
            let (got, needed) = (node.outputs.len(), results.len());
            return Err(ErrorKind::Arity { name: "outputs", got, needed }.into());
        }
        for (slot, tensor) in node.outputs.iter().zip(results) {
            let Some(slot) = *slot else { continue };
            tensor.node()?;
            values[slot] = Some(match is_from_host {
                true => Value::folded(tensor, self.decides_shape[slot])?,
                false => Value::deferred(tensor),
            });
        }
        Ok(())
    }
}
