//! The values that one kernel computes, while fusion is still adding to them.

use smallvec::{SmallVec, smallvec};

use super::analyse::{Analysis, EntryId, buffer_operands, fused_operands};
use super::grid::{AccessId, Grid};
use crate::backend::Budget;
use crate::graph::Op;

/// The accesses by which an op reads its operands: one for all of them, or one
/// for each term of an unrolled reduction. A gather has a second, into its source.
pub(super) type Reads = SmallVec<[AccessId; 2]>;

/// A graph value as one kernel sees it. The same value may be seen by several accesses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Seen {
    pub entry: EntryId,
    pub access: AccessId,
}

pub(super) struct Member {
    pub value: Seen,
    pub reads: Reads,
}

pub(super) struct GroupStore {
    pub value: Seen,
    /// The entry whose buffer is written: the value's own, or a concatenation.
    pub target: EntryId,
    pub target_access: AccessId,
}

pub(super) struct Group {
    pub grid: Grid,
    /// Each comes before its operands. Any other operand is a source or is loaded.
    pub members: Vec<Member>,
    pub stores: Vec<GroupStore>,
    pub matmul: Option<EntryId>,
    /// The routine that is all of this step's work.
    pub routine: Option<EntryId>,
    /// Grow only while the budget would hold even if all the operands were loaded.
    pub careful: bool,
    /// Operands that are not members, and so may each take a binding.
    frontier: Vec<EntryId>,
    can_fault: bool,
    operand_count: usize,
}

impl Group {
    pub fn new(dims: &[usize], careful: bool) -> Group {
        Group {
            grid: Grid::over(dims),
            members: Vec::new(),
            stores: Vec::new(),
            matmul: None,
            routine: None,
            careful,
            frontier: Vec::new(),
            can_fault: false,
            operand_count: 0,
        }
    }

    /// Whether a member loops over the grid's rows. The grid may have rows
    /// without that, for a reduction that was stored after all.
    pub fn reduces(&self, analysis: &Analysis) -> bool {
        self.members.iter().any(|member| member.is_loop(analysis))
    }

    /// The reductions that the kernel does not store, if it stores only one value a row.
    pub fn inner_reductions(&self, analysis: &Analysis) -> Vec<EntryId> {
        if self.stores.iter().any(|store| self.grid.moves_along_row(store.target_access)) {
            return Vec::new();
        }
        let loops = self
            .members
            .iter()
            .filter(|member| member.is_loop(analysis))
            .map(|member| member.value.entry);
        loops.filter(|&entry| self.stores.iter().all(|store| store.target != entry)).collect()
    }

    /// Whether the kernel would write each element of `value` exactly once.
    pub fn can_store(&self, analysis: &Analysis, value: Seen) -> bool {
        let is_once_a_row = self.grid.has_rows() && !self.grid.moves_along_row(value.access);
        let will_loop = matches!(analysis.entries[value.entry].op, Op::Reduce(_))
            && !analysis.can_unroll(value.entry);
        self.grid.covers(value.access, analysis.size(value.entry))
            && (!is_once_a_row || will_loop || self.reduces(analysis))
    }

    /// Whether `entry` may become a member, and be stored too if `stored` is set.
    pub fn has_room(
        &self,
        analysis: &Analysis,
        budget: Budget,
        entry: EntryId,
        stored: bool,
    ) -> bool {
        let node = &analysis.entries[entry];
        // A view stands in for its source, so it adds nothing.
        if matches!(node.op, Op::View(_)) && !stored {
            return true;
        }
        if self.members.len() >= budget.instructions {
            return false;
        }
        let is_new =
            |id: &&EntryId| !self.frontier.contains(id) && takes_binding(analysis, node, **id);
        let inputs = self.frontier.len() - usize::from(self.frontier.contains(&entry))
            + node.operands.iter().filter(is_new).count();
        let status = self.can_fault || matches!(node.op, Op::Gather { .. });
        let bindings = inputs + self.stores.len() + usize::from(stored) + usize::from(status);
        let accesses = self.operand_count + self.stores.len() + 2 * node.operands.len();
        let parameter_bytes = 8 * accesses * (self.grid.lengths.len() + 3);
        !self.careful || (bindings <= budget.bindings && parameter_bytes <= budget.parameter_bytes)
    }

    /// How `value` would read its operands here, if this kernel can compute it.
    /// The grid may change shape to allow it, which does no harm if it is then left out.
    pub fn reads_of(
        &mut self,
        analysis: &Analysis,
        value: Seen,
        later_passes: u8,
    ) -> Option<Reads> {
        let Seen { entry, access } = value;
        let (node, size, grid) = (&analysis.entries[entry], analysis.size(entry), &mut self.grid);
        match &node.op {
            Op::View(layout) => Some(smallvec![grid.through(access, &node.shape, layout)?]),
            Op::Gather { layout, .. } => {
                grid.through(access, &node.shape, layout).map(|source| smallvec![access, source])
            }
            Op::Matmul { .. } => {
                (self.matmul.is_none() && grid.follow(access, size)).then(Reads::new)
            }
            Op::Reduce(_) => self.reads_of_rows(analysis, value, later_passes),
            Op::Concat { .. } | Op::Routine(_) => None,
            _ => Some(smallvec![access]),
        }
    }

    fn reads_of_rows(
        &mut self,
        analysis: &Analysis,
        value: Seen,
        later_passes: u8,
    ) -> Option<Reads> {
        let (size, length) = (analysis.size(value.entry), analysis.row_length(value.entry));
        if self.matmul.is_none()
            && let Some(access) = self.grid.walk_rows(value.access, size, length, later_passes)
        {
            return Some(smallvec![access]);
        }
        analysis.can_unroll(value.entry).then(|| {
            let term = |index| {
                let mut access = self.grid.row_start(value.access, length);
                access.offset += index;
                self.grid.intern(access)
            };
            (0..length as i64).map(term).collect()
        })
    }

    /// Makes `value` a member, and returns the operands that it needs computed or loaded.
    pub fn add(&mut self, analysis: &Analysis, value: Seen, reads: Reads) -> SmallVec<[Seen; 3]> {
        let node = &analysis.entries[value.entry];
        let member = Member { value, reads };
        let operands = member.operands(analysis);
        self.members.push(member);
        self.operand_count += operands.len();
        self.can_fault |= matches!(node.op, Op::Gather { .. });
        if matches!(node.op, Op::Matmul { .. }) {
            self.matmul = Some(value.entry);
        }
        self.frontier.retain(|&id| id != value.entry);
        for &id in node.operands.iter().filter(|&&id| takes_binding(analysis, node, id)) {
            if !self.frontier.contains(&id) {
                self.frontier.push(id);
            }
        }
        operands
    }
}

impl Member {
    fn is_loop(&self, analysis: &Analysis) -> bool {
        matches!(analysis.entries[self.value.entry].op, Op::Reduce(_)) && self.reads.len() == 1
    }

    /// The operands that are computed or loaded at each point, in the op's order.
    pub fn operands(&self, analysis: &Analysis) -> SmallVec<[Seen; 3]> {
        let node = &analysis.entries[self.value.entry];
        match node.op {
            Op::Reduce(_) => {
                self.reads.iter().map(|&access| Seen { entry: node.operands[0], access }).collect()
            }
            _ => fused_operands(node)
                .iter()
                .map(|&entry| Seen { entry, access: self.reads[0] })
                .collect(),
        }
    }
}

/// Whether the entry is computed from nothing, wherever it is needed.
pub(super) fn is_source(analysis: &Analysis, entry: EntryId) -> bool {
    matches!(analysis.entries[entry].op, Op::Scalar { .. } | Op::Position)
}

fn takes_binding(analysis: &Analysis, consumer: &crate::graph::Entry, operand: EntryId) -> bool {
    !is_source(analysis, operand) || buffer_operands(consumer).contains(&operand)
}
