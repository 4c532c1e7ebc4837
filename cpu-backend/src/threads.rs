//! Shares a step's tasks between the calling thread and a private rayon pool.
//!
//! Waking a thread takes about as long as a small step. So the caller works
//! too, and a helper that has run out of tasks keeps watch for a short while
//! before it goes back to sleep. The caller never waits inside rayon, where it
//! would steal the jobs of a pool that it belongs to.
#![allow(unsafe_code, reason = "lends a job on the caller's stack to other threads")]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};
use smallvec::SmallVec;
use warpweft_core::{Error, Result, lock};

use crate::failure;

/// How long a helper watches for another job.
const WATCH: Duration = Duration::from_micros(500);
const HAS_THREADS: bool = !cfg!(target_arch = "wasm32");

/// One of a job's numbered tasks.
pub type Task<'a> = dyn Fn(usize) -> Result<()> + Sync + 'a;

pub struct Threads {
    count: usize,
    /// `None` if the system refused the threads.
    pool: OnceLock<Option<ThreadPool>>,
    board: Arc<Board>,
}

/// Where a caller posts its job for the helpers.
#[derive(Default)]
struct Board {
    is_taken: AtomicBool,
    job: AtomicPtr<Job<'static>>,
    jobs_posted: AtomicUsize,
    /// Helpers that may be holding `job`.
    working: AtomicUsize,
    /// Helpers that are awake or on their way.
    watching: AtomicUsize,
}

struct Job<'a> {
    task: &'a Task<'a>,
    /// A run of tasks for each thread, so that from step to step it tends to
    /// meet the data that is in its own cache.
    shares: SmallVec<[Share; 4]>,
    error: Mutex<Option<Error>>,
}

#[repr(align(128))]
struct Share {
    next: AtomicUsize,
    end: usize,
}

/// As many threads as rayon would start.
pub fn default_count() -> usize {
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|text| text.parse().ok());
    asked
        .filter(|&count| count > 0)
        .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
}

impl Threads {
    pub fn new(count: usize) -> Threads {
        let count = if HAS_THREADS { count.clamp(1, rayon::max_num_threads()) } else { 1 };
        Threads { count, pool: OnceLock::new(), board: Arc::default() }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let name = |index| format!("warpweft-{index}");
        let build = || ThreadPoolBuilder::new().num_threads(self.count).thread_name(name).build();
        self.pool.get_or_init(|| build().ok()).as_ref()
    }

    /// Runs `work` on a thread of the pool. A library that uses rayon itself
    /// would otherwise start the global pool, or use the caller's.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn within_pool(&self, work: impl FnOnce() -> Result<()> + Send) -> Result<()> {
        let refused = || failure("the system refused to start a thread");
        let pool = self.pool().ok_or_else(refused)?;
        if rayon::current_thread_index().is_none() {
            return pool.install(work);
        }
        std::thread::scope(|scope| {
            let go_between = std::thread::Builder::new().spawn_scoped(scope, || pool.install(work));
            go_between.map_err(|_| refused())?.join().unwrap_or_else(|_| Err(panicked()))
        })
    }

    #[cfg(target_arch = "wasm32")]
    pub fn within_pool(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        work()
    }

    /// Runs `task` on each of `items`, such as the chunks of a slice, with its position.
    pub fn run_each<T: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        task: impl Fn(usize, T) -> Result<()> + Sync,
    ) -> Result<()> {
        let items: Vec<_> = items.into_iter().map(|item| Mutex::new(Some(item))).collect();
        self.run(items.len(), &|at| lock(&items[at]).take().map_or(Ok(()), |item| task(at, item)))
    }

    /// Runs tasks `0..count`, in any order. While the helpers serve another
    /// caller, this one works alone.
    pub fn run(&self, count: usize, task: &Task<'_>) -> Result<()> {
        let pool = if HAS_THREADS && count.min(self.count) > 1 { self.pool() } else { None };
        let board = &self.board;
        let Some(pool) = pool.filter(|_| !board.is_taken.swap(true, SeqCst)) else {
            return (0..count).try_for_each(task);
        };
        let threads = count.min(self.count);
        let boundary = |thread: usize| (count as u128 * thread as u128 / threads as u128) as usize;
        let share = |thread| Share { next: boundary(thread).into(), end: boundary(thread + 1) };
        let job = Job { task, shares: (0..threads).map(share).collect(), error: Mutex::new(None) };

        board.job.store((&raw const job).cast_mut().cast(), SeqCst);
        board.jobs_posted.fetch_add(1, SeqCst);
        for seat in board.watching.load(SeqCst) + 1..threads {
            board.watching.fetch_add(1, SeqCst);
            let board = board.clone();
            pool.spawn(move || board.help(seat));
        }
        job.work(0);
        board.job.store(null_mut(), SeqCst);
        spin_until(|| board.working.load(SeqCst) == 0, || false);
        board.is_taken.store(false, SeqCst);
        lock(&job.error).take().map_or(Ok(()), Err)
    }
}

impl Board {
    fn help(&self, seat: usize) {
        loop {
            let seen = self.jobs_posted.load(SeqCst);
            self.working.fetch_add(1, SeqCst);
            // SAFETY: the caller takes its job down and then waits for `working`
            // to be 0, so a job that is seen here lives until the count drops.
            if let Some(job) = unsafe { self.job.load(SeqCst).as_ref() } {
                job.work(seat);
            }
            self.working.fetch_sub(1, SeqCst);
            let since = Instant::now();
            if !spin_until(|| self.jobs_posted.load(SeqCst) != seen, || since.elapsed() > WATCH) {
                self.watching.fetch_sub(1, SeqCst);
                return;
            }
        }
    }
}

impl Job<'_> {
    /// Works through this seat's share, then what is left of the others. It never unwinds.
    fn work(&self, seat: usize) {
        let (earlier, from_own) = self.shares.split_at(seat % self.shares.len());
        let work = || {
            from_own.iter().chain(earlier).try_for_each(|share| {
                let tasks = std::iter::repeat_with(|| share.next.fetch_add(1, Relaxed));
                tasks.take_while(|&task| task < share.end).try_for_each(self.task)
            })
        };
        if let Err(error) = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(panicked()))
        {
            lock(&self.error).get_or_insert(error);
        }
    }
}

fn panicked() -> Error {
    failure("a thread panicked")
}

/// Returns whether `is_done` came first. It yields often, in case cores are scarce.
fn spin_until(is_done: impl Fn() -> bool, gives_up: impl Fn() -> bool) -> bool {
    loop {
        for _ in 0..64 {
            if is_done() {
                return true;
            }
            std::hint::spin_loop();
        }
        if gives_up() {
            return false;
        }
        std::thread::yield_now();
    }
}
