//! An order of backends, with the plans made for it.

use std::sync::{Arc, Mutex, Once, OnceLock};

use smallvec::SmallVec;

use super::Storage;
use super::executable::{Executable, place, refusal};
use super::explain::Explanation;
use super::preferred::Preferred;
use super::run::{Outputs, launch};
use crate::backend::Backend;
use crate::cache::BoundedCache;
use crate::graph::{Graph, Leaf, Node, Scalars, Snapshot};
use crate::plan::Plan;
use crate::{Result, lock};

/// Graph nodes in each generation of the plan cache.
pub(super) const PLAN_CACHE_NODES: usize = 1 << 15;
/// The nodes that a plan counts for beyond its own, so that few tiny ones fill the cache too.
const PLAN_OVERHEAD_NODES: usize = 64;

pub(super) fn cache_weight(graph: &Graph, executable: Option<&Executable>) -> usize {
    graph.entries.len().max(executable.map_or(0, |it| it.plan.tasks.len())) + PLAN_OVERHEAD_NODES
}

/// The data among `leaves`.
pub(super) fn stored(leaves: &[Leaf]) -> Vec<Arc<Storage>> {
    let storage = |leaf: &Leaf| match leaf {
        Leaf::Stored(storage) => Some(storage.clone()),
        Leaf::Argument(_) => None,
    };
    leaves.iter().filter_map(storage).collect()
}

/// Where graphs are evaluated. Clones are the same device.
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    preferred: Option<Arc<Preferred>>,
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
        Device::of(None, backends, strict)
    }

    /// A device that gives `backend` each plan that it accepts whole, unless a large input is on
    /// another GPU backend. Other plans run as they would on this one.
    pub fn preferring(&self, backend: Arc<dyn Backend>) -> Device {
        Device::of(Some(Arc::new(Preferred::new(backend))), self.0.backends.clone(), self.0.strict)
    }

    fn of(
        preferred: Option<Arc<Preferred>>,
        backends: Vec<Arc<dyn Backend>>,
        strict: bool,
    ) -> Device {
        let plans = Mutex::new(BoundedCache::new(PLAN_CACHE_NODES));
        Device(Arc::new(Inner {
            preferred,
            backends,
            strict,
            plans,
            first_fallback: Once::new(),
            strict_twin: OnceLock::new(),
        }))
    }

    /// The device with the same backends that allows no fallback.
    pub fn strict(&self) -> Device {
        let Inner { preferred, backends, strict, strict_twin, .. } = &*self.0;
        if *strict {
            self
        } else {
            strict_twin.get_or_init(|| Device::of(preferred.clone(), backends.clone(), true))
        }
        .clone()
    }

    /// The backend given to [`Device::preferring`], and whether it still takes plans.
    pub fn preferred(&self) -> Option<(&Arc<dyn Backend>, bool)> {
        self.0.preferred.as_ref().map(|it| (&it.backend, !it.is_withdrawn()))
    }

    /// Gives the preferred backend no more plans, because results are wanted on another.
    pub fn withdraw_preferred(&self) {
        self.0.preferred.iter().for_each(|preferred| preferred.withdraw());
    }

    /// The backends, in order, without the preferred one. There is at least one.
    pub fn backends(&self) -> &[Arc<dyn Backend>] {
        &self.0.backends
    }

    /// Whether a step that the first backend declines is an error.
    pub fn is_strict(&self) -> bool {
        self.0.strict
    }

    /// Enqueues the work that `nodes` need, as one plan. Then each has storage.
    pub fn evaluate(&self, nodes: &[&Node]) -> Result<()> {
        let pending = || nodes.iter().copied().filter(|node| !node.is_stored());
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
        let inputs = stored(&snapshot.leaves);
        let executable = self.executable(&snapshot.graph, self.may_prefer(&inputs))?;
        snapshot.mark_planned();
        let outputs = Outputs::of(&executable);
        let nodes = nodes.iter().copied().chain(&kept);
        nodes.zip(outputs.storages()).for_each(|(node, storage)| node.store(storage));
        // With the graph gone, an input that no tensor holds can be overwritten.
        let Snapshot { leaves, scalars, nodes: graph_nodes, .. } = snapshot;
        drop((graph_nodes, leaves));
        self.launch(executable, inputs, scalars, outputs);
        Ok(())
    }

    pub(super) fn launch(
        &self,
        executable: Arc<Executable>,
        inputs: Vec<Arc<Storage>>,
        scalars: Scalars,
        outputs: Outputs,
    ) {
        if let Some(preferred) = &self.0.preferred
            && executable.segments.iter().any(|it| !Arc::ptr_eq(&it.backend, &preferred.backend))
        {
            preferred.note_use_elsewhere(&inputs);
        }
        launch(executable, inputs, scalars, outputs);
    }

    /// Whether a plan with these inputs is offered to the preferred backend.
    pub(super) fn may_prefer(&self, inputs: &[Arc<Storage>]) -> bool {
        self.0.preferred.as_ref().is_some_and(|it| it.obstacle(inputs).is_none())
    }

    fn plan(&self, graph: &Graph) -> Plan {
        Plan::new(graph, self.0.backends[0].describe().budget)
    }

    pub(super) fn executable(&self, graph: &Graph, may_prefer: bool) -> Result<Arc<Executable>> {
        let preferred = self.0.preferred.as_ref().filter(|_| may_prefer);
        if let Some(executable) = preferred.and_then(|it| it.executable(graph)) {
            return Ok(executable);
        }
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
        let weight = cache_weight(graph, Some(&executable));
        lock(&self.0.plans).insert(graph.clone(), executable.clone(), weight);
        Ok(executable)
    }

    /// How `snapshot` would run. Nothing is compiled or computed.
    pub fn explain(&self, snapshot: &Snapshot) -> Result<Explanation> {
        self.explain_graph(&snapshot.graph, &stored(&snapshot.leaves))
    }

    pub(super) fn explain_graph(
        &self,
        graph: &Graph,
        inputs: &[Arc<Storage>],
    ) -> Result<Explanation> {
        let mut passed_over = None;
        if let Some(preferred) = &self.0.preferred {
            let name = preferred.backend.describe().name;
            let obstacle = preferred.obstacle(inputs);
            match obstacle.map_or_else(|| preferred.plan(graph), |why| Err(why.to_owned())) {
                Ok((plan, placements)) => return Ok(Explanation::new(&plan, placements)),
                Err(why) => passed_over = Some(format!("not on {name}, since {why}")),
            }
        }
        let plan = self.plan(graph);
        let mut explanation = Explanation::new(&plan, place(&plan, &self.0.backends)?);
        explanation.passed_over = passed_over;
        Ok(explanation)
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
