//! Cuts a graph's nodes into stages, wherever the host must see data before it can go on.
//!
//! Most models are one stage: their shapes follow from their inputs' shapes, or from inputs that
//! are read before it starts.

use std::collections::{BTreeSet, HashSet};

use super::graph::{Constants, Slot};
use super::node::Node;
use super::section::{Input, Passing, Section};

pub struct Stage {
    pub work: Work,
    /// The values that no later stage needs.
    pub last_reads: Vec<Slot>,
}

pub enum Work {
    Traced(Section),
    /// A node that reads from the device, or runs other graphs.
    Waiting(Node),
}

/// Groups nodes in their order. `is_known` starts true of the fixed values, and ends true of all
/// that a trace can work out on the host.
fn group(nodes: Vec<Node>, is_known: &mut [bool]) -> Vec<Vec<Node>> {
    let (mut groups, mut made_here) = (Vec::<Vec<Node>>::new(), HashSet::new());
    for node in nodes {
        let operands = node.shape_operands();
        let needs_read = operands.iter().any(|slot| !is_known[*slot] && made_here.contains(slot));
        operands.iter().for_each(|&slot| is_known[slot] = true);
        let is_static = node.is_traced() && node.element_operands().all(|slot| is_known[slot]);
        node.output_slots().for_each(|slot| is_known[slot] = is_static);

        let is_open = groups.last().is_some_and(|group| group[0].is_traced());
        if needs_read || !is_open || !node.is_traced() {
            groups.push(Vec::new());
            made_here = HashSet::new();
        }
        made_here.extend(node.output_slots());
        groups.last_mut().expect("one was just opened").push(node);
    }
    groups
}

/// The values whose elements the shapes in a group depend on.
fn deciding_shapes(group: &[Node]) -> HashSet<Slot> {
    let mut deciding = HashSet::new();
    for node in group.iter().rev() {
        if node.output_slots().any(|slot| deciding.contains(&slot)) {
            deciding.extend(node.element_operands());
        }
        deciding.extend(node.shape_operands());
    }
    deciding
}

/// `is_fixed` is true of the constants that no input can replace.
pub fn split(
    nodes: Vec<Node>,
    outputs: &[Slot],
    constants: &Constants,
    is_fixed: &[bool],
) -> Vec<Stage> {
    let mut is_known = is_fixed.to_vec();
    let mut read_later: HashSet<Slot> = outputs.iter().copied().collect();
    let mut stages = Vec::new();
    for mut group in group(nodes, &mut is_known).into_iter().rev() {
        let made: BTreeSet<Slot> = group.iter().flat_map(Node::output_slots).collect();
        let read = group.iter().flat_map(Node::input_slots);
        let read: BTreeSet<Slot> =
            read.filter(|slot| !is_fixed[*slot] && !made.contains(slot)).collect();
        let work = if group[0].is_traced() {
            let deciding = deciding_shapes(&group);
            let passing = |slot| match (deciding.contains(&slot), is_known[slot]) {
                (true, _) => Passing::Known,
                (false, true) => Passing::KnownIfOnHost,
                (false, false) => Passing::Argument,
            };
            let inputs = read.iter().map(|&slot| Input { slot, passing: passing(slot) }).collect();
            let outputs = made.into_iter().filter(|slot| read_later.contains(slot)).collect();
            Work::Traced(Section::new(group, inputs, outputs, constants.clone()))
        } else {
            Work::Waiting(group.remove(0))
        };
        let last_reads = read.into_iter().filter(|&slot| read_later.insert(slot)).collect();
        stages.push(Stage { work, last_reads });
    }
    stages.reverse();
    stages
}
