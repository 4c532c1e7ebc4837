//! A checked graph as stages over numbered values, and a run through them.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use super::node::Node;
use super::operators::Lowering;
use super::ports::Port;
use super::stages::{Stage, Work};
use super::value::Value;
use crate::compile::is_tracing;
use crate::{ErrorKind, Explanation, Result, Tensor};

/// A value's number among those of its graph.
pub type Slot = usize;

/// By slot, the weights, what follows from them alone, and the defaults of inputs.
pub type Constants = Arc<[Option<Value>]>;

pub struct Graph {
    /// The declared inputs, then the values that it reads from the graphs around it.
    pub input_slots: Vec<Slot>,
    pub declared_inputs: usize,
    /// `None` where no type is declared, which a node's body may leave out.
    pub outputs: Vec<Option<Port>>,
    pub output_slots: Vec<Slot>,
    /// Where the number of the run goes, if a node draws random numbers.
    pub run_slot: Option<Slot>,
    pub runs: AtomicI64,
    pub constants: Constants,
    pub stages: Vec<Stage>,
}

/// The values of one run or one trace.
pub struct Values<'a> {
    pub constants: &'a [Option<Value>],
    pub own: HashMap<Slot, Value>,
}

impl Values<'_> {
    pub fn get(&self, slot: Slot) -> &Value {
        let found = self.own.get(&slot).or(self.constants[slot].as_ref());
        found.expect("a value is defined before it is read")
    }

    pub fn inputs_of(&self, node: &Node) -> Vec<Option<&Value>> {
        node.inputs.iter().map(|slot| slot.map(|slot| self.get(slot))).collect()
    }

    pub fn store(&mut self, node: &Node, results: Vec<Value>) {
        let named = node.outputs.iter().zip(results);
        self.own.extend(named.filter_map(|(slot, value)| Some(((*slot)?, value))));
    }

    /// Brings a value to the host. A constant can be worked out there already.
    pub async fn fetch(&mut self, slot: Slot) -> Result<()> {
        if let Some(value) = self.own.get_mut(&slot) {
            *value = value.fetched().await?;
        }
        Ok(())
    }

    async fn wait_for(&mut self, node: &Node) -> Result<()> {
        let Lowering::Waiting(run) = node.operator.lowering else {
            unreachable!("the other nodes are traced");
        };
        for slot in node.shape_operands() {
            self.fetch(slot).await?;
        }
        let inputs: Vec<_> =
            self.inputs_of(node).into_iter().map(|input| input.map(Value::detached)).collect();
        let call = node.call(inputs.iter().map(Option::as_ref).collect());
        let results = run(&call).await?;
        node.check_results(results.iter().map(|value| &value.tensor))?;
        self.store(node, results);
        Ok(())
    }
}

impl Graph {
    /// Runs the first `count` stages. An input that is `None` takes its default.
    async fn start(&self, inputs: Vec<Option<Value>>, count: usize) -> Result<Values<'_>> {
        let mut values = Values { constants: &self.constants, own: HashMap::new() };
        for (&slot, given) in self.input_slots.iter().zip(inputs) {
            values.own.extend(given.map(|value| (slot, value)));
        }
        if let Some(slot) = self.run_slot {
            if is_tracing() {
                // Every call of the compiled function would repeat this run's draws.
                return Err(ErrorKind::Traced.into());
            }
            let run = self.runs.fetch_add(1, Ordering::Relaxed);
            values.own.insert(slot, Value::deferred(Tensor::from_slice(&[run], [])));
        }
        for stage in &self.stages[..count] {
            match &stage.work {
                Work::Traced(section) => section.run(&mut values).await?,
                Work::Waiting(node) => {
                    values.wait_for(node).await.map_err(|error| node.blame(error))?;
                }
            }
            for slot in &stage.last_reads {
                values.own.remove(slot);
            }
        }
        Ok(values)
    }

    /// Enqueues a run and gives its outputs. It waits only where a shape or a branch needs data.
    pub async fn run(&self, inputs: Vec<Option<Value>>) -> Result<Vec<Value>> {
        let values = self.start(inputs, self.stages.len()).await?;
        Ok(self.output_slots.iter().map(|&slot| values.get(slot).detached()).collect())
    }

    /// The plan of a graph that is one traced stage. Any other is run instead, to its outputs.
    pub async fn explain_or_run(&self, inputs: Vec<Option<Value>>) -> Result<Option<Explanation>> {
        if let [Stage { work: Work::Traced(section), .. }] = &self.stages[..] {
            return section.explain(&mut self.start(inputs, 0).await?).await.map(Some);
        }
        self.run(inputs).await?.iter().try_for_each(|value| crate::eval([&value.tensor]))?;
        Ok(None)
    }
}
