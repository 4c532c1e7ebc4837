//! Reductions: a running state for each row, and the loops that update it.

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use warpweft_core::ReduceOp;
use warpweft_core::kernel::Register;

use super::columns::Terms;
use super::line::Foldable;
use super::{Call, LoopFn};
use crate::simd::{Isa, Loop, SimdLevel, portable};

/// The most lanes in a tile whose lanes are rows.
pub const MAX_ROW_LANES: usize = 1024;
/// The most terms that are added one after another in the element type.
const BLOCK_TERMS: usize = 32;

/// Which way the elements of a row lie in a tile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    /// Each line is a piece of one row.
    Along,
    /// Each lane is a row.
    Across,
}

/// The loops of one reduction. All but `absorb` take one line with a lane for each row.
#[derive(Clone, Copy)]
pub struct FoldLoops {
    pub state_size: usize,
    /// Clears the states.
    pub start: LoopFn,
    /// Adds a tile to the states. A sum may take a second factor, which may be
    /// a splat if the direction is across. A search takes the elements' positions.
    pub absorb: LoopFn,
    /// Adds the states of another piece of the same rows.
    pub merge: LoopFn,
    /// Turns states into results.
    pub finish: LoopFn,
}

pub fn loops(
    level: SimdLevel,
    op: ReduceOp,
    register: Register,
    direction: Direction,
) -> Option<FoldLoops> {
    macro_rules! numbers {
        ($fold:ty) => {
            for_register!(register, T in [I32 U32 I64 U64 F32 F64] => {
                loops_of::<$fold>(level, direction)
            })
        };
    }
    // Wrapping sums and products ignore the sign, so they share code.
    match (op, register) {
        (ReduceOp::Sum | ReduceOp::Prod, Register::I32) => {
            loops(level, op, Register::U32, direction)
        }
        (ReduceOp::Sum | ReduceOp::Prod, Register::I64) => {
            loops(level, op, Register::U64, direction)
        }
        (ReduceOp::Sum, _) => {
            for_register!(register, T in [U32 U64 F32 F64] => loops_of::<Sum<T>>(level, direction))
        }
        (ReduceOp::Prod, _) => for_register!(register, T in [U32 U64 F32 F64] => {
            loops_of::<Product<T>>(level, direction)
        }),
        (ReduceOp::Min, _) => numbers!(Extreme<T, false>),
        (ReduceOp::Max, _) => numbers!(Extreme<T, true>),
        (ReduceOp::ArgMin, _) => numbers!(Search<T, false>),
        (ReduceOp::ArgMax, _) => numbers!(Search<T, true>),
    }
}

fn loops_of<F: Fold>(level: SimdLevel, direction: Direction) -> FoldLoops {
    FoldLoops {
        state_size: size_of::<F::State>(),
        start: portable::<Start<F>>(),
        absorb: match direction {
            Direction::Along => level.compile::<Along<F>>(),
            Direction::Across => level.compile::<Across<F>>(),
        },
        merge: portable::<Merge<F>>(),
        finish: portable::<Finish<F>>(),
    }
}

trait Fold {
    type Element: Foldable;
    type State: Copy;
    type Output;
    const START: Self::State;

    fn merge(a: Self::State, b: Self::State) -> Self::State;
    fn finish(state: Self::State) -> Self::Output;

    /// Adds one line of the call, whose elements are given, to its row's state.
    unsafe fn along<S: Isa>(
        simd: S,
        state: Self::State,
        elements: &[Self::Element],
        call: &Call<'_>,
        line: usize,
    ) -> Self::State;

    /// Adds each lane of the call to its row's state.
    unsafe fn across<S: Isa>(simd: S, states: &mut [Self::State], call: &Call<'_>);
}

macro_rules! fold_loop {
    ($name:ident, $rows:ident, |$simd:pat_param, $call:ident, $outputs:ident: $type:ty| $body:expr) => {
        struct $name<F>(PhantomData<F>);

        impl<F: Fold> Loop for $name<F> {
            #[inline(always)]
            unsafe fn run<S: Isa>($simd: S, $call: &Call<'_>) {
                // SAFETY: the caller vouches for the slots.
                unsafe {
                    let $outputs: &mut [$type] = $call.operand(0).write(0, $call.$rows);
                    $body
                }
            }
        }
    };
}

fold_loop!(Start, lanes, |_, call, states: F::State| states.fill(F::START));
fold_loop!(Across, lanes, |simd, call, states: F::State| F::across(simd, states, call));
fold_loop!(Along, lines, |simd, call, states: F::State| {
    let input = call.operand(1);
    for (line, state) in states.iter_mut().enumerate() {
        *state = F::along(simd, *state, input.read(line, call.lanes), call, line);
    }
});
fold_loop!(Merge, lanes, |_, call, states: F::State| {
    for (state, &other) in states.iter_mut().zip(call.operand(1).read(0, call.lanes)) {
        *state = F::merge(*state, other);
    }
});
fold_loop!(Finish, lanes, |_, call, results: F::Output| {
    for (result, &state) in results.iter_mut().zip(call.operand(1).read(0, call.lanes)) {
        *result = F::finish(state);
    }
});

struct Sum<T>(PhantomData<T>);

impl<T: Foldable> Fold for Sum<T> {
    type Element = T;
    type State = T::Total;
    type Output = T;
    const START: T::Total = T::NO_TOTAL;

    fn merge(a: T::Total, b: T::Total) -> T::Total {
        T::merge_totals(a, b)
    }

    fn finish(total: T::Total) -> T {
        T::from_total(total)
    }

    #[inline(always)]
    unsafe fn along<S: Isa>(
        simd: S,
        mut total: T::Total,
        elements: &[T],
        call: &Call<'_>,
        line: usize,
    ) -> T::Total {
        let block = BLOCK_TERMS * 4 * S::F32_LANES;
        if call.operands.len() == 2 {
            for piece in elements.chunks(block) {
                total = T::line_sum(simd, piece).add_to(total);
            }
        } else {
            // SAFETY: the caller vouches for the second factor.
            let factors: &[T] = unsafe { call.operand(2).read(line, call.lanes) };
            for (a, b) in elements.chunks(block).zip(factors.chunks(block)) {
                total = T::line_dot(simd, a, b).add_to(total);
            }
        }
        total
    }

    #[inline(always)]
    unsafe fn across<S: Isa>(simd: S, totals: &mut [T::Total], call: &Call<'_>) {
        let mut storage = [MaybeUninit::uninit(); MAX_ROW_LANES];
        let sums = filled(&mut storage[..totals.len()], T::ZERO);
        let factor = call.operands.get(2).map(|&slot| call.slots[slot]);
        for first in (0..call.lines).step_by(BLOCK_TERMS) {
            let lines = first..call.lines.min(first + BLOCK_TERMS);
            // SAFETY: the caller vouches for the slots.
            unsafe { T::column_sums(simd, sums, &Terms { input: call.operand(1), factor, lines }) };
            for (total, sum) in totals.iter_mut().zip(&*sums) {
                *total = sum.add_to(*total);
            }
        }
    }
}

#[inline(always)]
fn filled<T: Copy>(storage: &mut [MaybeUninit<T>], value: T) -> &mut [T] {
    storage.fill(MaybeUninit::new(value));
    // SAFETY: it has just been filled.
    unsafe { storage.assume_init_mut() }
}

/// The parts of a [`Fold`] whose state is a value of the element type.
macro_rules! plain_state {
    (|$simd:ident, $elements:ident| $of_line:expr) => {
        type Element = T;
        type State = T;
        type Output = T;

        fn finish(state: T) -> T {
            state
        }

        #[inline(always)]
        unsafe fn along<S: Isa>($simd: S, state: T, $elements: &[T], _: &Call<'_>, _: usize) -> T {
            Self::merge(state, $of_line)
        }

        #[inline(always)]
        unsafe fn across<S: Isa>(_: S, states: &mut [T], call: &Call<'_>) {
            for line in 0..call.lines {
                // SAFETY: the caller vouches for the input.
                let elements: &[T] = unsafe { call.operand(1).read(line, states.len()) };
                for (state, &x) in states.iter_mut().zip(elements) {
                    *state = Self::merge(*state, x);
                }
            }
        }
    };
}

struct Product<T>(PhantomData<T>);

impl<T: Foldable> Fold for Product<T> {
    plain_state!(|simd, elements| T::line_product(simd, elements));
    const START: T = T::ONE;

    #[inline(always)]
    fn merge(a: T, b: T) -> T {
        a.times(b)
    }
}

struct Extreme<T, const GREATEST: bool>(PhantomData<T>);

impl<T: Foldable, const GREATEST: bool> Fold for Extreme<T, GREATEST> {
    plain_state!(|simd, elements| T::line_extreme::<S, GREATEST>(simd, elements));
    const START: T = if GREATEST { T::LEAST } else { T::GREATEST };

    #[inline(always)]
    fn merge(a: T, b: T) -> T {
        if GREATEST { a.greater(b) } else { a.lesser(b) }
    }
}

/// Finds the position of an extreme. Ties go by position, so tiles may come in any order.
struct Search<T, const GREATEST: bool>(PhantomData<T>);

impl<T: Foldable, const GREATEST: bool> Fold for Search<T, GREATEST> {
    type Element = T;
    type State = (T, i32);
    type Output = i32;
    const START: (T, i32) = (Extreme::<T, GREATEST>::START, i32::MAX);

    #[inline(always)]
    fn merge(old: (T, i32), new: (T, i32)) -> (T, i32) {
        let (old_nan, new_nan) = (old.0.is_unordered(), new.0.is_unordered());
        let beats = (if GREATEST { new.0 > old.0 } else { new.0 < old.0 }) | (new_nan & !old_nan);
        let ties = (new.0 == old.0) | (new_nan & old_nan);
        let wins = beats | (ties & (new.1 < old.1));
        (select_unpredictable(wins, new.0, old.0), select_unpredictable(wins, new.1, old.1))
    }

    fn finish(state: (T, i32)) -> i32 {
        state.1
    }

    #[inline(always)]
    unsafe fn along<S: Isa>(
        simd: S,
        state: (T, i32),
        elements: &[T],
        call: &Call<'_>,
        line: usize,
    ) -> (T, i32) {
        let (best, positions) = (T::line_extreme::<S, GREATEST>(simd, elements), call.operand(2));
        // Most lines of a long row cannot win even from their first lane.
        let first = positions.position_at(line, 0) as i32;
        if Self::merge(state, (best, first)).1 != first {
            return state;
        }
        // Testing a whole block at once vectorises.
        let is_best = |&x: &T| (x == best) | x.is_unordered();
        let (blocks, _) = elements.as_chunks::<32>();
        let has_none = |block: &&[T; 32]| !block.iter().fold(false, |any, x| any | is_best(x));
        let skipped = 32 * blocks.iter().take_while(has_none).count();
        let lane = skipped + elements[skipped..].iter().position(is_best).unwrap_or(0);
        Self::merge(state, (best, positions.position_at(line, lane) as i32))
    }

    #[inline(always)]
    unsafe fn across<S: Isa>(_: S, states: &mut [(T, i32)], call: &Call<'_>) {
        let position_of = |line| call.operand(2).position_at(line, 0) as i32;
        // Apart, the values and the positions vectorise. Lines come in order, so a tie never wins.
        let mut storage =
            ([MaybeUninit::uninit(); MAX_ROW_LANES], [MaybeUninit::uninit(); MAX_ROW_LANES]);
        let bests = filled(&mut storage.0[..states.len()], Self::START.0);
        let positions = filled(&mut storage.1[..states.len()], position_of(0));
        for line in 0..call.lines {
            // SAFETY: the caller vouches for the input.
            let elements: &[T] = unsafe { call.operand(1).read(line, states.len()) };
            let here = position_of(line);
            for ((best, position), &x) in bests.iter_mut().zip(&mut *positions).zip(elements) {
                let holds = (if GREATEST { *best >= x } else { *best <= x }) | best.is_unordered();
                *position = select_unpredictable(holds, 0, here).max(*position);
                *best = select_unpredictable(holds, *best, x);
            }
        }
        for ((state, &best), &position) in states.iter_mut().zip(&*bests).zip(&*positions) {
            *state = Self::merge(*state, (best, position));
        }
    }
}
