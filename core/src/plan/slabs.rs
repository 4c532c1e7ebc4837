//! Runs a chain of steps a slab of rows at a time, so that a huge value between them is never
//! whole. Attention's scores are one, and so are the distances from all points to all others.
//!
//! The steps of a chain have the same number of *rows*. It can be cut if, in any buffer that one
//! of them writes, each step touches only its own rows' share. That is checked for every slab.
//! Tasks here still name their buffers by graph entry.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::analyse::{Analysis, EntryId};
use super::lower::position_in;
use super::{Task, fits};
use crate::backend::Budget;
use crate::kernel::{Access, Binding, Fused, Instr, Matmul, Step};

/// Cutting pays only for a value this many times the size of the other arrays in its chain.
const MIN_EXPANSION: u64 = 4;
/// Each slab adds steps to the plan, so past about this many the slabs grow instead.
const MAX_SLABS: u64 = 256;

/// The same work, with each chain that is worth it repeated for every slab.
pub(super) fn cut(analysis: &Analysis, tasks: Vec<Task>, budget: Budget) -> Vec<Task> {
    let is_huge = |task: &Task| task.step.outputs()[0].bytes() > 2 * budget.slab_bytes;
    if !tasks.iter().any(is_huge) {
        return tasks;
    }
    let mut users = vec![Vec::new(); analysis.entries.len()];
    for (position, task) in tasks.iter().enumerate() {
        task.reads.iter().chain(&task.writes).for_each(|&id| users[id].push(position));
    }
    // What stands in a task's place. A chain's steps all move to that of its last.
    let mut replacements: FxHashMap<usize, Vec<Task>> = FxHashMap::default();
    let (mut is_tried, mut next_free) = (vec![false; tasks.len()], 0);
    for first in 0..tasks.len() {
        if first < next_free || is_tried[first] || !is_huge(&tasks[first]) {
            continue;
        }
        let (members, passing) = linked_to(first, analysis, &tasks, &users);
        members.iter().for_each(|&member| is_tried[member] = true);
        let last = members[members.len() - 1];
        if let Some(chain) = Chain::new(&tasks, &members, passing)
            && members[0] == first
            && can_wait(&tasks, &members)
            && let Some(steps) = chain.in_slabs(budget)
        {
            replacements.extend(members.iter().map(|&member| (member, Vec::new())));
            replacements.insert(last, steps);
            next_free = last + 1;
        }
    }
    let mut result = Vec::new();
    for (position, task) in tasks.into_iter().enumerate() {
        result.extend(replacements.remove(&position).unwrap_or_else(|| vec![task]));
    }
    result
}

/// The tasks, in order, that pass on values with as many elements as `first`'s. And those values.
fn linked_to(
    first: usize,
    analysis: &Analysis,
    tasks: &[Task],
    users: &[Vec<usize>],
) -> (Vec<usize>, FxHashSet<EntryId>) {
    let size = analysis.size(tasks[first].writes[0]);
    let (mut found, mut passing) = (FxHashSet::from_iter([first]), FxHashSet::default());
    let mut unvisited = vec![first];
    while let Some(member) = unvisited.pop() {
        for &id in &tasks[member].writes {
            if analysis.size(id) == size && !analysis.facts[id].is_output && passing.insert(id) {
                unvisited.extend(users[id].iter().filter(|&&user| found.insert(user)));
            }
        }
    }
    let mut members = Vec::from_iter(found);
    members.sort_unstable();
    (members, passing)
}

/// Whether the tasks among `members` need nothing from them, and so may run first.
fn can_wait(tasks: &[Task], members: &[usize]) -> bool {
    let written = FxHashSet::from_iter(members.iter().flat_map(|&member| &tasks[member].writes));
    let mut between = members.windows(2).flat_map(|pair| &tasks[pair[0] + 1..pair[1]]);
    between.all(|task| !task.reads.iter().any(|id| written.contains(id)))
}

struct Chain<'a> {
    steps: Vec<(&'a Task, &'a Fused)>,
    rows: u64,
    /// The buffers that only its steps use, and that will hold one slab.
    passing: FxHashSet<EntryId>,
    /// The largest of them.
    huge: Binding,
    /// For each buffer that it both writes and reads, the values in one row's share.
    widths: FxHashMap<EntryId, u64>,
}

impl<'a> Chain<'a> {
    fn new(tasks: &'a [Task], members: &[usize], passing: FxHashSet<EntryId>) -> Option<Self> {
        let fused = |&member: &usize| match &tasks[member].step {
            Step::Fused(fused) if fused.matmul.as_ref().is_none_or(is_plain) => {
                Some((&tasks[member], fused))
            }
            _ => None,
        };
        let steps: Vec<_> = members.iter().map(fused).collect::<Option<_>>()?;
        let rows = steps.iter().fold(0, |rows, (_, fused)| {
            let own = fused.matmul.as_ref().map(|product| row_axes(product).iter().product());
            common_divisor(rows, own.unwrap_or(fused.kernel.rows()))
        });
        let read = FxHashSet::from_iter(steps.iter().flat_map(|(task, _)| &task.reads));
        let (mut widths, mut huge, mut others) = (FxHashMap::default(), None::<Binding>, 0);
        for (task, Fused { kernel, .. }) in &steps {
            for (id, output) in task.writes.iter().zip(&kernel.outputs) {
                // Each must be written whole, by one step: no piece of a concatenation is.
                if read.contains(id) && widths.insert(*id, output.len / rows).is_some() {
                    return None;
                }
            }
            let reads = task.reads.iter().zip(&kernel.inputs);
            for (id, &binding) in reads.chain(task.writes.iter().zip(&kernel.outputs)) {
                if !passing.contains(id) {
                    others = binding.bytes().max(others);
                } else if huge.is_none_or(|huge| binding.bytes() > huge.bytes()) {
                    huge = Some(binding);
                }
            }
        }
        let huge = huge.filter(|huge| huge.bytes() / MIN_EXPANSION >= others)?;
        Some(Chain { steps, rows, passing, huge, widths })
    }

    fn in_slabs(&self, budget: Budget) -> Option<Vec<Task>> {
        let slabs = self.slabs(budget);
        let longest = slabs[0].end;
        let mut tasks = Vec::new();
        for slab in slabs.iter().filter(|slab| slab.end - slab.start < self.rows) {
            for &(task, fused) in &self.steps {
                let step = self.restricted(task, fused, slab, longest)?.into();
                tasks.push(Task { step, ..task.clone() });
            }
        }
        (!tasks.is_empty() && tasks.iter().all(|task| fits(&task.step, budget))).then_some(tasks)
    }

    /// Ranges of rows, which end where the steps' own axes do. None is longer than the first.
    fn slabs(&self, budget: Budget) -> Vec<Range<u64>> {
        let width = (self.huge.len / self.rows).max(1);
        let products = || self.steps.iter().filter_map(|(_, fused)| fused.matmul.as_ref());
        // Each slab reads a product's right operand again, which must be small beside it.
        let least = products().map(|product| 2 * product.k * product.n).max().unwrap_or(0);
        let values = (budget.slab_bytes / self.huge.dtype.size() as u64).max(least);
        let wanted = (values / width).max(self.rows.div_ceil(MAX_SLABS));

        let grids = self.steps.iter().map(|(_, fused)| fused.kernel.kept.clone());
        let (mut inner, mut outer) = (1, self.rows);
        for axes in grids.chain(products().map(row_axes)) {
            let mut period = self.rows;
            for length in axes {
                period /= length;
                if period > wanted { outer = outer.min(period) } else { inner = inner.max(period) }
            }
        }
        let count = outer.div_ceil(wanted / inner * inner);
        let length = outer.div_ceil(inner * count) * inner;
        let mut slabs = Vec::new();
        let mut start = 0;
        while start < self.rows {
            let end = (start + length).min((start / outer + 1) * outer).min(self.rows);
            slabs.push(start..end);
            start = end;
        }
        slabs
    }

    /// The step for these rows alone, where a slab has at most `longest` of them.
    fn restricted(
        &self,
        task: &Task,
        whole: &Fused,
        slab: &Range<u64>,
        longest: u64,
    ) -> Option<Fused> {
        let mut fused = whole.clone();
        let Fused { matmul, kernel } = &mut fused;
        // `further` is how far past the access's own position an instruction may read.
        let confined = |mut access: Access, lengths: &[u64], further: i64, id: EntryId| {
            let Some(&width) = self.widths.get(&id) else { return Some(access) };
            let steps = access.strides.iter().zip(lengths);
            let reaches = steps.map(|(stride, &length)| stride * (length as i64 - 1));
            let [low, high] = reaches
                .chain([further])
                .fold([access.offset; 2], |[low, high], it| [low + it.min(0), high + it.max(0)]);
            let [start, end] = [slab.start, slab.end].map(|row| (row * width) as i64);
            access.offset -= if self.passing.contains(&id) { start } else { 0 };
            (start <= low && high < end).then_some(access)
        };

        let part = Part::of(&kernel.kept, self.rows, slab)?;
        kernel.kept = part.lengths.clone();
        let grid = [&kernel.kept[..], &kernel.reduced].concat();
        // Buffers that shared an access may no longer, so they are listed afresh.
        kernel.accesses.clear();
        let mut relist = |at: &mut usize, buffer: Option<EntryId>, further: i64| {
            let moved = part.of_access(&whole.kernel.accesses[*at]);
            let access = match buffer {
                Some(id) => confined(moved, &grid, further, id)?,
                None => moved,
            };
            *at = position_in(&mut kernel.accesses, access);
            Some(())
        };
        for value in &mut kernel.program.values {
            match &mut value.instr {
                Instr::Position { access } => relist(access, None, 0)?,
                Instr::Load { input, access } => relist(access, Some(task.reads[*input]), 0)?,
                Instr::Gather { input, access, axis, .. } => {
                    let axis = kernel.gather_axes[*axis];
                    let further = axis.stride * (axis.length as i64 - 1);
                    relist(access, Some(task.reads[*input]), further)?;
                }
                _ => {}
            }
        }
        for store in &mut kernel.program.stores {
            relist(&mut store.access, Some(task.writes[store.output]), 0)?;
        }

        if let Some(product) = matmul {
            let part = Part::of(&row_axes(product), self.rows, slab)?;
            let rank = product.batch.len();
            // The right operand does not move with the rows of one matrix.
            product.rhs.access.strides.insert(rank, 0);
            let [lhs, mut rhs] = [&product.lhs, &product.rhs].map(|it| part.of_access(&it.access));
            let (&m, batch) = part.lengths.split_last()?;
            rhs.strides.remove(batch.len());
            let further = product.dtype.extent() as i64 - 1;
            for (operand, access, matrix) in [
                (&mut product.lhs, lhs, [m, product.k]),
                (&mut product.rhs, rhs, [product.k, product.n]),
            ] {
                let lengths = [batch, &matrix].concat();
                operand.access = confined(access, &lengths, further, task.reads[operand.input])?;
            }
            (product.batch, product.m) = (batch.to_vec(), m);
        }

        let reads = task.reads.iter().zip(&mut kernel.inputs);
        for (id, binding) in reads.chain(task.writes.iter().zip(&mut kernel.outputs)) {
            if self.passing.contains(id) {
                binding.len = longest * self.widths.get(id)?;
            }
        }
        Some(fused)
    }
}

/// Bands and a convolution's geometry speak of the whole product.
fn is_plain(product: &Matmul) -> bool {
    product.convolution.is_none() && !product.has_bands() && product.wanted.is_full()
}

fn row_axes(product: &Matmul) -> Vec<u64> {
    [&product.batch[..], &[product.m]].concat()
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if a == 0 { b } else { common_divisor(b % a, a) }
}

/// The box within a grid that a range of rows fills.
struct Part {
    corner: Vec<u64>,
    /// Without the leading axes that it does not move along, but for the last.
    lengths: Vec<u64>,
}

impl Part {
    /// `None` if those points of the grid are not a box.
    fn of(grid: &[u64], rows: u64, slab: &Range<u64>) -> Option<Part> {
        let width = grid.iter().product::<u64>() / rows;
        let (mut first, mut last) = (slab.start * width, slab.end * width - 1);
        let (mut corner, mut lengths) = (grid.to_vec(), grid.to_vec());
        for (axis, length) in grid.iter().enumerate().rev() {
            corner[axis] = first % length;
            lengths[axis] = (last % length).checked_sub(corner[axis])? + 1;
            (first, last) = (first / length, last / length);
        }
        let fixed = lengths.iter().take(grid.len() - 1).take_while(|&&length| length == 1).count();
        lengths.drain(..fixed);
        let is_box = lengths.iter().product::<u64>() == (slab.end - slab.start) * width;
        is_box.then_some(Part { corner, lengths })
    }

    /// An access on the grid, which may have more axes after it, as one on this box.
    fn of_access(&self, access: &Access) -> Access {
        let steps = access.strides.iter().zip(&self.corner);
        let offset = steps.fold(access.offset, |sum, (stride, &at)| sum + stride * at as i64);
        let fixed = self.corner.len() - self.lengths.len();
        Access { offset, strides: access.strides[fixed..].into() }
    }
}
