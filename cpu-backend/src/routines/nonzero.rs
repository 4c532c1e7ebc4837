//! The positions of a mask's true elements. Each chunk is counted, and then fills its share.

use bytemuck::cast_slice_mut;
use warpweft_core::Result;

use super::Runnable;
use crate::{Machine, failure};

/// Elements of the mask in a task.
const CHUNK: usize = 1 << 16;

struct Positions;

pub fn prepare() -> Box<dyn Runnable> {
    Box::new(Positions)
}

impl Runnable for Positions {
    fn run(&self, machine: &Machine, inputs: &[&[u8]], output: &mut [u8]) -> Result<()> {
        let chunks = inputs[0].chunks(CHUNK);
        let mut counts = vec![0; chunks.len()];
        machine.threads.run_each(chunks.clone().zip(&mut counts), |_, (chunk, count)| {
            // A byte can count this many, which keeps the vectors' lanes narrow.
            let counts = chunk.chunks(128).map(|flags| flags.iter().sum::<u8>());
            *count = counts.map(usize::from).sum();
            Ok(())
        })?;
        let mut rest: &mut [u32] = cast_slice_mut(output);
        if counts.iter().sum::<usize>() != rest.len() {
            return Err(failure("a mask's count differs from its step's"));
        }
        let shares = counts.iter().filter_map(|&count| rest.split_off_mut(..count));
        machine.threads.run_each(chunks.zip(shares), |at, (chunk, share)| {
            list(chunk, (at * CHUNK) as u32, share);
            Ok(())
        })
    }
}

/// Walks the set bits of 64 flags at a time, so that no branch depends on a single flag.
fn list(flags: &[u8], first: u32, positions: &mut [u32]) {
    let (whole, rest) = flags.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut listed = 0;
    for (start, flags) in (first..).step_by(64).zip(whole.iter().chain([&last])) {
        let mut bits = pack(flags);
        while bits != 0 {
            positions[listed] = start + bits.trailing_zeros();
            listed += 1;
            bits &= bits - 1;
        }
    }
}

fn pack(flags: &[u8; 64]) -> u64 {
    /// Multiplying by it gathers the low bit of each byte in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let words = flags.as_chunks::<8>().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
    words.rev().fold(0, |bits, word| bits << 8 | word.wrapping_mul(GATHER) >> 56)
}
