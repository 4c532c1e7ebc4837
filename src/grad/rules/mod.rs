//! The gradient rule of each primitive: from a step and its result's cotangent `g`, to a
//! cotangent for each input that wants one.
//!
//! Rules are written with ordinary ops, so they fuse and can be differentiated in turn. The
//! cotangent of a complex value pairs those of its two parts.

pub(super) mod elementwise;
mod filter;
mod folds;
mod fourier;
#[cfg(feature = "linalg")]
mod linalg;
mod products;
mod scatter;
mod views;

use warpweft_core::graph::{Op, Step};
use warpweft_core::routine::{Lines, Routine};
use warpweft_core::{BinaryOp, ReduceOp};

use crate::operand::widened;
use crate::{ErrorKind, Result, Shape, SliceItem, Tensor};

/// A cotangent for each input, where it is wanted. Those at the end may be left off.
type Shares = Vec<Option<Tensor>>;

/// What a rule is given. Floats are of at least 32 bits.
pub(super) struct Pull<'a> {
    pub step: &'a Step,
    pub wanted: Vec<bool>,
    /// The result's cotangent, in its shape.
    pub g: Tensor,
    /// Whether `g` may have zeros that stand for "not used". See [`masks`].
    pub is_masked: bool,
}

impl Pull<'_> {
    fn input(&self, at: usize) -> Tensor {
        let node = &self.step.inputs[at].value;
        let is_half = node.dtype().is_float();
        Tensor::new(if is_half { node.cast(widened(node.dtype())) } else { Ok(node.clone()) })
    }

    fn input_shape(&self, at: usize) -> &Shape {
        self.step.inputs[at].value.shape()
    }

    fn result(&self) -> Tensor {
        Tensor::new(self.step.result.cast(widened(self.step.result.dtype())))
    }

    /// Calls `share` for each input that wants a cotangent. It may give any shape of the right size.
    fn each(&self, mut share: impl FnMut(usize) -> Result<Tensor>) -> Result<Shares> {
        let mut shaped = |at| Ok(share(at)?.reshape(self.input_shape(at)));
        (0..self.wanted.len()).map(|at| self.wanted[at].then(|| shaped(at)).transpose()).collect()
    }

    /// `g * slope`, where an element that was not used gets 0 even if its slope is not finite.
    fn times(&self, g: &Tensor, slope: Tensor) -> Tensor {
        let constant = slope.node().ok().and_then(|node| node.as_scalar());
        if !self.is_masked || constant.is_some_and(|value| value.to_f64().is_finite()) {
            return g * slope;
        }
        // Only such a slope is replaced, so the product keeps its own derivative where `g` is 0.
        g * (g.equal(0) & !slope.isfinite()).where_(0, slope)
    }
}

/// Whether the shares of `step` are *masked*: it chooses among elements, or passes on such a
/// choice. Only then do the rules behind it pay to keep 0 × ∞ from making NaN.
pub(super) fn masks(step: &Step, is_masked: bool) -> bool {
    match step.op {
        Op::Select | Op::Gather { .. } | Op::Binary(BinaryOp::Min | BinaryOp::Max) => true,
        // Most functions with a rule of their own level off, and so choose too.
        Op::Mark(_) | Op::Reduce(ReduceOp::Min | ReduceOp::Max) => true,
        Op::View(_) if step.result.shape().size() < step.inputs[0].value.shape().size() => true,
        Op::Matmul { .. } => false,
        _ => is_masked,
    }
}

pub(super) fn apply(pull: &Pull) -> Result<Shares> {
    let g = &pull.g;
    let no_rule = || Err(ErrorKind::NoGradient { reason: "a part of it has no rule" }.into());
    match &pull.step.op {
        Op::Unary(op) => elementwise::unary(pull, *op).map_or_else(no_rule, Ok),
        Op::Binary(op) => elementwise::binary(pull, *op).map_or_else(no_rule, Ok),
        Op::Mark(mark) => elementwise::marked(pull, mark).map_or_else(no_rule, Ok),
        Op::Select => pull.each(|at| {
            let condition = pull.input(0);
            Ok(if at == 1 { condition.where_(g, 0) } else { condition.where_(0, g) })
        }),
        Op::Cast => pull.each(|at| Ok(g.astype(pull.input(at).dtype()?))),
        Op::Complex => pull.each(|part| Ok(Tensor::new(g.node()?.part(part)))),
        Op::Part(0) => pull.each(|_| Ok(Tensor::complex(g, 0))),
        Op::Part(_) => pull.each(|_| Ok(Tensor::complex(0, g))),
        Op::View(layout) => pull.each(|at| views::transpose(g, layout, pull.input_shape(at))),
        Op::Concat { axis } => views::concat(pull, *axis),
        Op::Gather { layout, length, stride } => scatter::gather(pull, layout, *length, *stride),
        Op::Reduce(op) => folds::reduce(pull, *op),
        Op::Matmul { lhs, rhs, k, conjugate, convolution, .. } => match convolution {
            Some(geometry) => products::convolution(pull, [lhs, rhs], geometry),
            None => products::matmul(pull, [lhs, rhs], *conjugate, *k as usize),
        },
        Op::Routine(routine) => match &**routine {
            Routine::Custom(_) => no_rule(),
            Routine::Scan(scan) => folds::scan(pull, scan),
            Routine::Scatter(routine) => scatter::scatter(pull, routine),
            Routine::Fft(fft) => fourier::fft(pull, fft),
            Routine::Filter(routine) => filter::filter(pull, routine),
            #[cfg(feature = "linalg")]
            Routine::Linalg(routine) => linalg::linalg(pull, routine),
            #[cfg(not(feature = "linalg"))]
            Routine::Linalg(_) => no_rule(),
            // These give positions. While it is differentiated, `sort` gathers by them.
            Routine::Sort(_) | Routine::Search(_) | Routine::Nonzero(_) => no_rule(),
        },
        Op::Input { .. } | Op::Scalar { .. } | Op::Position | Op::Bitcast => no_rule(),
    }
}

/// `x` as `[outer, length, inner]`.
fn as_lines(x: &Tensor, lines: Lines) -> Tensor {
    x.reshape([lines.outer, lines.length, lines.inner])
}

/// `length` elements from `start` along `axis`.
fn window(x: &Tensor, axis: usize, start: usize, length: usize) -> Tensor {
    let mut items = vec![SliceItem::from(..); axis];
    items.push((start..start + length).into());
    x.slice(items)
}

/// `x` after `before` zeros along `axis`, and then cut or padded to `length`.
fn placed(x: &Tensor, axis: usize, before: usize, length: usize) -> Result<Tensor> {
    let shape = x.shape()?;
    let kept = shape[axis].min(length - before);
    let x = if kept < shape[axis] { window(x, axis, 0, kept) } else { x.clone() };
    let mut widths = vec![(0, 0); shape.len()];
    widths[axis] = (before, length - before - kept);
    Ok(if kept == length { x } else { x.pad(widths) })
}

/// Whether each of `x` is the `extreme` that was found. A NaN always is.
fn attains(x: &Tensor, extreme: &Tensor) -> Tensor {
    x.equal(extreme) | x.isnan()
}
