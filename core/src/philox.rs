//! Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as
//! 1, 2, 3" (2011).
//!
//! A key's *stream* is its blocks for the counters 0, 1, 2 and so on, four words each.

const MULTIPLIERS: [u64; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];

#[inline(always)]
fn scramble(key: u64, mut words: [u32; 4]) -> [u32; 4] {
    let mut key = [key as u32, (key >> 32) as u32];
    for _ in 0..10 {
        let first = MULTIPLIERS[0] * u64::from(words[0]);
        let second = MULTIPLIERS[1] * u64::from(words[2]);
        words = [
            (second >> 32) as u32 ^ words[1] ^ key[0],
            second as u32,
            (first >> 32) as u32 ^ words[3] ^ key[1],
            first as u32,
        ];
        key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
    }
    words
}

/// The block of `key`'s stream at `counter`.
#[inline(always)]
pub fn block(key: u64, counter: u64) -> [u32; 4] {
    scramble(key, [counter as u32, (counter >> 32) as u32, 0, 0])
}

/// The word of `key`'s stream at `position`.
#[inline(always)]
pub fn word(key: u64, position: u64) -> u32 {
    // Choosing without an index lets a loop of these be vectorised.
    let [a, b, c, d] = block(key, position / 4);
    let (even, odd) = if position & 2 == 0 { (a, b) } else { (c, d) };
    if position & 1 == 0 { even } else { odd }
}

#[cfg(test)]
mod tests {
    use super::scramble;

    /// From `tests/kat_vectors` of Random123, by D. E. Shaw Research.
    #[test]
    fn gives_the_published_answers() {
        assert_eq!(scramble(0, [0; 4]), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
        assert_eq!(scramble(!0, [!0; 4]), [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]);
        assert_eq!(
            scramble(0x299f31d0_a4093822, [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344]),
            [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
        );
    }
}
