//! A backend that a device offers whole plans to, before its own order of backends.
//!
//! Data goes from one GPU backend to another through the host, which costs more than most plans
//! do. So this one takes all of a plan or none of it, and leaves large data where it is.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::Storage;
use super::device::{PLAN_CACHE_NODES, cache_weight};
use super::executable::{Executable, Placement, place};
use crate::backend::Backend;
use crate::cache::BoundedCache;
use crate::graph::Graph;
use crate::lock;
use crate::plan::Plan;

/// From this size, moving an input costs more than the wait for it.
const LARGE_BYTES: u64 = 64 << 10;

/// After this many plans have had to fetch its large results, it takes no more plans.
const MAX_FETCHES: u32 = 4;

pub(super) struct Preferred {
    pub backend: Arc<dyn Backend>,
    /// `None` for a graph that it cannot run.
    plans: Mutex<BoundedCache<Graph, Option<Arc<Executable>>>>,
    fetches: AtomicU32,
}

impl Preferred {
    pub fn new(backend: Arc<dyn Backend>) -> Preferred {
        let plans = Mutex::new(BoundedCache::new(PLAN_CACHE_NODES));
        Preferred { backend, plans, fetches: AtomicU32::new(0) }
    }

    pub fn withdraw(&self) {
        self.fetches.fetch_max(MAX_FETCHES, Relaxed);
    }

    pub fn is_withdrawn(&self) -> bool {
        self.fetches.load(Relaxed) >= MAX_FETCHES
    }

    /// Why no plan with these inputs should come here.
    pub fn obstacle(&self, inputs: &[Arc<Storage>]) -> Option<&'static str> {
        let is_elsewhere = |input: &Arc<Storage>| {
            input.is_large_and(LARGE_BYTES, |copies| {
                !copies.is_on(&self.backend)
                    && copies.devices.iter().any(|(backend, _)| !backend.describe().is_host)
            })
        };
        if self.is_withdrawn() {
            Some("this device's results are used on another backend")
        } else {
            inputs.iter().any(is_elsewhere).then_some("a large input is on another GPU backend")
        }
    }

    /// Notes that a plan with these inputs runs on another backend.
    pub fn note_use_elsewhere(&self, inputs: &[Arc<Storage>]) {
        let is_only_here = |input: &Arc<Storage>| {
            input.is_large_and(LARGE_BYTES, |copies| {
                copies.host.is_none() && copies.devices.len() == 1 && copies.is_on(&self.backend)
            })
        };
        if !self.is_withdrawn() && inputs.iter().any(is_only_here) {
            self.fetches.fetch_add(1, Relaxed);
        }
    }

    /// The plan with every step here, or why there is none.
    pub fn plan(&self, graph: &Graph) -> Result<(Plan, Vec<Placement>), String> {
        let plan = Plan::new(graph, self.backend.describe().budget);
        for task in &plan.tasks {
            let declined = |reason| format!("it declines {}: {reason}", task.step.title());
            self.backend.accept(&task.step).map_err(declined)?;
        }
        let placements = place(&plan, std::slice::from_ref(&self.backend));
        Ok((plan, placements.map_err(|error| error.to_string())?))
    }

    pub fn executable(&self, graph: &Graph) -> Option<Arc<Executable>> {
        if let Some(known) = lock(&self.plans).get(graph) {
            return known;
        }
        let executable = self.plan(graph).ok().and_then(|(plan, placements)| {
            let name = self.backend.describe().name;
            let warn = |error: &_| tracing::warn!("a plan moves on from {name}: {error}");
            Executable::new(plan, &placements).inspect_err(warn).ok().map(Arc::new)
        });
        let weight = cache_weight(graph, executable.as_deref());
        lock(&self.plans).insert(graph.clone(), executable.clone(), weight);
        executable
    }
}
