//! The derivatives of the elementwise primitives, in forms that stay accurate in the tails.

use std::f64::consts::{FRAC_2_SQRT_PI, LOG2_E, LOG10_E};

use warpweft_core::graph::Mark;
use warpweft_core::{BinaryOp, UnaryOp};

use super::{Pull, Shares, attains};
use crate::grad::marks::{Rule, Slope, Slopes};

/// x⁰ is constant in x, and 0ᵖ in p, though the formulas make NaN there.
pub(crate) const POWER_SLOPES: Slopes = [
    |x, power, _| match power.node().ok().and_then(|node| node.as_scalar()) {
        Some(constant) if constant.to_f64() == 0.0 => x.zeros_like(),
        Some(_) => power * x.pow(power - 1),
        None => power * (power.equal(0) & x.equal(0)).where_(1, x).pow(power - 1),
    },
    |x, _, y| y * x.equal(0).where_(1, x).log(),
];

fn by_slope(pull: &Pull, at: usize, slope: Slope) -> Shares {
    let mut shares = vec![None; at];
    shares.push(Some(pull.times(&pull.g, slope(&pull.input(at), &pull.result()))));
    shares
}

/// The operands are the inputs from `first` on.
fn by_slopes(pull: &Pull, first: usize, slopes: Slopes) -> Shares {
    let (a, b, y) = (pull.input(first), pull.input(first + 1), pull.result());
    let share = |at: usize| pull.times(&pull.g, slopes[at - first](&a, &b, &y));
    (0..first + 2).map(|at| (at >= first && pull.wanted[at]).then(|| share(at))).collect()
}

pub(super) fn unary(pull: &Pull, op: UnaryOp) -> Option<Shares> {
    let slope: Slope = match op {
        UnaryOp::Neg => return Some(vec![Some(-&pull.g)]),
        UnaryOp::Abs => |x, _| x.stop_gradient().sign(),
        UnaryOp::Sqrt => |_, y| 0.5 / y,
        UnaryOp::Exp => |_, y| y.clone(),
        UnaryOp::Expm1 => |x, _| x.exp(),
        UnaryOp::Log => |x, _| x.reciprocal(),
        UnaryOp::Log1p => |x, _| (x + 1).reciprocal(),
        UnaryOp::Log2 => |x, _| LOG2_E / x,
        UnaryOp::Log10 => |x, _| LOG10_E / x,
        UnaryOp::Sin => |x, _| x.cos(),
        UnaryOp::Cos => |x, _| -x.sin(),
        UnaryOp::Atan => |x, _| (x.square() + 1).reciprocal(),
        // 1 − y² would cancel.
        UnaryOp::Tanh => |x, _| (x * 2).sigmoid() * (x * -2).sigmoid() * 4,
        UnaryOp::Erf => |x, _| (-x.square()).exp() * FRAC_2_SQRT_PI,
        // No cotangent reaches these.
        UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Trunc | UnaryOp::Round => return None,
        UnaryOp::Not | UnaryOp::IsNan => return None,
    };
    Some(by_slope(pull, 0, slope))
}

pub(super) fn binary(pull: &Pull, op: BinaryOp) -> Option<Shares> {
    let g = &pull.g;
    let slopes: Slopes = match op {
        BinaryOp::Add => return Some(vec![Some(g.clone()); 2]),
        BinaryOp::Sub => return Some(vec![Some(g.clone()), pull.wanted[1].then(|| -g)]),
        BinaryOp::Min | BinaryOp::Max => {
            let share = pull.input(0).equal(pull.input(1)).where_(g * 0.5, g);
            let of = |at| attains(&pull.input(at), &pull.result()).where_(&share, 0);
            return Some((0..2).map(|at| pull.wanted[at].then(|| of(at))).collect());
        }
        BinaryOp::Mul => [|_, b, _| b.clone(), |a, _, _| a.clone()],
        BinaryOp::Div => [|_, b, _| b.reciprocal(), |_, b, y| -(y / b)],
        BinaryOp::Rem => [|a, _, _| a.ones_like(), |a, b, y| ((y - a) / b).round()],
        BinaryOp::Pow => POWER_SLOPES,
        // The rest give integers or booleans.
        _ => return None,
    };
    Some(by_slopes(pull, 0, slopes))
}

pub(super) fn marked(pull: &Pull, mark: &Mark) -> Option<Shares> {
    match *Rule::of(mark) {
        Rule::Slope(slope) => Some(by_slope(pull, 1, slope)),
        Rule::Slopes(slopes) => Some(by_slopes(pull, 1, slopes)),
        Rule::Stop | Rule::Missing(..) | Rule::Custom(..) => None,
    }
}
