// The cases of tests/fixtures/expected/random.npz.

export default {
  bits: (ww, key) => ww.random.bits(key, [5, 7]),
  bits_u64: (ww, key) => ww.random.bits(key, [5], { dtype: "u64" }),
  split: (ww, key) => ww.random.split(key),
  fold_in: (ww, key, data) => ww.random.foldIn(key, data),
  uniform: (ww, key) => ww.random.uniform(key, [33]),
  normal: (ww, key) => ww.random.normal(key, [33], { loc: 3, scale: 2 }),
  integers: (ww, key) => ww.random.integers(key, -3, 1000, [33]),
  integers_i64: (ww, key) => ww.random.integers(key, -5, 3n << 51n, [9], { dtype: "i64" }),
  permutation: (ww, key) => ww.random.permutation(key, 33),
  bernoulli: (ww, key, p) => ww.random.bernoulli(key, p, [3, 9]),
  shuffle: (ww, key, x) => ww.random.shuffle(key, x, { axis: -1 }),
  choice: (ww, key, items) => ww.random.choice(key, items, [9]),
  choice_distinct: (ww, key, items) => ww.random.choice(key, items, [5], { replace: false }),
  choice_weighted: (ww, key, items, p) => ww.random.choice(key, items, [33], { p }),
  generator: (ww) => {
    const generator = new ww.random.Generator(42);
    return [generator.uniform([3]), generator.integers(0, 9, [3]), ww.random.key(42)];
  },
};
