//! Runs a sequence of float arithmetic with its running value in SIMD registers.
//!
//! A loop for each operation would store every intermediate value and load it
//! again. A chain instead takes a strip of eight vectors through all its links,
//! so `(a + b + c + d) * s` makes four loads and one store. Each link rounds as
//! the operation would alone.
//!
//! A chain must not overwrite its inputs, because the last strip of a line
//! overlaps the one before it.

use std::marker::PhantomData;

use pulp::Simd;
use warpweft_core::kernel::Register;

use super::{Call, Detail, LoopFn, Slot, SlotId};
use crate::simd::{Isa, Loop, Real, SimdLevel};

/// What a link does to the running value `v`, given its operand `x`. A `Splat`
/// operand has one value for the whole line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Load,
    LoadSplat,
    Add,
    AddSplat,
    Sub,
    SubSplat,
    /// `x - v`
    SubFrom,
    SubFromSplat,
    Mul,
    MulSplat,
    Div,
    DivSplat,
    /// `x / v`
    DivInto,
    DivIntoSplat,
    Square,
    Sqrt,
    Neg,
    Abs,
    Store,
}

impl Action {
    /// The same action on an operand with one value for the whole line.
    pub fn on_splat(self) -> Action {
        match self {
            Action::Load => Action::LoadSplat,
            Action::Add => Action::AddSplat,
            Action::Sub => Action::SubSplat,
            Action::SubFrom => Action::SubFromSplat,
            Action::Mul => Action::MulSplat,
            Action::Div => Action::DivSplat,
            Action::DivInto => Action::DivIntoSplat,
            other => other,
        }
    }

    /// The same operation with the running value as its second operand.
    pub fn swapped(self) -> Action {
        match self {
            Action::Sub => Action::SubFrom,
            Action::Div => Action::DivInto,
            other => other,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub action: Action,
    /// Any valid slot if the action has no operand.
    pub operand: SlotId,
}

pub fn chain(level: SimdLevel, register: Register) -> Option<LoopFn> {
    for_register!(register, T in [F32 F64] => level.compile::<Chain<T>>())
}

struct Chain<T>(PhantomData<T>);

impl<T: Real> Loop for Chain<T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(simd: S, call: &Call<'_>) {
        let Detail::Chain(links) = call.detail else { return };
        // SAFETY: the caller vouches for the slots, and each strip fits in a line.
        unsafe {
            match call.lanes / T::width::<S>() {
                8.. => strips::<T, S, 8>(simd, links, call),
                4.. => strips::<T, S, 4>(simd, links, call),
                1.. => strips::<T, S, 1>(simd, links, call),
                0 => strips::<T, pulp::Scalar, 1>(pulp::Scalar, links, call),
            }
        }
    }
}

/// Covers each line with strips of `N` vectors.
#[inline(always)]
unsafe fn strips<T: Real, S: Simd, const N: usize>(simd: S, links: &[Link], call: &Call<'_>) {
    let strip_lanes = N * T::width::<S>();
    let (slots, last) = (call.slots, call.lanes - strip_lanes);
    for line in 0..call.lines {
        let mut lane = 0;
        loop {
            // SAFETY: the strip ends within the line.
            unsafe { strip::<T, S, N>(simd, links, slots, line, lane) };
            if lane == last {
                break;
            }
            lane = last.min(lane + strip_lanes);
        }
    }
}

#[inline(always)]
unsafe fn strip<T: Real, S: Simd, const N: usize>(
    simd: S,
    links: &[Link],
    slots: &[Slot],
    line: usize,
    lane: usize,
) {
    let mut running = [T::splat(simd, T::ZERO); N];
    for link in links {
        // SAFETY: the caller vouches for the slot of each link.
        let start = unsafe { slots.get_unchecked(link.operand) }.line::<T>(line);
        let vectors = start.wrapping_add(lane).cast::<T::Vector<S>>();
        macro_rules! each {
            (|$v:pat_param| $new:expr) => {
                for value in &mut running {
                    let $v = *value;
                    *value = $new;
                }
            };
            (|$v:pat_param, $x:ident| $new:expr) => {
                for (i, value) in running.iter_mut().enumerate() {
                    // SAFETY: the operand is contiguous over the strip.
                    let ($v, $x) = (*value, unsafe { vectors.add(i).read_unaligned() });
                    *value = $new;
                }
            };
            (|$v:pat_param, splat $x:ident| $new:expr) => {{
                // SAFETY: the operand has a value for each line.
                let $x = T::splat(simd, unsafe { *start });
                each!(|$v| $new)
            }};
        }
        match link.action {
            Action::Load => each!(|_, x| x),
            Action::LoadSplat => each!(|_, splat x| x),
            Action::Add => each!(|v, x| T::sum(simd, v, x)),
            Action::AddSplat => each!(|v, splat x| T::sum(simd, v, x)),
            Action::Sub => each!(|v, x| T::difference(simd, v, x)),
            Action::SubSplat => each!(|v, splat x| T::difference(simd, v, x)),
            Action::SubFrom => each!(|v, x| T::difference(simd, x, v)),
            Action::SubFromSplat => each!(|v, splat x| T::difference(simd, x, v)),
            Action::Mul => each!(|v, x| T::product(simd, v, x)),
            Action::MulSplat => each!(|v, splat x| T::product(simd, v, x)),
            Action::Div => each!(|v, x| T::quotient(simd, v, x)),
            Action::DivSplat => each!(|v, splat x| T::quotient(simd, v, x)),
            Action::DivInto => each!(|v, x| T::quotient(simd, x, v)),
            Action::DivIntoSplat => each!(|v, splat x| T::quotient(simd, x, v)),
            Action::Square => each!(|v| T::product(simd, v, v)),
            Action::Sqrt => each!(|v| T::root(simd, v)),
            Action::Neg => each!(|v| T::negate(simd, v)),
            Action::Abs => each!(|v| T::magnitude(simd, v)),
            Action::Store => {
                for (i, &value) in running.iter().enumerate() {
                    // SAFETY: the output is contiguous over the strip.
                    unsafe { vectors.add(i).write_unaligned(value) };
                }
            }
        }
    }
}
