export default {
  unique_values: (ww, x) => ww.uniqueValues(x),
  unique_counts: (ww, x) => ww.uniqueCounts(x),
  unique_inverse: (ww, x) => ww.uniqueInverse(x),
  unique_all: (ww, x) => ww.uniqueAll(x),
  isin: (ww, x, candidates) => ww.isin(x, candidates),
  union1d: (ww, x, other) => ww.union1d(x, other),
  intersect1d: (ww, x, other) => ww.intersect1d(x, other),
  setdiff1d: (ww, x, other) => ww.setdiff1d(x, other),
};
