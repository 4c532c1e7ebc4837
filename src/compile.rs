//! `compile`: traces a function once for each list of shapes and types.

use std::cell::Cell;
use std::panic::Location;
use std::sync::{Arc, Mutex};

use warpweft_core::backend::Shareable;
use warpweft_core::cache::BoundedCache;
use warpweft_core::graph::Node;
use warpweft_core::runtime::{Outline, Trace};
use warpweft_core::{Site, lock};

use crate::eval::{device_for, evaluate, storage_of};
use crate::grad::is_differentiating;
use crate::{ErrorKind, Explanation, Result, Tensor};

/// Signatures in each generation of a function's cache.
const SIGNATURES: usize = 32;

thread_local! {
    static IS_TRACING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is inside a function that is being traced.
pub(crate) fn is_tracing() -> bool {
    IS_TRACING.get()
}

trait Function: Fn(&[Tensor]) -> Result<Vec<Tensor>> + Shareable {}
impl<F: Fn(&[Tensor]) -> Result<Vec<Tensor>> + Shareable> Function for F {}

type Signature = Vec<Outline>;

/// A function that runs without building a graph or looking up a plan. See [`compile`].
pub struct Compiled {
    function: Box<dyn Function>,
    traces: Mutex<BoundedCache<Signature, Arc<Trace>>>,
}

/// Compiles a function from `N` tensors to any number of them.
///
/// The function is called once for each list of shapes, types and bands, on tensors
/// that have no data, so reading one is an error. Tensors that it captures are
/// constants: work on them alone is done once, and matrices are packed once. The
/// exception is a large 8-bit tensor that is only cast, shifted and scaled: it stays
/// 8-bit, and each call does that work.
///
/// ```
/// # use warpweft::{Tensor, compile};
/// let step = compile(|[x, v]| [&x + &v * 0.5, v - x * 0.5]);
/// let (mut x, mut v) = (Tensor::from([1.0f32]), Tensor::from([0.0f32]));
/// for _ in 0..2 {
///     [x, v] = step.call([x, v]);
/// }
/// assert_eq!((x.item::<f32>()?, v.item::<f32>()?), (0.75, -1.0));
/// # Ok::<(), warpweft::Error>(())
/// ```
pub fn compile<const N: usize, Results: IntoIterator<Item = Tensor>>(
    function: impl Fn([Tensor; N]) -> Results + Shareable + 'static,
) -> Compiled {
    Compiled::new(move |arguments| {
        Ok(function(exactly("arguments", arguments.to_vec())?).into_iter().collect())
    })
}

fn exactly<const N: usize>(name: &'static str, tensors: Vec<Tensor>) -> Result<[Tensor; N]> {
    tensors.try_into().map_err(|tensors: Vec<Tensor>| {
        ErrorKind::Arity { name, got: tensors.len(), needed: N }.into()
    })
}

impl Compiled {
    /// [`compile`] for a function that takes any number of tensors, and may fail.
    pub fn new(
        function: impl Fn(&[Tensor]) -> Result<Vec<Tensor>> + Shareable + 'static,
    ) -> Compiled {
        Compiled { function: Box::new(function), traces: Mutex::new(BoundedCache::new(SIGNATURES)) }
    }

    /// Enqueues a call. An error is carried by each result, as an op's would be.
    ///
    /// An argument that is moved in and has no other handle is donated: a result
    /// may take over its memory.
    #[track_caller]
    pub fn call<const M: usize>(
        &self,
        arguments: impl IntoIterator<Item: Into<Tensor>>,
    ) -> [Tensor; M] {
        let site = Site { op: "compile", location: Location::caller() };
        let results = self.try_call(arguments).and_then(|results| exactly("results", results));
        results.unwrap_or_else(|error| std::array::from_fn(|_| site.blame(error.clone()).into()))
    }

    /// [`Compiled::call`] for any number of results.
    pub fn try_call(
        &self,
        arguments: impl IntoIterator<Item: Into<Tensor>>,
    ) -> Result<Vec<Tensor>> {
        let arguments: Vec<Tensor> = arguments.into_iter().map(Into::into).collect();
        // Inside another trace this is just more of that function.
        if IS_TRACING.get()
            || is_differentiating()
            || arguments.iter().any(Tensor::is_differentiated)
        {
            return (self.function)(&arguments);
        }
        let nodes = arguments.into_iter().map(Tensor::into_node).collect::<Result<Vec<Node>>>()?;
        let pinned = nodes.iter().find(|node| node.device().is_some());
        let (device, pin) = (device_for(pinned)?, pinned.is_some());
        let trace = self.trace(&nodes, &device)?;
        evaluate(&nodes.iter().collect::<Vec<_>>())?;
        let storages = nodes.into_iter().map(|node| storage_of(&node)).collect::<Result<_>>()?;
        Ok(trace
            .call(&device, pin, storages)?
            .into_iter()
            .map(|node| Tensor::new(Ok(node)))
            .collect())
    }

    /// The plan that a call with arguments of these shapes and types runs.
    pub fn explain(&self, arguments: impl IntoIterator<Item: Into<Tensor>>) -> Result<Explanation> {
        let nodes = arguments
            .into_iter()
            .map(|tensor| tensor.into().into_node())
            .collect::<Result<Vec<Node>>>()?;
        let device = device_for(nodes.iter().find(|node| node.device().is_some()))?;
        self.trace(&nodes, &device)?.explain(&device)
    }

    fn trace(
        &self,
        arguments: &[Node],
        device: &warpweft_core::runtime::Device,
    ) -> Result<Arc<Trace>> {
        struct Tracing(bool);

        impl Drop for Tracing {
            fn drop(&mut self) {
                IS_TRACING.set(self.0);
            }
        }

        let signature: Signature = arguments.iter().map(Outline::of).collect();
        if let Some(known) = lock(&self.traces).get(&signature) {
            return Ok(known);
        }
        let trace = Arc::new(Trace::new(&signature, device, |placeholders| {
            let _tracing = Tracing(IS_TRACING.replace(true));
            let placeholders: Vec<Tensor> =
                placeholders.iter().map(|node| Tensor::new(Ok(node.clone()))).collect();
            (self.function)(&placeholders)?.into_iter().map(Tensor::into_node).collect()
        })?);
        lock(&self.traces).insert(signature, trace.clone(), 1);
        Ok(trace)
    }
}

impl std::fmt::Debug for Compiled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Compiled").finish_non_exhaustive()
    }
}
