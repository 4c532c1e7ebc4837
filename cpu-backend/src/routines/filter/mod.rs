//! Recursive filters: each line in order, and eight lines at once where there are as many.
//!
//! The sections take turns on a few samples. Each then keeps its state in registers, and
//! the processor overlaps one's chain of dependent operations with the next one's.

mod wavefront;

use std::array::from_fn;
use std::cell::Cell;

use bytemuck::cast_slice;
use warpweft_core::routine::{Call, Filter, Lines};
use warpweft_core::{DType, Result};

use super::Runnable;
use super::shared_output::SharedOutput;
use crate::Machine;
use crate::simd::Real;

/// Lines that are filtered side by side.
const LANES: usize = 8;
/// Samples in a section's turn.
const TURN: usize = 8;
/// About how many samples make a task.
const TASK: usize = 1 << 13;

struct Cascade {
    filter: Filter,
    is_double: bool,
}

pub fn prepare(filter: &Filter, call: &Call) -> Box<dyn Runnable> {
    Box::new(Cascade { filter: *filter, is_double: call.output.dtype == DType::F64 })
}

impl Runnable for Cascade {
    #[allow(unsafe_code, reason = "neighbouring lines interleave")]
    fn run(&self, machine: &Machine, inputs: &[&[u8]], output: &mut [u8]) -> Result<()> {
        let Lines { outer, length, inner } = self.filter.lines;
        let lines = (outer * inner) as usize;
        let filter_lines = match (self.is_double, lines >= LANES) {
            (false, false) => filter_lines::<f32, 1>,
            (false, true) => filter_lines::<f32, LANES>,
            (true, false) => filter_lines::<f64, 1>,
            (true, true) => filter_lines::<f64, LANES>,
        };
        // Whole cache lines of neighbours, so that threads do not write to the same one.
        let unit = match (lines >= LANES, inner > 1) {
            (true, true) => 2 * LANES,
            (true, false) => LANES,
            (false, _) => 1,
        };
        let share = (TASK / length as usize).max(1).next_multiple_of(unit);
        // SAFETY: a task writes only the samples and the states of its own lines.
        let output = unsafe { SharedOutput::new(output) };
        machine.threads.run(lines.div_ceil(share), &|task| {
            filter_lines(
                &self.filter,
                inputs,
                &output,
                task * share,
                lines.min((task + 1) * share),
            );
            Ok(())
        })
    }
}

/// Filters the lines `first..end`, `N` at a time.
fn filter_lines<T: Real, const N: usize>(
    filter: &Filter,
    inputs: &[&[u8]],
    output: &SharedOutput<'_>,
    first: usize,
    end: usize,
) {
    let Filter { lines: Lines { outer, length, inner }, sections, order, has_state } = *filter;
    let [outer, length, inner, sections, order] =
        [outer, length, inner, sections, order].map(|size| size as usize);
    let (signal, coefficients): (&[T], &[T]) = (cast_slice(inputs[0]), cast_slice(inputs[1]));
    let initial: &[T] = if has_state { cast_slice(inputs[2]) } else { &[] };
    let (filtered, last): (&[Cell<T>], _) = output.cells().split_at(signal.len());
    let mut state = vec![[T::ZERO; N]; sections * order];
    for group in (first..end).step_by(N) {
        // Lanes past the end repeat the last line, and write the same values again.
        let lines: [usize; N] = from_fn(|lane| (group + lane).min(end - 1));
        let starts = lines.map(|line| line / inner * length * inner + line % inner);
        let state_at = |delay: usize, line: usize| {
            ((delay / order * outer + line / inner) * order + delay % order) * inner + line % inner
        };
        for (delay, lanes) in state.iter_mut().enumerate() {
            *lanes = from_fn(|lane| match has_state {
                true => initial[state_at(delay, lines[lane])],
                false => T::ZERO,
            });
        }
        let read = move |row: usize| from_fn::<T, N, _>(|lane| signal[starts[lane] + row * inner]);
        let write = move |row: usize, lanes: [T; N]| {
            (0..N).for_each(|lane| filtered[starts[lane] + row * inner].set(lanes[lane]));
        };
        if N == 1 && order == 2 && (2..=wavefront::SECTIONS).contains(&sections) {
            let (read, write) = (move |row| read(row)[0], move |row, y| write(row, [y; N]));
            wavefront::filter(coefficients, state.as_flattened_mut(), length, read, write);
        } else {
            in_turns(coefficients, order, &mut state, length, read, write);
        }
        for (delay, lanes) in state.iter().enumerate().filter(|_| has_state) {
            (0..N).for_each(|lane| last[state_at(delay, lines[lane])].set(lanes[lane]));
        }
    }
}

/// Filters `read(0..length)` into `write`, a few samples at a time.
#[inline(always)]
fn in_turns<T: Real, const N: usize>(
    coefficients: &[T],
    order: usize,
    state: &mut [[T; N]],
    length: usize,
    read: impl Fn(usize) -> [T; N],
    write: impl Fn(usize, [T; N]),
) {
    let mut samples = [[T::ZERO; N]; TURN];
    for row in (0..length).step_by(TURN) {
        let samples = &mut samples[..TURN.min(length - row)];
        (row..).zip(&mut *samples).for_each(|(row, lanes)| *lanes = read(row));
        match order {
            1 => take_turns::<T, N, 1>(coefficients, state, samples),
            2 => take_turns::<T, N, 2>(coefficients, state, samples),
            4 => take_turns::<T, N, 4>(coefficients, state, samples),
            _ => {
                for (own, state) in
                    coefficients.chunks(2 * (order + 1)).zip(state.chunks_mut(order))
                {
                    pass_through(own, state, samples);
                }
            }
        }
        (row..).zip(&*samples).for_each(|(row, &lanes)| write(row, lanes));
    }
}

#[inline(always)]
fn take_turns<T: Real, const N: usize, const ORDER: usize>(
    coefficients: &[T],
    state: &mut [[T; N]],
    samples: &mut [[T; N]],
) {
    let states = state.as_chunks_mut::<ORDER>().0;
    for (coefficients, state) in coefficients.chunks_exact(2 * (ORDER + 1)).zip(states) {
        let mut in_registers = *state;
        pass_through(coefficients, &mut in_registers, samples);
        *state = in_registers;
    }
}

/// Replaces the samples by one section's output.
#[inline(always)]
fn pass_through<T: Real, const N: usize>(
    coefficients: &[T],
    state: &mut [[T; N]],
    samples: &mut [[T; N]],
) {
    let order = state.len();
    let (b, a) = (&coefficients[..=order], &coefficients[order + 1..][..=order]);
    for sample in samples {
        let x = *sample;
        let y: [T; N] = from_fn(|lane| state[0][lane] + b[0] * x[lane]);
        for tap in 1..order {
            state[tap - 1] = from_fn(|lane| state[tap][lane] + b[tap] * x[lane] - a[tap] * y[lane]);
        }
        state[order - 1] = from_fn(|lane| b[order] * x[lane] - a[order] * y[lane]);
        *sample = y;
    }
}
