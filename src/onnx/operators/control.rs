//! Operators that run graphs. A body is traced once for each list of shapes, not once a round, and
//! the host only reads the conditions.

use std::ops::Range;

use super::call::{bad_node, required, to_axis, to_length};
use super::{Attribute, Call, Operator, waiting};
use crate::axes::resolve_axis;
use crate::onnx::graph::Graph;
use crate::onnx::value::Value;
use crate::onnx::{Dim, Port};
use crate::ops::lists::along;
use crate::{Result, Tensor};

/// The most rounds of one loop.
const MAX_ROUNDS: usize = 1 << 20;

pub const OPERATORS: &[Operator] = &[
    waiting("If", 1, |call| Box::pin(branch(call)))
        .attributes(&["then_branch", "else_branch"])
        .shape_operands(&[0]),
    waiting("Loop", usize::MAX, |call| Box::pin(repeat(call)))
        .attributes(&["body"])
        .shape_operands(&[0, 1]),
    waiting("Scan", usize::MAX, |call| Box::pin(scan(call))).attributes(&[
        "body",
        "num_scan_inputs",
        "directions",
        "scan_input_axes",
        "scan_input_directions",
        "scan_output_axes",
        "scan_output_directions",
    ]),
];

/// A graph that is a node's attribute.
pub struct Body {
    pub graph: Graph,
    /// `None` where no type is declared.
    pub inputs: Vec<Option<Port>>,
    /// Where the outer values that it reads are among the node's inputs. They follow its own.
    pub captured: Range<usize>,
}

impl Body {
    fn of<'a>(call: &Call<'a>, name: &'static str) -> Result<&'a Body> {
        match required(name, call.attributes.get(name))? {
            Attribute::Graph(body) => Ok(body),
            _ => Err(bad_node(format!("`{name}` is not a graph"))),
        }
    }

    /// Checks that it takes `inputs` values and gives at least `outputs`.
    fn require(&self, inputs: usize, outputs: usize) -> Result<()> {
        let (takes, gives) = (self.graph.declared_inputs, self.graph.output_slots.len());
        match takes == inputs && gives >= outputs {
            true => Ok(()),
            false => Err(bad_node(format!(
                "its body has {takes} inputs and {gives} outputs, not {inputs} and {outputs}"
            ))),
        }
    }

    /// The node's own inputs from `first` on, of which none may be left out.
    fn own_inputs(&self, call: &Call, first: usize) -> Result<Vec<Value>> {
        let present = |at: usize| call.inputs[at].cloned();
        let missing = |at| bad_node(format!("input {at} is missing"));
        (first..self.captured.start).map(|at| present(at).ok_or_else(|| missing(at))).collect()
    }

    /// One number for the input `at`, which may be declared as a scalar or as a list of one.
    fn single(&self, at: usize, number: impl Into<Tensor>) -> Result<Value> {
        let rank =
            self.inputs[at].as_ref().and_then(|port| port.shape.as_ref()).map_or(0, Vec::len);
        Value::folded(number.into().reshape(vec![1usize; rank]))
    }

    async fn run(&self, call: &Call<'_>, inputs: Vec<Value>) -> Result<Vec<Value>> {
        let mut given: Vec<_> = inputs.into_iter().map(Some).collect();
        given.extend(self.captured.clone().map(|at| call.inputs[at].cloned()));
        self.graph.run(given).await
    }

    /// Stacks each output from `first` on, of which `rounds` has a list for each round. With no
    /// rounds the declared types stand in, and an open length is 0.
    fn stacked(&self, rounds: &[Vec<Value>], first: usize) -> Result<Vec<Tensor>> {
        let stack = |at: usize| {
            if !rounds.is_empty() {
                return Ok(Tensor::stack(rounds.iter().map(|round| &round[at - first].tensor), 0));
            }
            let untyped = || bad_node(format!("its body never runs, and output {at} has no type"));
            let port = self.graph.outputs[at].as_ref().ok_or_else(untyped)?;
            let length = |dim: &Dim| if let Dim::Fixed(length) = *dim { length } else { 0 };
            let dims = [0].into_iter().chain(port.shape.iter().flatten().map(length));
            Ok(Tensor::zeros_with(dims.collect::<Vec<_>>(), port.dtype))
        };
        (first..self.graph.outputs.len()).map(stack).collect()
    }
}

async fn branch(call: &Call<'_>) -> Result<Vec<Value>> {
    let name = if required("cond", call.truth(0)?)? { "then_branch" } else { "else_branch" };
    let body = Body::of(call, name)?;
    body.require(0, call.outputs)?;
    body.run(call, Vec::new()).await
}

fn too_long() -> crate::Error {
    bad_node(format!("it runs for more than the limit of {MAX_ROUNDS} rounds"))
}

async fn repeat(call: &Call<'_>) -> Result<Vec<Value>> {
    let body = Body::of(call, "body")?;
    let (most, condition) = (call.integer("M", 0)?.unwrap_or(i64::MAX), call.truth(1)?);
    if condition.is_none() && most > MAX_ROUNDS as i64 {
        return Err(too_long());
    }
    let mut state = body.own_inputs(call, 2)?;
    let carried = state.len();
    body.require(2 + carried, 1 + carried)?;
    let (mut goes_on, mut rounds) = (condition.unwrap_or(true), Vec::new());
    while goes_on && (rounds.len() as i64) < most {
        if rounds.len() == MAX_ROUNDS {
            return Err(too_long());
        }
        state.splice(..0, [body.single(0, rounds.len() as i64)?, body.single(1, true)?]);
        state = body.run(call, state).await?;
        let verdict = state.remove(0);
        // Without a first condition, the later ones are ignored.
        goes_on = condition.is_none() || verdict.fetched().await?.truth()?;
        rounds.push(state.split_off(carried));
    }
    state.extend(body.stacked(&rounds, 1 + carried)?.into_iter().map(Value::deferred));
    Ok(state)
}

/// A list with a number for each of `count` inputs or outputs, which are 0 by default.
fn each(call: &Call, name: &'static str, count: usize) -> Result<Vec<i64>> {
    match call.ints(name)?.unwrap_or_else(|| vec![0; count]) {
        list if list.len() == count => Ok(list),
        list => Err(bad_node(format!("`{name}` is {list:?}, but there are {count} to describe"))),
    }
}

fn directed(sequence: Tensor, direction: i64) -> Tensor {
    if direction == 0 { sequence } else { sequence.flip(0) }
}

/// The length of `axis`, on which all the tensors must agree.
fn common_length(tensors: &[Tensor], axis: usize) -> Result<usize> {
    let length = |tensor: &Tensor| {
        let shape = tensor.shape()?;
        Ok::<_, crate::Error>(shape[resolve_axis(axis as isize, shape.len())?])
    };
    let lengths = tensors.iter().map(length).collect::<Result<Vec<_>>>()?;
    match lengths.iter().all(|&other| other == lengths[0]) {
        true if lengths[0] > MAX_ROUNDS => Err(too_long()),
        true => Ok(lengths[0]),
        false => Err(bad_node(format!("its inputs have the different lengths {lengths:?}"))),
    }
}

/// The last state and the stacked outputs of a pass along the first axis of `sequences`.
async fn pass(
    call: &Call<'_>,
    mut state: Vec<Value>,
    sequences: Vec<Tensor>,
) -> Result<(Vec<Value>, Vec<Tensor>)> {
    let (body, carried, mut rounds) = (Body::of(call, "body")?, state.len(), Vec::new());
    body.require(carried + sequences.len(), carried)?;
    for round in 0..common_length(&sequences, 0)? {
        for sequence in &sequences {
            state.push(Value::deferred(along(sequence, 0, round)));
        }
        state = body.run(call, state).await?;
        rounds.push(state.split_off(carried));
    }
    Ok((state, body.stacked(&rounds, carried)?))
}

async fn scan(call: &Call<'_>) -> Result<Vec<Value>> {
    let mut state = Body::of(call, "body")?.own_inputs(call, usize::from(call.opset < 9))?;
    let count = required("num_scan_inputs", call.int("num_scan_inputs")?)?;
    let count = to_length("num_scan_inputs", count)?;
    if !(1..=state.len()).contains(&count) {
        return Err(bad_node(format!("it cannot scan {count} of {} inputs", state.len())));
    }
    let scanned = state.split_off(state.len() - count);
    if call.opset < 9 {
        return scan_batch(call, state, scanned).await;
    }
    let axes = each(call, "scan_input_axes", count)?;
    let directions = each(call, "scan_input_directions", count)?;
    let sequence = |at: usize| directed(scanned[at].tensor.moveaxis(axes[at], 0), directions[at]);
    let sequences = (0..count).map(sequence).collect();
    let (mut results, stacks) = pass(call, state, sequences).await?;
    let axes = each(call, "scan_output_axes", stacks.len())?;
    let directions = each(call, "scan_output_directions", stacks.len())?;
    for (at, stack) in stacks.into_iter().enumerate() {
        results
            .push(Value::deferred(directed(stack, directions[at]).moveaxis(0, to_axis(axes[at]))));
    }
    Ok(results)
}

/// Opset 8's `Scan`, whose tensors have a batch axis first and whose sequences may end early.
async fn scan_batch(call: &Call<'_>, state: Vec<Value>, scanned: Vec<Value>) -> Result<Vec<Value>> {
    let scanned: Vec<_> = scanned.into_iter().map(|value| value.tensor).collect();
    let (batch, longest) = (common_length(&scanned, 0)?, common_length(&scanned, 1)?);
    let lengths = match call.inputs[0] {
        Some(lengths) => lengths.fetched().await?.integers()?,
        None => vec![longest as i64; batch],
    };
    if batch == 0
        || lengths.len() != batch
        || lengths.iter().any(|length| !(0..=longest as i64).contains(length))
    {
        return Err(bad_node(format!(
            "{lengths:?} are not the lengths of {batch} rows of {longest}"
        )));
    }
    let (directions, mut rows) = (each(call, "directions", scanned.len())?, Vec::new());
    for (row, length) in lengths.into_iter().enumerate() {
        let start = |at: usize| Value::deferred(along(&state[at].tensor, 0, row));
        let sequence =
            |at: usize| directed(along(&along(&scanned[at], 0, row), 0, ..length), directions[at]);
        let starts = (0..state.len()).map(start).collect();
        let sequences = (0..scanned.len()).map(sequence).collect();
        let (mut results, stacks) = pass(call, starts, sequences).await?;
        for stack in stacks {
            let mut widths = vec![(0, 0); stack.ndim()?];
            widths[0].1 = longest - length as usize;
            results.push(Value::deferred(stack.pad(widths)));
        }
        rows.push(results);
    }
    Ok(Body::of(call, "body")?.stacked(&rows, 0)?.into_iter().map(Value::deferred).collect())
}
