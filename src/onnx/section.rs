//! Nodes that are traced together, and a bounded cache of the functions compiled from them.

use std::sync::{Arc, Mutex, OnceLock};

use warpweft_core::cache::BoundedCache;
use warpweft_core::lock;

use super::graph::{Constants, Slot, Values};
use super::node::Node;
use super::value::{SMALL, Value};
use crate::{Compiled, DType, Explanation, Result, Shape, Tensor};

/// Compiled functions in each of the two generations of a section's cache.
const VARIANTS: usize = 32;

pub struct Section {
    source: Arc<Source>,
    variants: Mutex<BoundedCache<Vec<Binding>, Arc<Variant>>>,
}

/// What each variant is traced from.
struct Source {
    nodes: Vec<Node>,
    inputs: Vec<Input>,
    outputs: Vec<Slot>,
    constants: Constants,
}

pub struct Input {
    pub slot: Slot,
    pub passing: Passing,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Argument,
    /// A shape depends on its elements, so it is read first.
    Known,
    /// A later stage's shapes may, and then need no read.
    KnownIfOnHost,
}

/// How an input enters a variant.
#[derive(PartialEq, Eq, Hash)]
enum Binding {
    /// It was not given, so its initialiser stands in.
    Default,
    Argument(Shape, DType),
    /// The variant is only for these elements.
    Known(Shape, DType, Vec<u8>),
}

struct Variant {
    function: Compiled,
    /// Each output that tracing worked out on the host. The function returns the others.
    settled: Arc<OnceLock<Vec<Option<Value>>>>,
}

impl Source {
    /// `known` has the inputs that are values of their own, and `passed` says where the arguments go.
    fn compile(self: Arc<Self>, known: Vec<(Slot, Value)>, passed: Vec<Slot>) -> Variant {
        let settled = Arc::new(OnceLock::<Vec<Option<Value>>>::new());
        let on_host = settled.clone();
        let function = Compiled::new(move |arguments| {
            let arguments =
                passed.iter().copied().zip(arguments.iter().cloned().map(Value::deferred));
            let own = known.iter().cloned().chain(arguments).collect();
            let mut values = Values { constants: &self.constants, own };
            for node in &self.nodes {
                let results =
                    node.lower(values.inputs_of(node)).map_err(|error| node.blame(error))?;
                values.store(node, results);
            }
            let outputs = self.outputs.iter().map(|&slot| values.get(slot));
            let if_on_host = |value: &Value| value.is_on_host.then(|| value.clone());
            let on_host = on_host.get_or_init(|| outputs.clone().map(if_on_host).collect());
            let computed = outputs.zip(on_host).filter(|(_, settled)| settled.is_none());
            Ok(computed.map(|(value, _)| value.detached().tensor).collect())
        });
        Variant { function, settled }
    }
}

impl Section {
    pub fn new(
        nodes: Vec<Node>,
        inputs: Vec<Input>,
        outputs: Vec<Slot>,
        constants: Constants,
    ) -> Section {
        let source = Arc::new(Source { nodes, inputs, outputs, constants });
        Section { source, variants: Mutex::new(BoundedCache::new(VARIANTS)) }
    }

    /// The variant that suits `values`, and its arguments.
    async fn variant(&self, values: &mut Values<'_>) -> Result<(Arc<Variant>, Vec<Tensor>)> {
        let (mut bindings, mut known) = (Vec::new(), Vec::new());
        let (mut passed, mut arguments) = (Vec::new(), Vec::new());
        for &Input { slot, passing } in &self.source.inputs {
            if passing == Passing::Known {
                values.fetch(slot).await?;
            }
            let Some(value) = values.own.get(&slot) else {
                bindings.push(Binding::Default);
                continue;
            };
            let (shape, dtype) = (value.tensor.shape()?, value.tensor.dtype()?);
            let is_at_hand = value.is_on_host && shape.size() <= SMALL;
            if passing == Passing::Known || (passing == Passing::KnownIfOnHost && is_at_hand) {
                bindings.push(Binding::Known(shape, dtype, value.fingerprint()?));
                known.push((slot, value.detached()));
            } else {
                bindings.push(Binding::Argument(shape, dtype));
                passed.push(slot);
                arguments.push(value.detached().tensor);
            }
        }
        let mut variants = lock(&self.variants);
        let variant = variants.get(&bindings).unwrap_or_else(|| {
            let variant = Arc::new(self.source.clone().compile(known, passed));
            variants.insert(bindings, variant.clone(), 1);
            variant
        });
        Ok((variant, arguments))
    }

    /// Enqueues its work, and adds its outputs to `values`.
    pub async fn run(&self, values: &mut Values<'_>) -> Result<()> {
        let (variant, arguments) = self.variant(values).await?;
        let mut computed = variant.function.try_call(arguments)?.into_iter().map(Value::deferred);
        let settled = variant.settled.get().expect("a call follows a trace");
        let outputs = settled.iter().filter_map(|value| value.clone().or_else(|| computed.next()));
        values.own.extend(self.source.outputs.iter().copied().zip(outputs));
        Ok(())
    }

    pub async fn explain(&self, values: &mut Values<'_>) -> Result<Explanation> {
        let (variant, arguments) = self.variant(values).await?;
        variant.function.explain(arguments)
    }
}
