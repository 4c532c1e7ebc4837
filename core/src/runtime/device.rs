//! An order of backends, with the plans made for it.

use std::sync::{Arc, Mutex, Once, OnceLock};

use smallvec::SmallVec;

use super::executable::{Executable, place, refusal};
use super::explain::Explanation;
use super::run::{Outputs, launch};
use crate::backend::Backend;
use crate::cache::BoundedCache;
use crate::graph::{Graph, Leaf, Node, Snapshot};
use crate::plan::Plan;
use crate::{Result, lock};

/// Graph nodes in each generation of the plan cache.
const PLAN_CACHE_NODES: usize = 1 << 15;
/// The nodes that a plan counts for beyond its own, so that few tiny ones fill the cache too.
const PLAN_OVERHEAD_NODES: usize = 64;

/// Where graphs are evaluated. Clones are the same device.
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    backends: Vec<Arc<dyn Backend>>,
    strict: bool,
    plans: Mutex<BoundedCache<Graph, Arc<Executable>>>,
    first_fallback: Once,
    strict_twin: OnceLock<Device>,
}

impl Device {
    /// Runs each step on `first` or else, unless `strict`, on the first of `fallbacks` to accept it.
    pub fn new(first: Arc<dyn Backend>, fallbacks: &[Arc<dyn Backend>], strict: bool) -> Device {
        let backends = std::iter::once(first).chain(fallbacks.iter().cloned()).collect();
        let plans = Mutex::new(BoundedCache::new(PLAN_CACHE_NODES));
        Device(Arc::new(Inner {
            backends,
            strict,
            plans,
            first_fallback: Once::new(),
            strict_twin: OnceLock::new(),
        }))
    }

    /// The device with the same backends that allows no fallback.
    pub fn strict(&self) -> Device {
        let Inner { backends, strict, strict_twin, .. } = &*self.0;
        if *strict {
            self
        } else {
            strict_twin.get_or_init(|| Device::new(backends[0].clone(), &backends[1..], true))
        }
        .clone()
    }

    /// The backends, in order. There is at least one.
    pub fn backends(&self) -> &[Arc<dyn Backend>] {
        &self.0.backends
    }

    /// Whether a step that the first backend declines is an error.
    pub fn is_strict(&self) -> bool {
        self.0.strict
    }

    /// Enqueues the work that `nodes` need, as one plan. Then each has storage.
    pub fn evaluate(&self, nodes: &[&Node]) -> Result<()> {
        let pending = || nodes.iter().copied().filter(|node| node.storage().is_none());
        let mut outputs: SmallVec<[&Node; 4]> = pending().collect();
        if outputs.is_empty() {
            return Ok(());
        }
        let mut snapshot = Snapshot::of(&outputs)?;
        // What is needed a second time is kept. It gets a plan of its own, so
        // that a fault in the work that needs it cannot spoil it.
        let again = snapshot.computed_before();
        if !again.is_empty() {
            drop(snapshot);
            for group in &again {
                let to_keep: Vec<&Node> = group.iter().collect();
                self.run(Snapshot::of(&to_keep)?, &to_keep)?;
            }
            outputs = pending().collect();
            snapshot = Snapshot::of(&outputs)?;
        }
        self.run(snapshot, &outputs)
    }

    fn run(&self, mut snapshot: Snapshot, nodes: &[&Node]) -> Result<()> {
        let kept = snapshot.keep_custom_results();
        let executable = self.executable(&snapshot.graph)?;
        snapshot.mark_planned();
        let outputs = Outputs::of(&executable);
        let nodes = nodes.iter().copied().chain(&kept);
        nodes.zip(outputs.storages()).for_each(|(node, storage)| node.store(storage));
        // With the graph gone, an input that no tensor holds can be overwritten.
        let Snapshot { leaves, scalars, nodes: graph_nodes, .. } = snapshot;
        drop(graph_nodes);
        let stored = leaves.into_iter().filter_map(|leaf| match leaf {
            Leaf::Stored(storage) => Some(storage),
            Leaf::Argument(_) => None,
        });
        launch(executable, stored.collect(), scalars, outputs);
        Ok(())
    }

    fn plan(&self, graph: &Graph) -> Plan {
        Plan::new(graph, self.0.backends[0].describe().budget)
    }

    pub(super) fn executable(&self, graph: &Graph) -> Result<Arc<Executable>> {
        if let Some(known) = lock(&self.0.plans).get(graph) {
            return Ok(known);
        }
        let plan = self.plan(graph);
        let placements = place(&plan, &self.0.backends)?;
        let mut steps = plan.tasks.iter().zip(&placements);
        if let Some((task, declined)) =
            steps.find_map(|(task, placed)| Some((task, placed.declined.first()?)))
        {
            if self.0.strict {
                return Err(refusal(task, declined));
            }
            let (step, (backend, reason)) = (task.step.title(), declined);
            let warn = || tracing::warn!("{backend} declined {step}, so it falls back: {reason}");
            self.0.first_fallback.call_once(warn);
        }
        let executable = Arc::new(Executable::new(plan, &placements)?);
        let weight = graph.entries.len() + PLAN_OVERHEAD_NODES;
        lock(&self.0.plans).insert(graph.clone(), executable.clone(), weight);
        Ok(executable)
    }

    /// How `graph` would run. Nothing is compiled or computed.
    pub fn explain(&self, graph: &Graph) -> Result<Explanation> {
        let plan = self.plan(graph);
        Ok(Explanation::new(&plan, place(&plan, &self.0.backends)?))
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
