//! What differentiation needs of the graph: variables, marks, and a replay on real values.
//!
//! A function is called on variables, which have no data. The nodes made from them keep
//! their inputs, and [`replay`] makes each again from the real arguments. Each trace has a
//! higher number than any before it, and a node has the highest among its inputs. So an
//! inner trace never walks into what it captured from an outer one.

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{COMPILING, Inputs, Node, Op, State};
use crate::backend::Shareable;
use crate::{Result, lock};

trait Contents: Any + Shareable {}
impl<T: Any + Shareable> Contents for T {}

/// A note on how to differentiate a value, which means nothing to the graph.
#[derive(Clone)]
pub struct Mark(Arc<dyn Contents>);

impl Mark {
    /// Holds `contents`.
    pub fn new(contents: impl Any + Shareable) -> Mark {
        Mark(Arc::new(contents))
    }

    /// Its contents, if they are a `T`.
    pub fn get<T: Any>(&self) -> Option<&T> {
        (&*self.0 as &dyn Any).downcast_ref()
    }
}

impl PartialEq for Mark {
    fn eq(&self, other: &Mark) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Mark {}

impl Hash for Mark {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).addr().hash(state);
    }
}

impl fmt::Debug for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Mark")
    }
}

/// A real value, and its place on the tape if it depends on an argument. The
/// arguments have the first places, and the steps follow.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Taped {
    pub value: Node,
    pub place: Option<usize>,
}

/// An op that depends on an argument.
#[allow(missing_docs)]
pub struct Step {
    pub op: Op,
    pub inputs: SmallVec<[Taped; 2]>,
    pub result: Node,
}

impl Node {
    /// The variables of a new trace, one like each of `arguments`.
    pub fn variables(arguments: &[Node]) -> Vec<Node> {
        static NEXT_TRACE: AtomicU64 = AtomicU64::new(COMPILING + 1);
        let trace = NEXT_TRACE.fetch_add(1, Ordering::Relaxed);
        let like = |node: &Node| {
            let (shape, device) = (node.shape().clone(), node.device().cloned());
            Node::source(shape, node.dtype(), device, State::Placeholder(trace)).known_like(node)
        };
        arguments.iter().map(like).collect()
    }

    /// Whether it depends on a variable.
    pub fn is_differentiated(&self) -> bool {
        self.0.trace > COMPILING
    }

    /// The same real values under `mark`, which speaks of `operands`. Where nothing
    /// depends on a variable it is this very node, so no mark reaches the planner.
    pub fn marked(&self, mark: impl FnOnce() -> Mark, operands: &[&Node]) -> Result<Node> {
        let inputs = || std::iter::once(self).chain(operands.iter().copied());
        if !inputs().any(Node::is_differentiated) {
            return Ok(self.clone());
        }
        let (shape, device) = (self.shape().clone(), self.device().cloned());
        Node::derived_on(device, Op::Mark(mark()), inputs().cloned().collect(), shape, self.dtype())
    }

    /// Its op and inputs, unless it is data, a constant or a placeholder.
    pub fn recipe(&self) -> Option<(Op, Inputs)> {
        match &*lock(&self.0.state) {
            State::Pending(recipe) => Some((recipe.op.clone(), recipe.inputs.clone())),
            _ => None,
        }
    }

    fn remade(&self, op: &Op, inputs: Inputs) -> Result<Node> {
        if matches!(op, Op::Mark(_)) && !inputs.iter().any(Node::is_differentiated) {
            return Ok(inputs[0].clone());
        }
        let (shape, device) = (self.shape().clone(), self.device().cloned());
        Ok(Node::derived_on(device, op.clone(), inputs, shape, self.dtype())?.known_like(self))
    }
}

/// Makes `results` again with `arguments` in place of `variables`, and returns the steps to
/// them, each after its inputs. `settle` sees each new node, and may evaluate it.
pub fn replay(
    variables: &[Node],
    arguments: &[Node],
    results: &[Node],
    mut settle: impl FnMut(&Node) -> Result<()>,
) -> Result<(Vec<Step>, Vec<Taped>)> {
    let trace = variables.first().map_or(u64::MAX, |variable| variable.0.trace);
    let mut known = FxHashMap::<usize, Taped>::default();
    for (place, (variable, value)) in variables.iter().zip(arguments).enumerate() {
        known.insert(variable.address(), Taped { value: value.clone(), place: Some(place) });
    }
    let find = |known: &FxHashMap<usize, Taped>, node: &Node| {
        let captured = || Taped { value: node.clone(), place: None };
        known.get(&node.address()).cloned().unwrap_or_else(captured)
    };

    let mut steps = Vec::new();
    let mut stack = Vec::from_iter(results.iter().map(|node| (node.clone(), false)));
    while let Some((node, has_inputs)) = stack.pop() {
        if node.0.trace < trace || known.contains_key(&node.address()) {
            continue;
        }
        let Some((op, inputs)) = node.recipe() else { continue };
        if !has_inputs {
            stack.push((node, true));
            stack.extend(inputs.into_iter().rev().map(|input| (input, false)));
            continue;
        }
        let inputs: SmallVec<[Taped; 2]> = inputs.iter().map(|input| find(&known, input)).collect();
        let result = node.remade(&op, inputs.iter().map(|input| input.value.clone()).collect())?;
        settle(&result)?;
        let place = Some(variables.len() + steps.len());
        known.insert(node.address(), Taped { value: result.clone(), place });
        steps.push(Step { op, inputs, result });
    }
    Ok((steps, results.iter().map(|node| find(&known, node)).collect()))
}
