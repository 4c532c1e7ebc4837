//! One line through several second-order sections, with a section in each lane of the vectors.
//!
//! Each section is one sample behind the one before it, so that all step at once.

use std::array::from_fn;

use crate::simd::Real;

/// The most sections.
pub const SECTIONS: usize = 8;

type Lanes<T> = [T; SECTIONS];

/// Filters `read(0..length)` into `write`. `state` has two delays for each section.
#[inline(never)]
pub fn filter<T: Real>(
    coefficients: &[T],
    state: &mut [T],
    length: usize,
    read: impl Fn(usize) -> T,
    write: impl Fn(usize, T),
) {
    let lag = state.len() / 2 - 1;
    let lanes = |values: &[T], first: usize, step: usize| -> Lanes<T> {
        from_fn(|lane| values.get(first + lane * step).copied().unwrap_or(T::ZERO))
    };
    let mut front = Front {
        taps: [0, 1, 2, 4, 5].map(|tap| lanes(coefficients, tap, 6)),
        delays: [0, 1].map(|delay| lanes(state, delay, 2)),
        outputs: [T::ZERO; SECTIONS],
    };
    // At either end, a section with no sample to work on keeps its state.
    let ragged = |front: &mut Front<T>, turn: usize| {
        let before = front.delays;
        front.step(if turn < length { read(turn) } else { T::ZERO });
        for lane in (0..SECTIONS).filter(|&lane| turn < lane || turn >= lane + length) {
            (0..2).for_each(|delay| front.delays[delay][lane] = before[delay][lane]);
        }
    };
    (0..lag).for_each(|turn| ragged(&mut front, turn));
    front = front.run(lag, length, &read, &write);
    for turn in length.max(lag)..length + lag {
        ragged(&mut front, turn);
        write(turn - lag, front.outputs[lag]);
    }
    for (at, delay) in state.iter_mut().enumerate() {
        *delay = front.delays[at % 2][at / 2];
    }
}

struct Front<T> {
    /// `b0`, `b1`, `b2`, `a1` and `a2`.
    taps: [Lanes<T>; 5],
    delays: [Lanes<T>; 2],
    outputs: Lanes<T>,
}

impl<T: Real> Front<T> {
    #[inline(always)]
    fn step(&mut self, sample: T) {
        let ([b0, b1, b2, a1, a2], [near, far]) = (self.taps, self.delays);
        let x: Lanes<T> = from_fn(|lane| if lane == 0 { sample } else { self.outputs[lane - 1] });
        let y: Lanes<T> = from_fn(|lane| near[lane] + b0[lane] * x[lane]);
        self.delays = [
            from_fn(|lane| far[lane] + b1[lane] * x[lane] - a1[lane] * y[lane]),
            from_fn(|lane| b2[lane] * x[lane] - a2[lane] * y[lane]),
        ];
        self.outputs = y;
    }

    /// The turns in which every section has a sample. Nothing here picks a lane of `self` by
    /// a variable, so it can stay in registers.
    #[inline(never)]
    fn run(
        &self,
        lag: usize,
        length: usize,
        read: impl Fn(usize) -> T,
        write: impl Fn(usize, T),
    ) -> Self {
        let mut front = Front { ..*self };
        for turn in lag..length {
            front.step(read(turn));
            write(turn - lag, { front.outputs }[lag]);
        }
        front
    }
}
