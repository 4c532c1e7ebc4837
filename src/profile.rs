//! `profile`: the time of each step that some work runs.

use std::collections::HashMap;
use std::fmt;
use std::time::{Duration, Instant};

use warpweft_core::kernel::{Instr, Step};
use warpweft_core::runtime::{Watch, watch};

/// The most kinds of operation that a row of the table names.
const NAMED_OPERATIONS: usize = 8;

/// Calls `work`, and times each step that it runs on this thread.
///
/// Each step is dispatched alone and waited for, so its time includes one round trip to the
/// device. Tensors are lazy: `work` must read or [`eval`](crate::eval) what it builds. Run it once
/// beforehand to leave out compiling and the packing of weights.
///
/// ```
/// # use warpweft::{Tensor, profile};
/// let x = Tensor::from([[1.0f32, 2.0], [3.0, 4.0]]);
/// let (result, profile) = profile(|| x.matmul(&x).tanh().to_vec::<f32>());
/// result?;
/// assert_eq!(profile.steps()[0].title, "matmul [2, 2] x [2, 2]");
/// println!("{profile}");
/// # Ok::<(), warpweft::Error>(())
/// ```
pub fn profile<T>(work: impl FnOnce() -> T) -> (T, Profile) {
    let origin = Instant::now();
    let (result, watched) = watch(Watch::Steps(origin), work);
    let elapsed = origin.elapsed();
    let steps = watched.times.iter().map(|time| {
        let (step, backend) = watched.step(time);
        TimedStep {
            title: step.title(),
            operations: operations(step),
            backend,
            position: time.position,
            start: time.start,
            duration: time.end - time.start,
        }
    });
    (result, Profile { steps: steps.collect(), elapsed })
}

/// Where the time of some work went. See [`profile`].
///
/// `{}` prints a table, the costliest first, with a row for all the steps that are alike.
#[derive(Clone, Debug)]
pub struct Profile {
    steps: Vec<TimedStep>,
    elapsed: Duration,
}

/// One launch of a fused kernel or a routine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TimedStep {
    /// The kind of work and its size, as [`explain`](crate::explain) gives them.
    pub title: String,
    /// The kinds of operation that are fused into it, in order of first use.
    pub operations: Vec<String>,
    /// The backend that ran it.
    pub backend: &'static str,
    /// Its number in its plan.
    pub position: usize,
    /// When it was dispatched, counted from the start of the work.
    pub start: Duration,
    /// How long it took from then.
    pub duration: Duration,
}

impl Profile {
    /// The steps, in the order that they ran.
    pub fn steps(&self) -> &[TimedStep] {
        &self.steps
    }

    /// How long the work took, with what lies between the steps: planning, transfers and the
    /// caller's own code.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}

fn operations(step: &Step) -> Vec<String> {
    let Step::Fused(fused) = step else { return Vec::new() };
    let mut names = Vec::new();
    for value in &fused.kernel.program.values {
        let name = match value.instr {
            Instr::Unary(op, _) => format!("{op:?}"),
            Instr::Binary(op, ..) => format!("{op:?}"),
            Instr::Reduce(op, _) => format!("row_{op:?}"),
            Instr::Gather { .. } => "gather".into(),
            Instr::Select { .. } => "select".into(),
            Instr::Cast(_) => "cast".into(),
            _ => continue,
        };
        let name = name.to_lowercase();
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// The steps that have one description.
struct Row<'a> {
    first: &'a TimedStep,
    count: usize,
    total: Duration,
}

impl fmt::Display for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let TimedStep { title, operations, backend, position, .. } = self.first;
        write!(f, "{:>7}{position:>7}  {backend:<7}  {title}", self.count)?;
        for (place, name) in operations.iter().take(NAMED_OPERATIONS).enumerate() {
            write!(f, "{} {name}", if place == 0 { ":" } else { "," })?;
        }
        f.write_str(if operations.len() > NAMED_OPERATIONS { ", ..." } else { "" })
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = HashMap::new();
        for step in &self.steps {
            let alike = rows.entry((step.backend, &step.title, &step.operations));
            let row = alike.or_insert(Row { first: step, count: 0, total: Duration::ZERO });
            (row.count, row.total) = (row.count + 1, row.total + step.duration);
        }
        let mut rows: Vec<Row> = rows.into_values().collect();
        rows.sort_by_key(|row| (std::cmp::Reverse(row.total), row.first.start));

        let cost = |time: Duration| {
            let share = time.div_duration_f64(self.elapsed.max(Duration::from_nanos(1)));
            format!("{:>10.3}{:>7.1}%", time.as_secs_f64() * 1e3, share * 100.0)
        };
        writeln!(f, "        ms   share  count  first  backend  step")?;
        rows.iter().try_for_each(|row| writeln!(f, "{}{row}", cost(row.total)))?;
        let between = self.elapsed.saturating_sub(rows.iter().map(|row| row.total).sum());
        writeln!(f, "{}{:25}between steps", cost(between), "")?;
        write!(f, "{}{:>7}{:18}in all", cost(self.elapsed), self.steps.len(), "")
    }
}
