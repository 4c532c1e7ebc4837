//! Splits a length into the spans of its passes, and a span into the radices of its stages.

/// The complex values that fit in the workgroup memory of every device.
pub const TILE: u64 = 2048;
/// A larger tile leaves room for fewer workgroups, so it is used only where it saves a pass.
pub const LARGE_TILE: u64 = 2 * TILE;
/// The fewest columns in a tile of strided data, which together fill a 32-byte transaction.
pub const LEAST_COLUMNS: u64 = 4;

/// Divides out each of `divisors` in turn as often as it goes. `None` if anything is left.
fn factors(mut length: u64, divisors: &[u64]) -> Option<Vec<u64>> {
    let mut factors = Vec::new();
    for &divisor in divisors {
        while length.is_multiple_of(divisor) {
            factors.push(divisor);
            length /= divisor;
        }
    }
    (length == 1).then_some(factors)
}

/// The fewest spans, of about one size, whose product is `length`. `None` if it has a prime
/// factor over 7. A line of up to `longest_whole` points takes one pass.
pub fn spans(length: u64, longest_whole: u64) -> Option<Vec<u64>> {
    let primes = factors(length, &[7, 5, 3, 2])?;
    if length <= longest_whole {
        return Some(vec![length]);
    }
    (1..).find_map(|passes| {
        let mut spans = vec![1; passes];
        for prime in &primes {
            *spans.iter_mut().min()? *= prime;
        }
        spans.iter().all(|span| span * LEAST_COLUMNS <= TILE).then_some(spans)
    })
}

/// The radices of a span's stages, four bits each, from the low end.
pub fn packed_radices(span: u64) -> u64 {
    let radices = factors(span, &[8, 4, 2, 7, 5, 3]).expect("a span has only small factors");
    radices.iter().rev().fold(0, |packed, radix| packed << 4 | radix)
}
