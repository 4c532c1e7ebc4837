//! A loaded model, and the compiled functions that run it.

use std::borrow::Borrow;
use std::fmt;
use std::sync::{Arc, Mutex};

use warpweft_core::cache::BoundedCache;
use warpweft_core::lock;

use super::graph::Graph;
use super::import::import;
use super::ports::{Port, bad_input, bind};
use super::value::{SMALL, Value};
use crate::files::Source;
use crate::files::host::{HostArray, wait_if_possible};
use crate::{Compiled, Explanation, Result, Shape, Tensor};

const FORMAT: &str = "an ONNX model";

/// Compiled functions in each generation of a model's cache.
const VARIANTS: usize = 16;

/// An ONNX model, ready to run on any device.
///
/// The first run with each list of input shapes traces and plans it. Later ones only dispatch.
pub struct Model {
    graph: Arc<Graph>,
    variants: Mutex<BoundedCache<Vec<Binding>, Arc<Compiled>>>,
}

/// How an input enters a compiled function.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Binding {
    /// It was not given, so its initialiser stands in.
    Default,
    Argument,
    /// A shape depends on its elements, so the function is only for these.
    Known(Shape, Vec<u8>),
}

impl Model {
    /// Reads an `.onnx` file. If the model needs anything that is not supported, the error is
    /// [`UnsupportedOperators`](crate::ErrorKind::UnsupportedOperators), and names all of it.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn load(path: impl AsRef<std::path::Path>) -> Result<Model> {
        use std::io::Read;

        let source = Source::at(path.as_ref(), FORMAT);
        let (mut file, length) = crate::files::disk::open(path.as_ref(), &source)?;
        if length >= 1 << 31 {
            return Err(
                source.invalid(format!("{length} bytes are over protobuf's limit of 2 GiB"))
            );
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(|error| source.failed(error))?;
        import(prost::bytes::Bytes::from(bytes), &source).map(Model::new)
    }

    /// [`Model::load`] for a model in memory.
    pub fn from_bytes(bytes: &[u8]) -> Result<Model> {
        import(bytes, &Source::in_memory(FORMAT)).map(Model::new)
    }

    /// [`Model::from_bytes`], which saves a copy of the weights by taking the bytes.
    pub fn from_vec(bytes: Vec<u8>) -> Result<Model> {
        import(prost::bytes::Bytes::from(bytes), &Source::in_memory(FORMAT)).map(Model::new)
    }

    fn new(graph: Graph) -> Model {
        Model { graph: Arc::new(graph), variants: Mutex::new(BoundedCache::new(VARIANTS)) }
    }

    /// The inputs that a run needs, in the model's order. Those that have an initialiser are not
    /// listed, though a run may give them too.
    pub fn inputs(&self) -> &[Port] {
        &self.graph.inputs[..self.graph.required_inputs]
    }

    /// The outputs, in the order that a run returns them.
    pub fn outputs(&self) -> &[Port] {
        &self.graph.outputs
    }

    /// Checks the named inputs, enqueues a run on the current device, and returns the named
    /// outputs. A fault that only the data reveals, such as an index out of range, comes with
    /// their read.
    pub fn run(
        &self,
        inputs: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Tensor>)>,
    ) -> Result<Vec<(String, Tensor)>> {
        let (function, arguments) = self.function_for(inputs)?;
        let names = self.outputs().iter().map(|port| port.name.clone());
        Ok(names.zip(function.try_call(arguments)?).collect())
    }

    /// The plan that [`Model::run`] follows for these inputs.
    pub fn explain(
        &self,
        inputs: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Tensor>)>,
    ) -> Result<Explanation> {
        let (function, arguments) = self.function_for(inputs)?;
        function.explain(arguments)
    }

    /// The compiled function that suits `inputs`, and its arguments.
    fn function_for(
        &self,
        inputs: impl IntoIterator<Item = (impl AsRef<str>, impl Borrow<Tensor>)>,
    ) -> Result<(Arc<Compiled>, Vec<Tensor>)> {
        let inputs: Vec<_> = inputs.into_iter().collect();
        let given = inputs.iter().map(|(name, tensor)| (name.as_ref(), tensor.borrow()));
        let graph = &self.graph;
        let (mut bindings, mut known, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
        for (slot, tensor) in bind(&graph.inputs, graph.required_inputs, given)?.iter().enumerate()
        {
            bindings.push(match *tensor {
                None => Binding::Default,
                Some(tensor) if graph.decides_shape[slot] => {
                    let array = read_shape_input(&graph.inputs[slot], tensor)?;
                    let binding = Binding::Known(array.shape.clone(), array.bytes().into());
                    known.push(array);
                    binding
                }
                Some(tensor) => {
                    arguments.push(tensor.clone());
                    Binding::Argument
                }
            });
        }
        let mut variants = lock(&self.variants);
        let function = variants.get(&bindings).unwrap_or_else(|| {
            let function = Arc::new(compile(graph.clone(), bindings.clone(), known));
            variants.insert(bindings, function.clone(), 1);
            function
        });
        Ok((function, arguments))
    }
}

fn read_shape_input(port: &Port, tensor: &Tensor) -> Result<HostArray> {
    let refuse = |rule: &str| Err(bad_input(&port.name, format!("decides a shape, so {rule}")));
    if tensor.size()? > SMALL {
        return refuse(&format!("it may have at most {SMALL} elements"));
    }
    wait_if_possible(HostArray::read(tensor))
        .unwrap_or_else(|| refuse("in a browser its values must be on the host"))
}

/// `known` has the values of each [`Binding::Known`], in order.
fn compile(graph: Arc<Graph>, bindings: Vec<Binding>, known: Vec<HostArray>) -> Compiled {
    let known: Vec<Value> = known.into_iter().map(Value::known).collect();
    Compiled::new(move |arguments| {
        let (mut arguments, mut known) = (arguments.iter().cloned(), known.iter().cloned());
        graph.lower(bindings.iter().map(|binding| match binding {
            Binding::Default => None,
            Binding::Argument => arguments.next().map(Value::deferred),
            Binding::Known(..) => known.next(),
        }))
    })
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model")
            .field("inputs", &self.inputs())
            .field("outputs", &self.outputs())
            .finish_non_exhaustive()
    }
}
