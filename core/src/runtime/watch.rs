//! Notes which plans a thread runs and, if asked, times their steps.
//!
//! Natively the calling thread drives a run, so the notes are that thread's own. While nobody
//! watches, a plan and a batch each cost one look at a flag.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Explanation;
use super::executable::Executable;
use crate::kernel::Step;

/// What is noted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Watch {
    /// Nothing.
    Off,
    /// The plans, but for those that a function needs only once, while it is traced.
    Plans,
    /// All plans, and the time of each step, counted from this instant. Each step is dispatched
    /// alone and waited for.
    #[cfg(not(target_arch = "wasm32"))]
    Steps(std::time::Instant),
}

/// What a thread ran while it was watched.
#[derive(Default)]
pub struct Watched {
    /// Each plan once, in the order of their first runs.
    plans: Vec<Arc<Executable>>,
    /// The place of each among `plans`, by its address.
    places: FxHashMap<usize, usize>,
    /// Each launch of a step, in order.
    pub times: Vec<StepTime>,
}

/// One launch of a step.
pub struct StepTime {
    /// Its plan's place among those that were run.
    pub plan: usize,
    /// Its place in that plan.
    pub position: usize,
    /// When it was dispatched.
    pub start: Duration,
    /// When it had finished.
    pub end: Duration,
}

thread_local! {
    static WATCH: Cell<Watch> = const { Cell::new(Watch::Off) };
    static WATCHED: RefCell<Watched> = RefCell::default();
}

/// Puts back what was watched before, also when unwinding.
pub(super) struct Restore(Watch, Option<Watched>);

impl Drop for Restore {
    fn drop(&mut self) {
        WATCH.set(self.0);
        if let Some(outer) = self.1.take() {
            WATCHED.set(outer);
        }
    }
}

/// Calls `work`, and notes what it runs on this thread. A watch around this one sees none of that.
pub fn watch<T>(what: Watch, work: impl FnOnce() -> T) -> (T, Watched) {
    let _restore = Restore(WATCH.replace(what), Some(WATCHED.take()));
    (work(), WATCHED.take())
}

/// Leaves the plans that follow out of [`Watch::Plans`], until the result is dropped.
pub(super) fn while_tracing() -> Option<Restore> {
    (WATCH.get() == Watch::Plans).then(|| Restore(WATCH.replace(Watch::Off), None))
}

/// Notes that a run of `executable` starts.
#[inline]
pub(super) fn note_run(executable: &Arc<Executable>) {
    if WATCH.get() != Watch::Off {
        WATCHED.with_borrow_mut(|watched| watched.add(executable));
    }
}

impl Watched {
    #[cold]
    fn add(&mut self, executable: &Arc<Executable>) {
        let next = self.plans.len();
        if *self.places.entry(Arc::as_ptr(executable).addr()).or_insert(next) == next {
            self.plans.push(executable.clone());
        }
    }

    /// Each plan for people to read, with the source of its steps if that is wanted.
    pub fn explanations(&self, with_source: bool) -> impl Iterator<Item = Explanation> {
        self.plans.iter().map(move |it| Explanation::of(&it.plan, &it.placements, with_source))
    }

    /// The step that was timed, and its backend's name.
    pub fn step(&self, time: &StepTime) -> (&Step, &'static str) {
        let Executable { plan, placements, .. } = &*self.plans[time.plan];
        (&plan.tasks[time.position].step, placements[time.position].backend.describe().name)
    }
}

#[cfg(not(target_arch = "wasm32"))]
pub(super) mod timing {
    use std::time::Instant;

    use super::{Executable, StepTime, WATCH, WATCHED, Watch};
    use crate::Result;
    use crate::backend::Batch;
    use crate::runtime::block_on;

    /// The instant that steps are timed from, if they are.
    #[inline]
    pub fn origin() -> Option<Instant> {
        if let Watch::Steps(origin) = WATCH.get() { Some(origin) } else { None }
    }

    /// Runs a batch a step at a time. `first` is its first step's place in the plan.
    #[cold]
    pub fn dispatch(
        executable: &Executable,
        first: usize,
        batch: &Batch<'_>,
        origin: Instant,
    ) -> Result<()> {
        let address = std::ptr::from_ref(executable).addr();
        let plan = WATCHED.with_borrow(|watched| watched.places[&address]);
        let backend = &executable.placements[first].backend;
        // Uploads and earlier work must not count as the first step's.
        block_on(backend.finish())?;
        for (position, launches) in (first..).zip(batch.launches.chunks(1)) {
            let start = origin.elapsed();
            backend.dispatch(&Batch { launches, ..*batch })?;
            block_on(backend.finish())?;
            let time = StepTime { plan, position, start, end: origin.elapsed() };
            WATCHED.with_borrow_mut(|watched| watched.times.push(time));
        }
        Ok(())
    }
}
