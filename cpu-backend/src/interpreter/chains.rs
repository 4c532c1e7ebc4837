//! Turns a run of arithmetic, on floats or on bytes, into the links of a chain.

use super::lower::{Home, Node, Place, Work};
use crate::loops::SlotId;
use crate::loops::chain::{Action, Link};

pub fn inputs(node: &Node) -> &[SlotId] {
    match node.work {
        Work::Arithmetic(Action::Square) => &node.operands[2..],
        _ => &node.operands[1..],
    }
}

/// Keeps each result as the running value, and stores only those that something else reads.
/// `reads` counts the readers of each slot. With `streams`, a last result that has none
/// may bypass the caches.
pub fn links(run: &[Node], places: &[Place], reads: &[usize], streams: bool) -> Vec<Link> {
    let form = places[run[0].operands[0]].form;
    let is_vector = |slot: SlotId| places[slot].form.is_vector_for(form);
    let link = |action: Action, operand: SlotId| Link {
        action: if is_vector(operand) { action } else { action.on_splat() },
        operand,
    };
    // The links that add a term to `addend`, and the nodes that they stand for, if those are next.
    let term_at = |position: usize, addend: SlotId| {
        let nodes = run.get(position..)?;
        let action_of = |at: usize| match nodes.get(at)?.work {
            Work::Arithmetic(action) => Some(action),
            _ => None,
        };
        let (action, count) = match (action_of(0)?, action_of(1)?) {
            (Action::Mul | Action::Square, Action::Add) => (Action::AddProduct, 2),
            (Action::Sub, Action::Square) if action_of(2)? == Action::Add => {
                (Action::AddSquaredGap, 3)
            }
            _ => return None,
        };
        let is_passed_on = |pair: &[Node]| {
            let value = pair[0].operands[0];
            reads[value] == 1
                && matches!(places[value].home, Home::Register)
                && inputs(&pair[1]).contains(&value)
        };
        let &[_, a, b] = &nodes[0].operands[..] else { return None };
        let (vector, other) = if is_vector(a) { (a, b) } else { (b, a) };
        let second = link(action, other);
        let is_term = nodes[..count].windows(2).all(is_passed_on)
            && inputs(&nodes[count - 1]).contains(&addend)
            && ![a, b].contains(&addend)
            && (action == Action::AddProduct || !is_vector(other));
        is_term.then_some(([Link { operand: vector, ..second }, second], count))
    };
    let mut links: Vec<Link> = Vec::new();
    let (mut running, mut position) = (None, 0);
    while let Some(node) = run.get(position) {
        let Work::Arithmetic(action) = node.work else { break };
        let operands = inputs(node);
        if let Some((term, count)) = running.and_then(|addend| term_at(position, addend)) {
            links.extend(term);
            position += count - 1;
        } else {
            let vector = *operands.iter().find(|&&slot| is_vector(slot)).unwrap_or(&operands[0]);
            if !operands.iter().any(|&slot| Some(slot) == running) {
                links.push(Link { action: Action::Load, operand: vector });
                running = Some(vector);
            }
            links.push(match *operands {
                [a, b] if running == Some(a) => link(action, b),
                [a, _] => link(action.swapped(), a),
                _ => Link { action, operand: links[links.len() - 1].operand },
            });
        }
        let output = run[position].operands[0];
        position += 1;
        let is_passed_on = term_at(position, output).is_some()
            || run.get(position).is_some_and(|next| inputs(next).contains(&output));
        if reads[output] > usize::from(is_passed_on)
            || !matches!(places[output].home, Home::Register)
        {
            let is_streamed = streams && reads[output] == 0 && position == run.len();
            let action = if is_streamed { Action::Stream } else { Action::Store };
            links.push(Link { action, operand: output });
        }
        running = Some(output);
    }
    links
}
