//! Shares common subexpressions, and works out what fusion needs to know about
//! each value from what lies behind it.

use rustc_hash::FxHashMap;

use crate::graph::{Entry, Graph, Op};
use crate::{BinaryOp, UnaryOp};

/// A position in [`Analysis::entries`].
pub(super) type EntryId = usize;

/// The longest row that is written out term by term where it cannot be looped over.
const MAX_UNROLLED_ROW: u64 = 8;

pub(super) struct Analysis {
    /// The graph's entries. Repeats are still listed, but nothing uses them.
    pub entries: Vec<Entry>,
    pub outputs: Vec<EntryId>,
    pub facts: Vec<Facts>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    pub is_output: bool,
    /// How often it is an output, or an operand of a value that is needed.
    pub uses: u32,
    /// It ends up in a buffer whatever fusion decides.
    pub is_stored: bool,
    /// Roughly the simple operations in one element, if all that can fuse does.
    pub cost: u32,
    /// Elements in the largest array that it is made from.
    pub footprint: u64,
    /// It has one element for each row of a reduction.
    pub rows: Option<Rows>,
    /// It has one element for each element of a matrix product.
    pub follows_matmul: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Rows {
    pub length: u64,
    /// A row's elements are not neighbours in memory.
    pub strided: bool,
}

impl Analysis {
    pub fn new(graph: &Graph) -> Analysis {
        let (entries, outputs) = share_subexpressions(graph);
        let mut facts = vec![Facts::default(); entries.len()];
        for &id in &outputs {
            (facts[id].is_output, facts[id].is_stored) = (true, true);
            facts[id].uses += 1;
        }
        for (id, entry) in entries.iter().enumerate().rev() {
            if facts[id].uses > 0 {
                entry.operands.iter().for_each(|&operand| facts[operand].uses += 1);
            }
        }
        for (id, entry) in entries.iter().enumerate() {
            facts[id].is_stored |=
                matches!(entry.op, Op::Input { .. } | Op::Concat { .. } | Op::Routine(_));
            buffer_operands(entry).iter().for_each(|&operand| facts[operand].is_stored = true);
        }
        let mut analysis = Analysis { entries, outputs, facts };
        for id in 0..analysis.entries.len() {
            analysis.facts[id] = analysis.derive_facts(id);
        }
        analysis
    }

    pub fn size(&self, id: EntryId) -> u64 {
        self.entries[id].shape.size()
    }

    /// The length of the rows that a reduction folds.
    pub fn row_length(&self, id: EntryId) -> u64 {
        self.size(self.entries[id].operands[0]) / self.size(id)
    }

    /// Whether the entry is a reduction that can be written out term by term.
    pub fn can_unroll(&self, id: EntryId) -> bool {
        matches!(self.entries[id].op, Op::Reduce(op) if !op.is_position())
            && self.row_length(id) <= MAX_UNROLLED_ROW
    }

    fn derive_facts(&self, id: EntryId) -> Facts {
        let entry = &self.entries[id];
        let mut facts = self.facts[id];
        facts.cost = own_cost(&entry.op);
        for &operand in fused_operands(entry) {
            let behind = self.facts[operand];
            let is_loaded =
                behind.is_stored || matches!(self.entries[operand].op, Op::Matmul { .. });
            let (cost, footprint) =
                if is_loaded { (1, self.size(operand)) } else { (behind.cost, behind.footprint) };
            // What is costly under a broadcast is stored, or computed once a row.
            let is_broadcast = self.size(operand) < self.size(id);
            facts.cost = facts.cost.saturating_add(if is_broadcast { cost.min(1) } else { cost });
            facts.footprint = facts.footprint.max(footprint);
            if self.size(operand) == self.size(id) {
                facts.rows = facts.rows.or(behind.rows);
                facts.follows_matmul |=
                    behind.follows_matmul && (behind.is_output || !behind.is_stored);
            }
        }
        match entry.op {
            Op::Reduce(_) => {
                let length = self.row_length(id);
                let source = &self.entries[entry.operands[0]].op;
                let strided =
                    matches!(source, Op::View(layout) if layout.strides.last() != Some(&1));
                facts.rows = Some(Rows { length, strided });
                facts.cost = if self.can_unroll(id) {
                    facts.cost.max(2).saturating_mul(length as u32)
                } else {
                    u32::MAX
                };
            }
            Op::Matmul { .. } => (facts.follows_matmul, facts.cost) = (true, u32::MAX),
            _ => {}
        }
        facts
    }
}

/// The operands that the op reads from a buffer, wherever it likes.
pub(super) fn buffer_operands(entry: &Entry) -> &[EntryId] {
    match entry.op {
        Op::Matmul { .. } | Op::Routine(_) => &entry.operands,
        Op::Gather { .. } => &entry.operands[..1],
        _ => &[],
    }
}

/// The operands that may be computed in the same kernel.
pub(super) fn fused_operands(entry: &Entry) -> &[EntryId] {
    &entry.operands[buffer_operands(entry).len()..]
}

fn own_cost(op: &Op) -> u32 {
    use UnaryOp::*;
    match op {
        Op::Input { .. } | Op::Scalar { .. } | Op::Position | Op::View(_) | Op::Bitcast => 0,
        Op::Complex | Op::Part(_) => 0,
        Op::Unary(Neg | Abs | Not | IsNan | Floor | Ceil | Trunc | Round) => 1,
        Op::Unary(Sqrt) | Op::Binary(BinaryOp::Div) | Op::Gather { .. } => 3,
        Op::Unary(_) | Op::Binary(BinaryOp::Pow | BinaryOp::Rem | BinaryOp::Philox) => 8,
        _ => 1,
    }
}

/// Points every use of a repeated value at its first occurrence.
///
/// Equal scalars make their consumers equal but keep their own slots. So a
/// kernel stays the same when a changing number happens to equal another.
fn share_subexpressions(graph: &Graph) -> (Vec<Entry>, Vec<EntryId>) {
    let mut entries = graph.entries.clone();
    let mut first_with = FxHashMap::default();
    let mut first: Vec<EntryId> = Vec::with_capacity(entries.len());
    for (id, entry) in entries.iter_mut().enumerate() {
        let mut key = entry.clone();
        if let Op::Scalar { slot, twin } = &mut key.op {
            *slot = *twin;
        }
        for (in_key, operand) in key.operands.iter_mut().zip(&mut entry.operands) {
            *in_key = first[*operand];
            if !matches!(graph.entries[*operand].op, Op::Scalar { .. }) {
                *operand = *in_key;
            }
        }
        first.push(*first_with.entry(key).or_insert(id));
    }
    (entries, graph.outputs.iter().map(|&id| first[id]).collect())
}
