//! Decides which kernel computes each value, and which values are stored.
//!
//! The graph is walked once, from its outputs back. So when a value is reached,
//! every kernel that needs it is known, and by which access. The value then
//! fuses into all of them, or it is stored by the first to run of: a kernel that
//! needs it anyway, a kernel of the same shape, or a kernel of its own.
//!
//! Kernels run in the reverse of the order in which they are made. A value is
//! stored only by a kernel that runs before all that load it, so no cycle forms.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::analyse::{Analysis, EntryId, Rows, buffer_operands};
use super::grid::Grid;
use super::group::{Group, GroupStore, Reads, Seen, is_source};
use crate::backend::Budget;
use crate::graph::Op;
use crate::kernel::Access;
use crate::{Dims, Shape};

/// A value that costs no more than this is recomputed wherever it is needed.
const CHEAP: u32 = 3;
/// A value this many times the size of the arrays behind it is an expansion,
/// such as all pairs of points. Storing it costs more than recomputing it,
/// within the two limits below.
const EXPANSION: u64 = 32;
const MAX_EXPANSION_COST: u32 = 128;
const MAX_EXPANSION_REPEATS: u64 = 4;

type GroupId = usize;

/// What an earlier attempt, whose kernels were too large, asks for an entry.
#[derive(Clone, Copy, Default)]
pub(super) struct Restraint {
    /// The kernel that stores it keeps to the budget as it grows.
    pub careful: bool,
    /// It is stored, by a kernel that none of its consumers are in.
    pub apart: bool,
}

#[derive(Clone, Copy)]
struct Use {
    group: GroupId,
    access: usize,
    /// The longest chain of that kernel's reductions that needs the value.
    later_passes: u8,
}

struct Fusion<'a> {
    analysis: &'a Analysis,
    budget: Budget,
    restraints: &'a [Restraint],
    groups: Vec<Group>,
    uses: Vec<SmallVec<[Use; 2]>>,
    /// Where each use is in its entry's list.
    use_positions: FxHashMap<(GroupId, Seen), usize>,
    /// For each entry, the first kernel to run that needs it in a buffer.
    first_loader: Vec<Option<GroupId>>,
    /// The newest kernel made for each kind of value.
    siblings: FxHashMap<(Shape, Option<Rows>, bool), GroupId>,
}

/// The kernels, in running order.
pub(super) fn fuse(analysis: &Analysis, budget: Budget, restraints: &[Restraint]) -> Vec<Group> {
    let count = analysis.entries.len();
    let mut fusion = Fusion {
        analysis,
        budget,
        restraints,
        groups: Vec::new(),
        uses: vec![SmallVec::new(); count],
        use_positions: FxHashMap::default(),
        first_loader: vec![None; count],
        siblings: FxHashMap::default(),
    };
    (0..count).rev().for_each(|entry| fusion.place(entry));
    fusion.groups.reverse();
    fusion.groups
}

impl Fusion<'_> {
    fn place(&mut self, entry: EntryId) {
        let mut uses = std::mem::take(&mut self.uses[entry]);
        let needs_buffer =
            self.analysis.facts[entry].is_output || self.first_loader[entry].is_some();
        if is_source(self.analysis, entry) {
            uses.clear();
        }
        match self.analysis.entries[entry].op {
            Op::Input { .. } => {}
            _ if uses.is_empty() && !needs_buffer => {}
            Op::Concat { .. } => self.store_pieces(entry),
            Op::Routine(_) => self.call_routine(entry),
            _ if self.restraints[entry].apart => self.store(entry, &uses),
            _ => {
                self.claim_rows(entry, &uses);
                if needs_buffer || !self.fuse_into_all(entry, &uses) {
                    self.store(entry, &uses);
                }
            }
        }
    }

    /// A reduction's result that is broadcast back over its rows costs nothing
    /// more if the kernel walks those rows.
    fn claim_rows(&mut self, entry: EntryId, uses: &[Use]) {
        if let (Some(rows), [only]) = (self.analysis.facts[entry].rows, uses)
            && self.first_loader[entry].is_none()
            && self.groups[only.group].matmul.is_none()
        {
            self.groups[only.group].grid.claim_repeats_as_rows(only.access, rows.length);
        }
    }

    fn is_worth_fusing(&self, entry: EntryId, uses: &[Use]) -> bool {
        let (facts, size) = (self.analysis.facts[entry], self.analysis.size(entry));
        let counts = uses.iter().map(|used| self.groups[used.group].grid.evaluations(used.access));
        let evaluations = counts.fold(0, u64::saturating_add);
        let is_expansion = size / EXPANSION >= facts.footprint.max(1)
            && facts.cost <= MAX_EXPANSION_COST
            && evaluations <= size * MAX_EXPANSION_REPEATS;
        match self.analysis.entries[entry].op {
            Op::View(_) => true,
            Op::Matmul { .. } => uses.len() == 1,
            _ => evaluations <= size || facts.cost <= CHEAP || is_expansion,
        }
    }

    fn fuse_into_all(&mut self, entry: EntryId, uses: &[Use]) -> bool {
        let has_room =
            |used: &Use| self.groups[used.group].has_room(self.analysis, self.budget, entry, false);
        if !self.is_worth_fusing(entry, uses) || !uses.iter().all(has_room) {
            return false;
        }
        let reads = uses.iter().map(|&used| self.reads_of(entry, used));
        let Some(reads) = reads.collect::<Option<SmallVec<[Reads; 2]>>>() else { return false };
        uses.iter().zip(reads).for_each(|(&used, reads)| self.add(entry, used, reads));
        true
    }

    fn store(&mut self, entry: EntryId, uses: &[Use]) {
        let (node, facts) = (&self.analysis.entries[entry], self.analysis.facts[entry]);
        let first_user = uses.iter().map(|used| used.group).max();
        let (first_loader, apart) = (self.first_loader[entry], self.restraints[entry].apart);

        let mut in_first_user = uses.iter().filter(|used| Some(used.group) == first_user);
        if let (Some(&used), None) = (in_first_user.next(), in_first_user.next())
            && !apart
            && first_user > first_loader
            && self.groups[used.group].can_store(self.analysis, Seen { entry, access: used.access })
            && self.store_by(entry, used)
        {
            return;
        }

        // A kernel has one matmul, so a value that follows one takes no siblings.
        let kind = (!facts.follows_matmul).then(|| (node.shape.clone(), facts.rows, apart));
        let whole = |group| Use { group, access: Grid::WHOLE, later_passes: 0 };
        if let Some(&sibling) = kind.as_ref().and_then(|kind| self.siblings.get(kind))
            && Some(sibling) > first_user.max(first_loader)
            && self.store_by(entry, whole(sibling))
        {
            return;
        }

        // What a careful kernel had no room for is likely to need care too.
        let careful = self.restraints[entry].careful
            || uses.iter().any(|used| self.groups[used.group].careful);
        let own = whole(self.groups.len());
        self.groups.push(Group::new(&node.shape, careful));
        self.siblings.extend(kind.map(|kind| (kind, own.group)));
        let reads = self.reads_of(entry, own).expect("every op runs on a grid of its own shape");
        self.add_stored(entry, own, reads);
    }

    fn store_by(&mut self, entry: EntryId, used: Use) -> bool {
        let group = &mut self.groups[used.group];
        group.careful |= self.restraints[entry].careful;
        let has_room = group.has_room(self.analysis, self.budget, entry, true);
        let reads = has_room.then(|| self.reads_of(entry, used)).flatten();
        reads.map(|reads| self.add_stored(entry, used, reads)).is_some()
    }

    fn call_routine(&mut self, entry: EntryId) {
        for &operand in buffer_operands(&self.analysis.entries[entry]) {
            self.first_loader[operand] = Some(self.groups.len());
        }
        let mut group = Group::new(&[], false);
        group.routine = Some(entry);
        self.groups.push(group);
    }

    /// Gives each piece of a concatenation a kernel that writes it into place. A piece that is
    /// itself a concatenation, and is needed nowhere else, gives way to its own pieces.
    fn store_pieces(&mut self, target: EntryId) {
        let Analysis { entries, facts, .. } = self.analysis;
        let whole = Access::contiguous(&entries[target].shape);
        let (mut nested, mut pieces) = (vec![(target, 0)], Vec::new());
        while let Some((outer, corner)) = nested.pop() {
            let node = &entries[outer];
            let Op::Concat { axis } = node.op else { unreachable!("only those are listed") };
            let mut end = node.shape[axis];
            for &entry in node.operands.iter().rev() {
                let mut dims = Dims::from_slice(&node.shape);
                dims[axis] =
                    (self.analysis.size(entry) / (node.shape.size() / dims[axis] as u64)) as usize;
                end -= dims[axis];
                let offset = corner + end as i64 * whole.strides[axis];
                match entries[entry].op {
                    Op::Concat { .. } if facts[entry].uses == 1 => nested.push((entry, offset)),
                    _ => pieces.push((entry, dims, offset)),
                }
            }
        }
        // The largest runs first, so that it can also store a value that margins are cut from.
        let largest = (0..pieces.len()).max_by_key(|&at| self.analysis.size(pieces[at].0));
        pieces[largest.unwrap_or(0)..].rotate_left(1);
        for (entry, dims, offset) in pieces {
            let moving = dims.iter().zip(&whole.strides).filter(|(dim, _)| **dim > 1);
            let strides = moving.map(|(_, &stride)| stride).collect();
            let mut group = Group::new(&dims, self.restraints[target].careful);
            let target_access = group.grid.intern(Access { offset, strides });
            let (value, access) = (Seen { entry, access: Grid::WHOLE }, Grid::WHOLE);
            group.stores.push(GroupStore { value, target, target_access });
            self.uses[entry].push(Use { group: self.groups.len(), access, later_passes: 0 });
            self.groups.push(group);
        }
    }

    fn reads_of(&mut self, entry: EntryId, used: Use) -> Option<Reads> {
        self.groups[used.group].reads_of(
            self.analysis,
            Seen { entry, access: used.access },
            used.later_passes,
        )
    }

    fn add_stored(&mut self, entry: EntryId, used: Use, reads: Reads) {
        let value = Seen { entry, access: used.access };
        self.groups[used.group].stores.push(GroupStore {
            value,
            target: entry,
            target_access: used.access,
        });
        self.add(entry, used, reads);
    }

    fn add(&mut self, entry: EntryId, Use { group, access, later_passes }: Use, reads: Reads) {
        let node = &self.analysis.entries[entry];
        let is_loop = matches!(node.op, Op::Reduce(_)) && reads.len() == 1;
        let later_passes = later_passes + u8::from(is_loop);
        for operand in self.groups[group].add(self.analysis, Seen { entry, access }, reads) {
            let uses = &mut self.uses[operand.entry];
            let position = *self.use_positions.entry((group, operand)).or_insert_with(|| {
                uses.push(Use { group, access: operand.access, later_passes });
                uses.len() - 1
            });
            uses[position].later_passes = uses[position].later_passes.max(later_passes);
        }
        for &operand in buffer_operands(node) {
            self.first_loader[operand] = self.first_loader[operand].max(Some(group));
        }
    }
}
