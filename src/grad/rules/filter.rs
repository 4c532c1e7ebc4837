//! The rule of recursive filters, a section at a time.
//!
//! A section's output and final state are the head and tail of one sequence, `w`: the initial
//! state, plus `x` convolved with the numerator, less `y` convolved with the feedback. The
//! cotangent of `w` is the feedback run backwards, and all the others are read off it.

use warpweft_core::routine::Filter;

use super::{Pull, Shares, as_lines, placed, window};
use crate::signal::iir::cascade;
use crate::{Result, Tensor, s};

pub(super) fn filter(pull: &Pull, filter: &Filter) -> Result<Shares> {
    let Filter { lines, has_state, .. } = *filter;
    let [count, order, length] = [filter.sections, filter.order, lines.length].map(|n| n as usize);
    let sections = pull.input(1).reshape([count, 2, order + 1]);
    let as_states =
        |x: Tensor| x.reshape([filter.sections, lines.outer, filter.order, lines.inner]);
    let states = has_state.then(|| as_states(pull.input(2)));
    let mut signals = vec![as_lines(&pull.input(0), lines)];
    for at in 0..count {
        let state = states.as_ref().map(|states| window(states, 0, at, 1));
        signals.push(cascade(&window(&sections, 0, at, 1), &signals[at], 1, state.as_ref())?.0);
    }

    let (both, samples) = (pull.g.flatten(), signals[0].size()? as i64);
    let mut g = as_lines(&both.slice(s![..samples]), lines);
    let final_g = has_state.then(|| as_states(both.slice(s![samples..])));
    let is_first = Tensor::arange(order + 1).equal(0);
    let ahead = |w: &Tensor| w.sliding_window_view([order + 1], [1]);
    let (mut by_sections, mut by_states) = (Vec::new(), Vec::new());
    for at in (0..count).rev() {
        let (b, a) = (sections.slice(s![at, 0]), sections.slice(s![at, 1]));
        let tail =
            final_g.as_ref().map(|all| placed(&all.slice(s![at]), 1, length, length + order));
        let tail = tail.transpose()?;
        if let Some(tail) = &tail {
            g -= (ahead(tail) * &a).sum(-1);
        }
        let feedback = Tensor::stack([is_first.astype(a.dtype()?), a], 0).expand_dims(0);
        let head = cascade(&feedback, &g.flip(1), 1, None)?.0.flip(1);
        let head = placed(&head, 1, 0, length + order)?;
        let w = tail.map_or(head.clone(), |tail| head + tail);
        let against = |signal: &Tensor| (ahead(&w) * signal.expand_dims(-1)).sum([0, 1, 2]);
        let by_a = is_first.where_(0, -against(&signals[at + 1]));
        by_sections.push(Tensor::stack([against(&signals[at]), by_a], 0));
        by_states.push(window(&w, 1, 0, order));
        g = (ahead(&w) * b).sum(-1);
    }
    pull.each(|at| match at {
        0 => Ok(g.clone()),
        1 => Ok(Tensor::stack(by_sections.iter().rev(), 0)),
        _ => Ok(Tensor::stack(by_states.iter().rev(), 0)),
    })
}
