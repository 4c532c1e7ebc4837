//! A plan whose steps are placed on backends and compiled.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::status::merge_step;
use crate::backend::{Backend, PreparedStep};
use crate::plan::{Plan, Task};
use crate::{ErrorKind, Result};

/// Where a step runs, and why not sooner in the order of backends.
#[derive(Clone)]
pub(super) struct Placement {
    pub backend: Arc<dyn Backend>,
    /// Each backend that declined it, with its reason.
    pub declined: Vec<(&'static str, String)>,
}

/// Puts each step on the first backend that accepts it. The pieces of a
/// concatenation write one buffer, so they stay together.
pub(super) fn place(plan: &Plan, backends: &[Arc<dyn Backend>]) -> Result<Vec<Placement>> {
    let mut placements = Vec::with_capacity(plan.tasks.len());
    'tasks: for tasks in plan.tasks.chunk_by(|a, b| a.writes[0] == b.writes[0]) {
        let mut declined = Vec::new();
        for backend in backends {
            match tasks.iter().try_for_each(|task| backend.accept(&task.step)) {
                Err(reason) => declined.push((backend.describe().name, reason)),
                Ok(()) => {
                    let placement = Placement { backend: backend.clone(), declined };
                    placements.extend(std::iter::repeat_n(placement, tasks.len()));
                    continue 'tasks;
                }
            }
        }
        let (step, (backend, reason)) = (tasks[0].step.title(), declined.swap_remove(0));
        return Err(ErrorKind::Unrunnable { backend, step, reason }.into());
    }
    Ok(placements)
}

pub(super) fn refusal(task: &Task, (backend, reason): &(&'static str, String)) -> crate::Error {
    ErrorKind::Declined { backend, step: task.step.title(), reason: reason.clone() }.into()
}

/// Neighbouring steps on one backend, which go to it as one batch.
pub(super) struct Segment {
    pub backend: Arc<dyn Backend>,
    pub tasks: Range<usize>,
    pub can_fault: bool,
    status_merge: OnceLock<Result<Box<dyn PreparedStep>>>,
}

impl Segment {
    pub fn status_merge(&self) -> Result<&dyn PreparedStep> {
        let prepared = self.status_merge.get_or_init(|| self.backend.prepare(&merge_step()));
        prepared.as_deref().map_err(Clone::clone)
    }
}

pub(super) struct Executable {
    pub plan: Plan,
    /// One for each task.
    pub prepared: Vec<Box<dyn PreparedStep>>,
    pub segments: Vec<Segment>,
}

impl Executable {
    pub fn new(plan: Plan, placements: &[Placement]) -> Result<Executable> {
        let steps = plan.tasks.iter().zip(placements);
        let prepared = steps
            .map(|(task, placed)| placed.backend.prepare(&task.step))
            .collect::<Result<_>>()?;
        let mut segments = Vec::<Segment>::new();
        for together in placements.chunk_by(|a, b| Arc::ptr_eq(&a.backend, &b.backend)) {
            let start = segments.last().map_or(0, |last| last.tasks.end);
            let tasks = start..start + together.len();
            let can_fault = plan.tasks[tasks.clone()].iter().any(|task| task.step.can_fault());
            segments.push(Segment {
                backend: together[0].backend.clone(),
                tasks,
                can_fault,
                status_merge: OnceLock::new(),
            });
        }
        Ok(Executable { plan, prepared, segments })
    }
}
