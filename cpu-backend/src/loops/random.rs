//! The loop for Philox, which shares each block between four neighbouring lanes where it can.

use warpweft_core::philox;

use super::{Call, LoopFn};
use crate::simd::{Isa, Loop, SimdLevel};

struct Words;

impl Words {
    #[inline(always)]
    unsafe fn line(output: &mut [u64], call: &Call<'_>, line: usize) {
        let lanes = output.len();
        // SAFETY: the caller vouches for the inputs.
        let (keys, positions): (&[u64], &[u64]) =
            unsafe { (call.operand(1).read(line, lanes), call.operand(2).read(line, lanes)) };
        let (Some(&key), Some(&first)) = (keys.first(), positions.first()) else { return };
        let mut breaks = 0;
        for lane in 0..lanes {
            breaks |= (keys[lane] ^ key) | (positions[lane] ^ first.wrapping_add(lane as u64));
        }
        let runs_on = breaks == 0 && first <= positions[lanes - 1];
        let head = if runs_on { lanes.min((first.wrapping_neg() % 4) as usize) } else { lanes };
        let (blocks, tail) = output[head..].as_chunks_mut::<4>();
        let (counter, tail) = (first.div_ceil(4), lanes - tail.len());
        for (at, block) in blocks.iter_mut().enumerate() {
            let [a, b, c, d] = philox::block(key, counter + at as u64);
            *block = [a.into(), b.into(), c.into(), d.into()];
        }
        for rest in [0..head, tail..lanes] {
            let inputs = keys[rest.clone()].iter().zip(&positions[rest.clone()]);
            for (word, (&key, &position)) in output[rest].iter_mut().zip(inputs) {
                *word = philox::word(key, position).into();
            }
        }
    }
}

impl Loop for Words {
    #[inline(always)]
    unsafe fn run<S: Isa>(_: S, call: &Call<'_>) {
        for line in 0..call.lines {
            // SAFETY: the caller vouches for the slots.
            unsafe { Self::line(call.operand(0).write(line, call.lanes), call, line) }
        }
    }
}

/// Takes the key and the position.
pub fn philox(level: SimdLevel) -> LoopFn {
    level.compile::<Words>()
}
