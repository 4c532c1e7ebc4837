// Repeatable random inputs, and medians.

/** `length` values spread evenly from `low` to `high`, the same for the same `seed`. */
export function uniform(seed: number, length: number, low: number, high: number): Float32Array {
  // Marsaglia's xorshift, whose state must not be zero.
  let state = Math.imul(seed, 0x9e3779b9) | 1;
  return new Float32Array(length).map(() => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return low + ((state >>> 0) / 2 ** 32) * (high - low);
  });
}

export function median(values: readonly number[]): number {
  const sorted = [...values].sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}
