//! Copies of one row of elements.

use bytemuck::Pod;

/// Most rows are so short that calling `memcpy` would take longer than moving them.
#[inline(always)]
pub fn copy_row<Word: Pod>(source: &[Word], target: &mut [Word]) {
    let length = target.len();
    let mut copy =
        |at: usize, count: usize| target[at..at + count].copy_from_slice(&source[at..at + count]);
    match length {
        4..8 => [0, length - 4].into_iter().for_each(|at| copy(at, 4)),
        8..=16 => [0, length - 8].into_iter().for_each(|at| copy(at, 8)),
        17..=32 => [0, length - 16].into_iter().for_each(|at| copy(at, 16)),
        _ => copy(0, length),
    }
}

#[inline(always)]
pub fn copy_strided<Word: Pod>(source: &[Word], first: isize, step: isize, target: &mut [Word]) {
    match (step, target) {
        (1, target) => copy_row(&source[first as usize..][..target.len()], target),
        // The commonest stride vectorises once it is a constant.
        (2, [target @ .., last]) => {
            let source = &source[first as usize..][..2 * target.len() + 1];
            *last = source[2 * target.len()];
            target.iter_mut().zip(source.as_chunks::<2>().0).for_each(|(to, from)| *to = from[0]);
        }
        (_, target) => {
            (0..).zip(target).for_each(|(at, to)| *to = source[(first + at * step) as usize]);
        }
    }
}
