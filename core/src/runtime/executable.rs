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

/// Puts each step on the first backend that accepts it. Those that write one buffer
/// stay together, with all that lie between them.
pub(super) fn place(plan: &Plan, backends: &[Arc<dyn Backend>]) -> Result<Vec<Placement>> {
    let mut placements = Vec::with_capacity(plan.tasks.len());
    'tasks: for tasks in inseparable(plan) {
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

/// The plan's tasks, in the shortest stretches that hold all the writers of a buffer.
fn inseparable(plan: &Plan) -> impl Iterator<Item = &[Task]> {
    let mut last_writers = vec![0; plan.buffers.len()];
    for (position, task) in plan.tasks.iter().enumerate() {
        task.writes.iter().for_each(|&id| last_writers[id] = position);
    }
    let (mut position, mut end) = (0, 0);
    plan.tasks.split_inclusive(move |task| {
        end = task.writes.iter().fold(end, |end, &id| last_writers[id].max(end));
        position += 1;
        position > end
    })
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
    pub placements: Vec<Placement>,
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
        Ok(Executable { plan, prepared, placements: placements.to_vec(), segments })
    }
}
