//! Bounds the pending work behind a node, so that `x = x + 1` in a loop holds
//! constant memory.

use rustc_hash::FxHashSet;

use super::{Node, State};
use crate::lock;

/// Pending nodes past which a node is evaluated.
const MAX_NODES: u32 = 2048;
/// Bytes of data kept alive past which it is evaluated, if they are also
/// [`MAX_LEAVES`] times the largest array among them.
const MAX_BYTES: u64 = 128 << 20;
const MAX_LEAVES: u64 = 8;
/// The largest value that is stored though nobody asked for it and no data of its size is behind it.
pub(super) const MAX_UNASKED_BYTES: u64 = 1 << 30;
/// The fewest levels of the graph between exact counts of its nodes, which walk all of it.
const CHECK_INTERVAL: u32 = 32;

/// Upper bounds on what a node keeps alive. They count shared inputs twice.
#[derive(Clone, Copy, Default)]
pub(super) struct Backlog {
    nodes: u32,
    bytes: u64,
    levels_since_check: u32,
    /// What the latest exact count behind the node found.
    counted_nodes: u32,
    counted_bytes: u64,
}

impl Backlog {
    pub(super) fn above(inputs: &[Node]) -> Backlog {
        let mut total = Backlog { nodes: 1, levels_since_check: 1, ..Backlog::default() };
        for input in inputs {
            let behind = match &*lock(&input.0.state) {
                State::Pending(recipe) => recipe.backlog,
                State::Stored(_) => Backlog { bytes: input.bytes(), ..Backlog::default() },
                State::Scalar(_) | State::Placeholder(_) => Backlog::default(),
            };
            total.nodes = total.nodes.saturating_add(behind.nodes);
            total.bytes = total.bytes.saturating_add(behind.bytes);
            total.counted_nodes = total.counted_nodes.max(behind.counted_nodes);
            total.counted_bytes = total.counted_bytes.max(behind.counted_bytes);
            total.levels_since_check =
                total.levels_since_check.max(behind.levels_since_check.saturating_add(1));
        }
        total
    }

    /// The exact backlog, and the bytes of the largest array in it.
    fn count(root: &Node) -> (Backlog, u64) {
        let (mut exact, mut largest) = (Backlog::default(), 0);
        let mut seen = FxHashSet::default();
        let mut stack = vec![root.clone()];
        while let Some(node) = stack.pop() {
            match &*lock(&node.0.state) {
                State::Pending(recipe) => {
                    exact.nodes += 1;
                    stack.extend(
                        recipe.inputs.iter().filter(|input| seen.insert(input.address())).cloned(),
                    );
                }
                State::Stored(_) => {
                    exact.bytes = exact.bytes.saturating_add(node.bytes());
                    largest = node.bytes().max(largest);
                }
                State::Scalar(_) | State::Placeholder(_) => {}
            }
        }
        (Backlog { counted_nodes: exact.nodes, counted_bytes: exact.bytes, ..exact }, largest)
    }

    /// Whether it may be over a limit, and has grown enough to be worth counting again.
    fn needs_counting(&self) -> bool {
        let interval = CHECK_INTERVAL.max(self.counted_nodes / 8);
        (self.nodes >= MAX_NODES && self.levels_since_check >= interval)
            || self.bytes >= MAX_BYTES.max(self.counted_bytes + self.counted_bytes / 2)
    }
}

impl Node {
    /// Whether so much is pending behind this node that it should be evaluated now.
    pub fn is_overdue(&self) -> bool {
        let bound = match &*lock(&self.0.state) {
            State::Pending(recipe) if !self.is_traced() => recipe.backlog,
            _ => return false,
        };
        if !bound.needs_counting() {
            return false;
        }
        let (exact, largest) = Backlog::count(self);
        let is_over = exact.nodes >= MAX_NODES
            || exact.bytes >= MAX_BYTES.max(largest.saturating_mul(MAX_LEAVES));
        // A huge broadcast is not meant to be stored, so wait a while for what is made from it.
        let storable = if exact.nodes >= 2 * MAX_NODES { MAX_UNASKED_BYTES } else { MAX_BYTES };
        let is_overdue = is_over && self.bytes() <= storable.max(exact.bytes);
        if let State::Pending(recipe) = &mut *lock(&self.0.state) {
            recipe.backlog = exact;
        }
        is_overdue
    }
}
