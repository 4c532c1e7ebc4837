//! Copies the pending part of a graph into a flat list.
//!
//! The list is structure alone and keys the plan cache. The data and the
//! scalars that it refers to are kept beside it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use super::backlog::MAX_UNASKED_BYTES;
use super::walk::Walk;
use super::{Node, Op};
use crate::routine::Routine;
use crate::runtime::Storage;
use crate::{DType, Result, Shape};

/// Values of up to this many elements may always be kept for reuse.
const ALWAYS_WORTH_KEEPING: u64 = 1 << 20;
/// After this many plans have computed a value, it is kept even if it is large
/// beside the arrays around it, up to [`MAX_UNASKED_BYTES`].
const PLANS_BEFORE_KEEPING_ANYWAY: u8 = 3;

/// The structure of some pending work.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Graph {
    /// Each entry follows its operands.
    pub(crate) entries: Vec<Entry>,
    /// Positions in `entries`, none of them an input.
    pub(crate) outputs: SmallVec<[usize; 2]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub op: Op,
    pub shape: Shape,
    pub dtype: DType,
    pub operands: SmallVec<[usize; 3]>,
}

/// What an [`Op::Input`] stands for.
pub(crate) enum Leaf {
    Stored(Arc<Storage>),
    /// The traced function's argument at this position.
    Argument(usize),
}

pub(crate) type Leaves = SmallVec<[Leaf; 4]>;
/// The bits of each [`Op::Scalar`].
pub(crate) type Scalars = SmallVec<[u64; 4]>;

/// A [`Graph`] and the values that it runs on.
pub struct Snapshot {
    /// The structure.
    pub graph: Graph,
    pub(crate) leaves: Leaves,
    pub(crate) scalars: Scalars,
    /// For each entry, its node and how many earlier plans computed it.
    pub(crate) nodes: Vec<(Node, u8)>,
}

impl Snapshot {
    /// Takes what `outputs` need. None of them is stored yet.
    pub fn of(outputs: &[&Node]) -> Result<Snapshot> {
        Self::with_arguments(outputs, None)
    }

    /// With `arguments`, those placeholders are allowed and all data is constant.
    pub(crate) fn with_arguments(
        outputs: &[&Node],
        arguments: Option<&[Node]>,
    ) -> Result<Snapshot> {
        let mut walk = Walk::new(arguments);
        for &output in outputs {
            let mut id = walk.visit(output)?;
            // Another thread has stored it meanwhile, or it is an argument.
            if matches!(walk.snapshot.graph.entries[id].op, Op::Input { .. }) {
                id = walk.visit(&output.copy_on(output.device().cloned())?)?;
            }
            walk.snapshot.graph.outputs.push(id);
        }
        Ok(walk.snapshot)
    }

    /// The nodes that an earlier plan computed too and that should now be kept,
    /// in groups that can share a plan. A fault marks all the outputs of its
    /// plan, so a node that may have one is in a group of its own.
    pub(crate) fn computed_before(&self) -> Vec<Vec<Node>> {
        if self.nodes.iter().all(|&(_, planned)| planned == 0) {
            return Vec::new();
        }
        let found = self.outermost(|id, is_small| match &self.nodes[id] {
            (node, PLANS_BEFORE_KEEPING_ANYWAY..) => is_small || node.bytes() <= MAX_UNASKED_BYTES,
            (_, planned) => is_small && *planned > 0,
        });
        let may_fault = self.made_from(|op| match op {
            Op::Input { index, .. } => {
                matches!(&self.leaves[*index], Leaf::Stored(data) if !data.is_known_good())
            }
            _ => matches!(op, Op::Gather { .. }),
        });
        let mut groups = vec![Vec::new()];
        for id in found {
            let node = self.nodes[id].0.clone();
            if may_fault[id] { groups.push(vec![node]) } else { groups[0].push(node) }
        }
        groups.retain(|group| !group.is_empty());
        groups
    }

    /// The nodes that come from data but not from an argument, and that should
    /// be computed once rather than on each call.
    pub(crate) fn constants(&self) -> Vec<Node> {
        let from_data = self.made_from(|op| matches!(op, Op::Input { .. }));
        // A gather needs all of its source, however little it takes.
        let mut is_gathered = vec![false; self.nodes.len()];
        for (id, entry) in self.graph.entries.iter().enumerate().rev() {
            match entry.op {
                Op::Gather { .. } => is_gathered[entry.operands[0]] = true,
                Op::View(_) => is_gathered[entry.operands[0]] |= is_gathered[id],
                _ => {}
            }
        }
        let found = self.outermost(|id, is_small| {
            let node = &self.nodes[id].0;
            let is_constant = is_small && from_data[id] && !node.is_traced();
            is_constant && (is_gathered[id] || !node.expands_bytes())
        });
        found.into_iter().map(|id| self.nodes[id].0.clone()).collect()
    }

    /// For each entry, whether it or anything behind it has an op that `matches`.
    fn made_from(&self, matches: impl Fn(&Op) -> bool) -> Vec<bool> {
        let mut marked: Vec<bool> = Vec::with_capacity(self.nodes.len());
        for entry in &self.graph.entries {
            marked.push(matches(&entry.op) || entry.operands.iter().any(|&id| marked[id]));
        }
        marked
    }

    /// The `wanted` entries nearest to the outputs, looking past views, which cost
    /// nothing. `wanted` is told whether an entry is small: a broadcast value far
    /// larger than any array in sight is not meant to be stored.
    fn outermost(&self, wanted: impl Fn(usize, bool) -> bool) -> Vec<usize> {
        let Graph { entries, outputs } = &self.graph;
        let inputs = entries.iter().filter(|entry| matches!(entry.op, Op::Input { .. }));
        let arrays = inputs.chain(outputs.iter().map(|&id| &entries[id]));
        let limit = arrays.map(|entry| entry.shape.size()).fold(ALWAYS_WORTH_KEEPING, u64::max);

        let mut reached = vec![false; entries.len()];
        let mut is_output = reached.clone();
        for &id in outputs {
            (reached[id], is_output[id]) = (true, true);
        }
        let mut found = Vec::new();
        for (id, entry) in entries.iter().enumerate().rev() {
            let is_work =
                !entry.operands.is_empty() && !matches!(entry.op, Op::View(_) | Op::Part(_));
            let is_small = entry.shape.size() <= limit
                || matches!(entry.op, Op::Matmul { .. } | Op::Concat { .. } | Op::Routine(_));
            if !reached[id] {
                continue;
            } else if !(is_work && wanted(id, is_small)) {
                entry.operands.iter().for_each(|&operand| reached[operand] = true);
            } else if !is_output[id] {
                found.push(id);
            }
        }
        found.reverse();
        found
    }

    /// Makes each custom kernel one more output, and returns those nodes. A second run
    /// might give other values, as through the order of its atomics, so there is none.
    pub(crate) fn keep_custom_results(&mut self) -> Vec<Node> {
        let Graph { entries, outputs } = &mut self.graph;
        let is_custom =
            |op: &Op| matches!(op, Op::Routine(it) if matches!(**it, Routine::Custom(_)));
        let ids =
            (0..entries.len()).filter(|id| is_custom(&entries[*id].op) && !outputs.contains(id));
        let ids: Vec<usize> = ids.collect();
        outputs.extend_from_slice(&ids);
        ids.into_iter().map(|id| self.nodes[id].0.clone()).collect()
    }

    /// Notes that a plan is about to compute these nodes.
    pub(crate) fn mark_planned(&self) {
        for ((node, planned), entry) in self.nodes.iter().zip(&self.graph.entries) {
            if !entry.operands.is_empty() {
                node.0.planned.store(planned.saturating_add(1), Ordering::Relaxed);
            }
        }
    }
}
