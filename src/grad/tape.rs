//! Records a call, finds where gradients flow in it, and walks it backwards.

use std::cell::Cell;

use warpweft_core::graph::{Node, Op, Step, Taped, replay};
use warpweft_core::routine::{Routine, Sorted};
use warpweft_core::{Site, UnaryOp};

use super::marks::{Backward, Rule};
use super::rules::{self, Pull};
use crate::operand::widened;
use crate::ops::bad_shape;
use crate::scope::{bound_backlog, within};
use crate::{DType, ErrorKind, Result, Tensor};

thread_local! {
    static IS_DIFFERENTIATING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is inside a function that is being differentiated.
pub(crate) fn is_differentiating() -> bool {
    IS_DIFFERENTIATING.get()
}

/// Puts back what [`is_differentiating`] said before, also when unwinding.
struct Restore(bool);

impl Drop for Restore {
    fn drop(&mut self) {
        IS_DIFFERENTIATING.set(self.0);
    }
}

/// How a value depends on the arguments.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    /// Not at all, or in steps.
    Constant,
    Differentiable,
    /// Through this call, which has no gradient for this reason.
    Blocked(Site, &'static str),
}

const NO_RULE: &str = "it has no rule";
pub(super) const BITS: &str = "it works on the bits of floats";
const CAPTURED: &str = "its function captures a tensor that depends on an argument";

struct Cotangent {
    /// Of at least 32 bits, whatever the value's type.
    value: Tensor,
    is_masked: bool,
}

/// The steps from a call's arguments to its results.
pub(super) struct Tape {
    site: Site,
    arguments: Vec<Node>,
    steps: Vec<Step>,
    results: Vec<Taped>,
    /// For each argument and then each step.
    flows: Vec<Flow>,
}

fn nodes(tensors: Vec<Tensor>) -> Result<Vec<Node>> {
    tensors.into_iter().map(Tensor::into_node).collect()
}

fn tensor(node: &Node) -> Tensor {
    Tensor::new(Ok(node.clone()))
}

/// `cotangent` in the type that `value`'s is kept in, if it has the right shape.
fn checked(cotangent: &Tensor, value: &Node) -> Result<Cotangent> {
    let (shape, needed) = (cotangent.shape()?, value.shape());
    if shape != *needed {
        return Err(bad_shape(&shape, format!("a cotangent of the shape {needed}")));
    }
    let value = Tensor::new(Ok(cotangent.node()?.cast(widened(value.dtype()))?));
    Ok(Cotangent { value, is_masked: false })
}

fn check_count(name: &'static str, got: usize, needed: usize) -> Result<()> {
    if got == needed { Ok(()) } else { Err(ErrorKind::Arity { name, got, needed }.into()) }
}

impl Tape {
    /// Calls `function` once. It is an error if a result has no gradient.
    pub fn record(
        site: Site,
        arguments: Vec<Tensor>,
        function: &mut dyn FnMut(Vec<Tensor>) -> Vec<Tensor>,
    ) -> Result<Tape> {
        let arguments = nodes(arguments)?;
        if let Some(dtype) = arguments.iter().map(Node::dtype).find(|dtype| !dtype.is_float()) {
            return Err(ErrorKind::DType { dtype, needed: "arguments of a real float type" }.into());
        }
        let variables = Node::variables(&arguments);
        let results = {
            let _restore = Restore(IS_DIFFERENTIATING.replace(true));
            nodes(function(variables.iter().map(tensor).collect()))?
        };
        let (steps, results) = replay(&variables, &arguments, &results, bound_backlog)?;
        let flows = vec![Flow::Differentiable; arguments.len()];
        let mut tape = Tape { site, arguments, steps, results, flows };
        for step in &tape.steps {
            tape.flows.push(tape.flow_of(step));
        }
        match tape.joint_flow(&tape.results) {
            Flow::Blocked(site, reason) => Err(site.blame(ErrorKind::NoGradient { reason }.into())),
            _ => Ok(tape),
        }
    }

    pub fn arity(&self) -> usize {
        self.arguments.len()
    }

    pub fn results(&self) -> Vec<Tensor> {
        self.results.iter().map(|result| tensor(&result.value)).collect()
    }

    fn joint_flow(&self, values: &[Taped]) -> Flow {
        let flows = values.iter().filter_map(|value| Some(self.flows[value.place?]));
        flows.fold(Flow::Constant, |joint, flow| match (joint, flow) {
            (Flow::Blocked(..), _) | (_, Flow::Constant) => joint,
            _ => flow,
        })
    }

    fn flow_of(&self, Step { op, inputs, result }: &Step) -> Flow {
        let (joint, dtype) = (self.joint_flow(inputs), result.dtype());
        let blocked = |site, reason| match joint {
            Flow::Constant => joint,
            _ => Flow::Blocked(site, reason),
        };
        let flow = match op {
            _ if dtype == DType::Bool => Flow::Constant,
            Op::Mark(mark) => match *Rule::of(mark) {
                Rule::Stop => Flow::Constant,
                Rule::Missing(site, reason) => blocked(site, reason),
                Rule::Custom(site, _) if self.joint_flow(&inputs[..1]) != Flow::Constant => {
                    Flow::Blocked(site, CAPTURED)
                }
                _ => self.joint_flow(&inputs[1..]),
            },
            Op::Bitcast => blocked(self.site, BITS),
            Op::Unary(UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Trunc | UnaryOp::Round) => {
                Flow::Constant
            }
            Op::Reduce(op) if op.is_position() => Flow::Constant,
            Op::Routine(routine) => match &**routine {
                Routine::Sort(sort) if sort.gives == Sorted::Keys => blocked(self.site, NO_RULE),
                Routine::Sort(_) | Routine::Search(_) => Flow::Constant,
                _ => joint,
            },
            _ => joint,
        };
        if flow == Flow::Differentiable && dtype.is_integer() { Flow::Constant } else { flow }
    }

    /// The place of `value`, if a cotangent should go there.
    fn receiver(&self, value: &Taped) -> Option<usize> {
        value.place.filter(|&place| self.flows[place] == Flow::Differentiable)
    }

    /// The arguments' cotangents, from the results'.
    pub fn pull_back(&self, cotangents: Vec<Tensor>) -> Result<Vec<Tensor>> {
        check_count("cotangents", cotangents.len(), self.results.len())?;
        let mut sums = Vec::from_iter(self.flows.iter().map(|_| None));
        for (result, cotangent) in self.results.iter().zip(&cotangents) {
            let cotangent = checked(cotangent, &result.value)?;
            if let Some(place) = self.receiver(result) {
                self.add(&mut sums[place], cotangent)?;
            }
        }
        for step in self.steps.iter().rev() {
            let Some(cotangent) = sums.pop().flatten() else { continue };
            for (input, share) in step.inputs.iter().zip(self.shares(step, cotangent)?) {
                if let Some((place, share)) = self.receiver(input).zip(share) {
                    self.add(&mut sums[place], share)?;
                }
            }
        }
        let gradient = |(sum, argument): (Option<Cotangent>, &Node)| match sum {
            Some(sum) => sum.value.astype(argument.dtype()),
            None => tensor(argument).zeros_like(),
        };
        Ok(within(self.site, || sums.into_iter().zip(&self.arguments).map(gradient).collect()))
    }

    fn add(&self, sum: &mut Option<Cotangent>, mut share: Cotangent) -> Result<()> {
        if let Some(earlier) = sum.take() {
            share.value = within(self.site, || earlier.value + &share.value);
            share.is_masked |= earlier.is_masked;
        }
        bound_backlog(share.value.node()?)?;
        *sum = Some(share);
        Ok(())
    }

    /// What each input of `step` gets of its cotangent.
    fn shares(&self, step: &Step, cotangent: Cotangent) -> Result<Vec<Option<Cotangent>>> {
        if let Op::Mark(mark) = &step.op
            && let Rule::Custom(site, backward) = Rule::of(mark)
        {
            let shares = custom_shares(step, &**backward, &cotangent.value);
            return shares.map_err(|error| site.blame(error));
        }
        let wanted = Vec::from_iter(step.inputs.iter().map(|it| self.receiver(it).is_some()));
        let is_masked = rules::masks(step, cotangent.is_masked);
        let pull = Pull { step, wanted, g: cotangent.value, is_masked: cotangent.is_masked };
        let shares = within(self.site, || rules::apply(&pull))?;
        Ok(shares.into_iter().map(|share| Some(Cotangent { value: share?, is_masked })).collect())
    }
}

fn custom_shares(
    step: &Step,
    backward: &dyn Backward,
    cotangent: &Tensor,
) -> Result<Vec<Option<Cotangent>>> {
    let operands = &step.inputs[1..];
    let arguments = operands.iter().map(|operand| tensor(&operand.value)).collect();
    let shares = backward(arguments, tensor(&step.result), cotangent.astype(step.result.dtype()));
    check_count("cotangents", shares.len(), operands.len())?;
    let shares = shares.iter().zip(operands).map(|(share, to)| checked(share, &to.value).map(Some));
    std::iter::once(Ok(None)).chain(shares).collect()
}
