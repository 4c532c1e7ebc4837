//! A [chain](super::chain) on unsigned bytes and booleans, of which a vector holds four
//! times as many as of any register type.
//!
//! Sums and differences wrap, comparisons give 0 or 1, and no operand is a splat.

use pulp::Simd;

use super::chain::{Action, Link};
use super::{Call, Detail, LoopFn, prefetch};
use crate::simd::{Isa, Loop, SimdLevel, with_half_vectors};

/// The vectors in a wide strip.
const WIDE: usize = 8;

/// The first link must be a load.
pub fn chain(level: SimdLevel) -> LoopFn {
    level.compile::<Chain>()
}

struct Chain;

impl Loop for Chain {
    #[inline(always)]
    unsafe fn run<S: Isa>(simd: S, call: &Call<'_>) {
        let Detail::Chain(links) = call.detail else { return };
        let (lanes, width) = (call.lanes, size_of::<S::u8s>());
        if lanes < width
            && let Some(narrower) = with_half_vectors::<Self, S>()
        {
            // SAFETY: the caller's promise.
            return unsafe { narrower(call) };
        }
        for line in 0..call.lines {
            let mut lane = 0;
            while lane < lanes {
                // The last strip overlaps the one before it.
                macro_rules! take {
                    ($simd:expr, $vectors:expr, $count:expr) => {{
                        lane = lanes.min(lane + $count);
                        // SAFETY: the caller vouches for the slots, and the strip is in the line.
                        unsafe { strip::<_, { $vectors }>($simd, links, call, line, lane - $count) }
                    }};
                }
                if lanes >= WIDE * width && lanes - lane > 2 * width {
                    take!(simd, WIDE, WIDE * width);
                } else if lanes >= width {
                    take!(simd, 1, width);
                } else {
                    take!(pulp::Scalar, 1, 1);
                }
            }
        }
    }
}

/// Takes `N` vectors, from this lane on, through all the links.
#[inline(always)]
unsafe fn strip<S: Simd, const N: usize>(
    simd: S,
    links: &[Link],
    call: &Call<'_>,
    line: usize,
    lane: usize,
) {
    let (one, slots) = (simd.splat_u8s(1), call.slots);
    let mut running = [one; N];
    for &Link { action, operand } in links {
        let vectors = slots[operand].line::<u8>(line).wrapping_add(lane).cast::<S::u8s>();
        macro_rules! each {
            (|$v:tt, $x:ident| $new:expr) => {
                for (i, value) in running.iter_mut().enumerate() {
                    // SAFETY: the operand is contiguous over the strip.
                    let ($v, $x) = (*value, unsafe { vectors.add(i).read_unaligned() });
                    *value = $new;
                }
            };
        }
        macro_rules! less {
            ($a:ident, $b:ident) => {
                simd.min_u8s(simd.sub_u8s(simd.max_u8s($a, $b), $a), one)
            };
        }
        match action {
            Action::Load => each!(|_, x| x),
            Action::Add => each!(|v, x| simd.add_u8s(v, x)),
            Action::Sub => each!(|v, x| simd.sub_u8s(v, x)),
            Action::SubFrom => each!(|v, x| simd.sub_u8s(x, v)),
            Action::Min => each!(|v, x| simd.min_u8s(v, x)),
            Action::Max => each!(|v, x| simd.max_u8s(v, x)),
            Action::And => each!(|v, x| simd.and_u8s(v, x)),
            Action::Or => each!(|v, x| simd.or_u8s(v, x)),
            Action::Xor => each!(|v, x| simd.xor_u8s(v, x)),
            Action::Equal => each!(|v, x| simd.xor_u8s(simd.min_u8s(simd.xor_u8s(v, x), one), one)),
            Action::Less => each!(|v, x| less!(v, x)),
            Action::Greater => each!(|v, x| less!(x, v)),
            Action::AtMost => each!(|v, x| simd.xor_u8s(less!(x, v), one)),
            Action::AtLeast => each!(|v, x| simd.xor_u8s(less!(v, x), one)),
            Action::Prefetch => prefetch(vectors, N),
            Action::Store => {
                for (i, &value) in running.iter().enumerate() {
                    // SAFETY: the output is contiguous over the strip.
                    unsafe { vectors.add(i).write_unaligned(value) };
                }
            }
            _ => unreachable!("only floats have this action"),
        }
    }
}
