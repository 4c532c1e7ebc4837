//! `RNN`, `GRU` and `LSTM`, unrolled in time. One product applies the input weights to all steps.

use super::call::{bad_node, required};
use super::normalization::wide;
use super::{Call, Lowered, Operator, operator};
use crate::{Result, Tensor, nn, s};

/// The longest sequence that is unrolled. A trace grows with it.
const MAX_STEPS: usize = 1 << 14;

const CHOICES: &[(&str, &[&str])] = &[
    ("direction", &["bidirectional", "forward", "reverse"]),
    (
        "activations",
        &[
            "Affine",
            "Elu",
            "HardSigmoid",
            "LeakyRelu",
            "Relu",
            "ScaledTanh",
            "Sigmoid",
            "Softplus",
            "Softsign",
            "Tanh",
            "ThresholdedRelu",
        ],
    ),
];

/// The attributes of every recurrent layer, and any of its own.
macro_rules! attributes {
    ($($own:literal)?) => {
        &["activation_alpha", "activation_beta", "activations", "clip", "direction", "hidden_size", "layout", $($own)?]
    };
}

pub const OPERATORS: &[Operator] = &[
    operator("GRU", 6, |call| layer(call, &GRU))
        .attributes(attributes!("linear_before_reset"))
        .choices(CHOICES),
    operator("LSTM", 8, |call| layer(call, &LSTM))
        .attributes(attributes!("input_forget"))
        .choices(CHOICES),
    operator("RNN", 6, |call| layer(call, &RNN)).attributes(attributes!()).choices(CHOICES),
];

struct Kind {
    gates: usize,
    /// The hidden state, and for an LSTM the cell's.
    states: usize,
    activations: &'static [&'static str],
    /// The next states, from the step's input after its weights and bias, and the last states.
    step: fn(&Cell, &Tensor, &[Tensor]) -> Result<Vec<Tensor>>,
}

const RNN: Kind = Kind { gates: 1, states: 1, activations: &["Tanh"], step: rnn_step };
const GRU: Kind = Kind { gates: 3, states: 1, activations: &["Sigmoid", "Tanh"], step: gru_step };
const LSTM: Kind =
    Kind { gates: 4, states: 2, activations: &["Sigmoid", "Tanh", "Tanh"], step: lstm_step };

type Activation = Box<dyn Fn(&Tensor) -> Tensor>;

/// What every step in one direction uses.
struct Cell<'a> {
    call: &'a Call<'a>,
    /// `[hidden, gates × hidden]`.
    weights: Tensor,
    bias: Tensor,
    peepholes: Option<Vec<Tensor>>,
    activations: &'a [Activation],
    clip: Option<f32>,
}

impl Cell<'_> {
    fn recur(&self, hidden: &Tensor) -> Tensor {
        hidden.matmul(&self.weights) + &self.bias
    }

    fn gate(&self, activation: usize, x: Tensor) -> Tensor {
        self.activations[activation](&self.clip.map(|limit| x.clip(-limit, limit)).unwrap_or(x))
    }
}

fn rnn_step(cell: &Cell, input: &Tensor, states: &[Tensor]) -> Result<Vec<Tensor>> {
    Ok(vec![cell.gate(0, input + cell.recur(&states[0]))])
}

fn gru_step(cell: &Cell, input: &Tensor, states: &[Tensor]) -> Result<Vec<Tensor>> {
    let (hidden, inputs) = (&states[0], input.split(3, -1)?);
    let (weights, biases) = (cell.weights.split(3, -1)?, cell.bias.split(3, -1)?);
    let recur = |gate: usize, hidden: &Tensor| hidden.matmul(&weights[gate]) + &biases[gate];
    let [update, reset] = [0, 1].map(|gate| cell.gate(0, &inputs[gate] + recur(gate, hidden)));
    let carried = match cell.call.flag("linear_before_reset", false)? {
        true => reset * recur(2, hidden),
        false => recur(2, &(reset * hidden)),
    };
    Ok(vec![(1 - &update) * cell.gate(1, &inputs[2] + carried) + update * hidden])
}

fn lstm_step(cell: &Cell, input: &Tensor, states: &[Tensor]) -> Result<Vec<Tensor>> {
    // The order is input, output, forget and cell.
    let (sums, last) = ((input + cell.recur(&states[0])).split(4, -1)?, &states[1]);
    let gate = |gate: usize, memory: &Tensor| match &cell.peepholes {
        Some(peepholes) => cell.gate(0, &sums[gate] + &peepholes[gate] * memory),
        None => cell.gate(0, sums[gate].clone()),
    };
    let admitted = gate(0, last);
    let kept = if cell.call.flag("input_forget", false)? { 1 - &admitted } else { gate(2, last) };
    let memory = kept * last + admitted * cell.gate(1, sums[3].clone());
    Ok(vec![gate(1, &memory) * cell.activations[2](&memory), memory])
}

/// The activations of each direction in turn. Those that have an alpha or a beta take the next one.
fn activations(call: &Call, kind: &Kind, directions: usize) -> Result<Vec<Activation>> {
    let names = match call.strings("activations")? {
        Some(names) => names.iter().map(String::as_str).collect(),
        None => kind.activations.repeat(directions),
    };
    let needed = kind.activations.len() * directions;
    if names.len() < needed {
        return Err(bad_node(format!("it has {} activations, not {needed}", names.len())));
    }
    let mut alphas = call.floats("activation_alpha")?.unwrap_or_default().into_iter();
    let mut betas = call.floats("activation_beta")?.unwrap_or_default().into_iter();
    let activation = |name| -> Result<Activation> {
        let mut alpha = |default| required("activation_alpha", alphas.next().or(default));
        let mut beta = |default| required("activation_beta", betas.next().or(default));
        let (alpha, beta) = match name {
            "Affine" => (alpha(Some(1.0))?, beta(Some(0.0))?),
            "Elu" | "ThresholdedRelu" => (alpha(Some(1.0))?, 0.0),
            "HardSigmoid" => (alpha(Some(0.2))?, beta(Some(0.5))?),
            "LeakyRelu" => (alpha(Some(0.01))?, 0.0),
            "ScaledTanh" => (alpha(None)?, beta(None)?),
            _ => (0.0, 0.0),
        };
        Ok(match name {
            "Affine" => Box::new(move |x| x * alpha + beta),
            "Elu" => Box::new(move |x| nn::elu(x, alpha.into())),
            "HardSigmoid" => Box::new(move |x| (x * alpha + beta).clip(0, 1)),
            "LeakyRelu" => Box::new(move |x| nn::leaky_relu(x, alpha.into())),
            "Relu" => Box::new(|x| nn::relu(x)),
            "ScaledTanh" => Box::new(move |x| (x * beta).tanh() * alpha),
            "Sigmoid" => Box::new(Tensor::sigmoid),
            "Softplus" => Box::new(|x| nn::softplus(x)),
            "Softsign" => Box::new(|x| x / (x.abs() + 1)),
            "Tanh" => Box::new(Tensor::tanh),
            "ThresholdedRelu" => Box::new(move |x| x.greater_equal(alpha).where_(x, 0)),
            _ => return Err(bad_node(format!("{name} is not an activation"))),
        })
    };
    names.into_iter().map(activation).collect()
}

/// The lengths of an input that must have `RANK` axes.
pub fn lengths<const RANK: usize>(x: &Tensor) -> Result<[usize; RANK]> {
    let shape = x.shape()?;
    shape[..].try_into().map_err(|_| bad_node(format!("{shape} does not have {RANK} axes")))
}

/// An optional input, which must have exactly this shape.
pub fn shaped<'a>(call: &'a Call, position: usize, shape: &[usize]) -> Result<Option<&'a Tensor>> {
    match call.optional_input(position).map(Tensor::shape).transpose()? {
        Some(own) if own[..] != *shape => {
            Err(bad_node(format!("input {position} is {own}, not {shape:?}")))
        }
        _ => Ok(call.optional_input(position)),
    }
}

pub fn check_steps(steps: usize) -> Result<()> {
    match steps <= MAX_STEPS {
        true => Ok(()),
        false => {
            Err(bad_node(format!("its sequence has {steps} steps, and the most is {MAX_STEPS}")))
        }
    }
}

/// Stacks the results of the steps on a new `axis`. With no steps, `like` gives the other axes.
pub fn stack_steps(steps: Vec<Tensor>, like: &Tensor, axis: usize) -> Result<Tensor> {
    let mut empty = like.shape()?.to_vec();
    empty.insert(axis, 0);
    Ok(match steps.is_empty() {
        true => Tensor::zeros_with(empty, like.dtype()?),
        false => Tensor::stack(steps, axis as isize),
    })
}

fn layer(call: &Call, kind: &Kind) -> Lowered {
    let (dtype, is_batch_first) = (call.input(0)?.dtype()?, call.flag("layout", false)?);
    let relaid = |x: Tensor| if is_batch_first { x.swapaxes(0, 1) } else { x };
    let x = relaid(wide(call.input(0)?)?);
    let ([steps, batch, features], [_, rows, hidden]) = (lengths(&x)?, lengths(call.input(2)?)?);
    check_steps(steps)?;
    let declared = call.int("hidden_size")?.unwrap_or(hidden as i64);
    if hidden.checked_mul(kind.gates) != Some(rows) || declared != hidden as i64 {
        let gates = kind.gates;
        return Err(bad_node(format!("input 2 is not {gates} square matrices of side {declared}")));
    }
    let backwards: &[bool] = match call.string("direction")? {
        Some("bidirectional") => &[false, true],
        Some("reverse") => &[true],
        _ => &[false],
    };
    let directions = backwards.len();
    let or_zeros = |position, shape: &[usize]| -> Result<Tensor> {
        let zeros = Tensor::zeros_with(shape, dtype);
        wide(shaped(call, position, shape)?.unwrap_or(&zeros))
    };
    let input_weights = or_zeros(1, &[directions, rows, features])?;
    let weights = or_zeros(2, &[directions, rows, hidden])?;
    let biases = or_zeros(3, &[directions, rows.saturating_mul(2)])?.split(2, 1)?;
    let ends = shaped(call, 4, &[batch])?.map(|ends| ends.expand_dims(1));
    let shape =
        if is_batch_first { [batch, directions, hidden] } else { [directions, batch, hidden] };
    let initial = (5..5 + kind.states).map(|position| or_zeros(position, &shape).map(relaid));
    let initial = initial.collect::<Result<Vec<_>>>()?;
    let peepholes = shaped(call, 7, &[directions, hidden * kind.gates.min(3)])?;
    let activations = activations(call, kind, directions)?;

    let (mut sequences, mut finals) = (Vec::new(), vec![Vec::new(); kind.states]);
    for (direction, &is_backwards) in backwards.iter().enumerate() {
        let own = |x: &Tensor| x.slice(s![direction]);
        let cell = Cell {
            call,
            weights: own(&weights).transpose(),
            bias: own(&biases[1]),
            peepholes: peepholes.map(|all| own(all).split(3, 0)).transpose()?,
            activations: &activations[direction * kind.activations.len()..],
            clip: call.float("clip")?,
        };
        let inputs = x.matmul(own(&input_weights).transpose()) + own(&biases[0]);
        let mut states = Vec::from_iter(initial.iter().map(own));
        let mut outputs = vec![states[0].clone(); steps];
        for turn in 0..steps {
            let step = if is_backwards { steps - 1 - turn } else { turn };
            let mut next = (kind.step)(&cell, &inputs.slice(s![step]), &states)?;
            outputs[step] = next[0].clone();
            // Past its end, a sequence keeps its states and gives zeros.
            if let Some(is_live) = ends.as_ref().map(|ends| ends.greater(step)) {
                outputs[step] = is_live.where_(&next[0], 0);
                next =
                    next.iter().zip(&states).map(|(new, old)| is_live.where_(new, old)).collect();
            }
            states = next;
        }
        sequences.push(stack_steps(outputs, &states[0], 0)?);
        finals.iter_mut().zip(states).for_each(|(all, state)| all.push(state));
    }
    let sequence = Tensor::stack(sequences, 1);
    let sequence = if is_batch_first { sequence.moveaxis(2, 0) } else { sequence };
    let finals = finals.into_iter().map(|states| relaid(Tensor::stack(states, 0)));
    Ok([sequence].into_iter().chain(finals).map(|it| it.astype(dtype)).collect())
}
