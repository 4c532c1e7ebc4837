//! Runs a sequence of float arithmetic with its running value in SIMD registers.
//!
//! A loop for each operation would store every intermediate value and load it
//! again. A chain instead takes a strip of several vectors through all its links,
//! so `(a + b + c + d) * s` makes four loads and one store. Each link rounds as
//! the operation would alone.
//!
//! A chain must not overwrite its inputs, because the last strip of a line
//! overlaps the one before it.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use pulp::Simd;
use warpweft_core::kernel::Register;

use super::{Call, Detail, LoopFn, SlotId, prefetch};
use crate::simd::{Isa, Loop, Real, SimdLevel};

/// The most links in a chain.
pub const MAX_LINKS: usize = 96;

/// What a link does to the running value `v`, given its operand `x`. A `Splat`
/// operand has one value for the whole line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Load,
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
    /// Leaves `v` alone. The operand is a slot of a later tile.
    Prefetch,
}

impl Action {
    /// The same action on an operand with one value for the whole line.
    pub fn on_splat(self) -> Action {
        match self {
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
                // The widest strip is only worth it where the overlap wastes little.
                12 | 24 | 36 | 48 | 60.. => strips::<T, S, 12>(simd, links, call),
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
    let last = call.lanes - strip_lanes;
    let resolved = &mut [MaybeUninit::uninit(); MAX_LINKS][..links.len()];
    for line in 0..call.lines {
        for (resolved, link) in resolved.iter_mut().zip(links) {
            resolved.write((link.action, call.slots[link.operand].line::<T>(line)));
        }
        let mut lane = 0;
        loop {
            // SAFETY: each link has just been resolved, and the strip ends within the line.
            unsafe { strip::<T, S, N>(simd, resolved.assume_init_ref(), lane) };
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
    links: &[(Action, *mut T)],
    lane: usize,
) {
    let mut running = [T::splat(simd, T::ZERO); N];
    for &(action, start) in links {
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
        match action {
            Action::Load => each!(|_, x| x),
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
            Action::Prefetch => prefetch(vectors, N),
            Action::Store => {
                for (i, &value) in running.iter().enumerate() {
                    // SAFETY: the output is contiguous over the strip.
                    unsafe { vectors.add(i).write_unaligned(value) };
                }
            }
        }
    }
}
