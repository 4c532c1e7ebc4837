export default {
  nan_moments: ({ stats }, x) => [
    stats.nansum(x, { axis: 1 }),
    stats.nanprod(x, { axis: 1 }),
    stats.nanmean(x, { axis: 0 }),
    stats.nanvar(x, { axis: 1 }),
    stats.nanstd(x, { axis: 1, correction: 1, keepdims: true }),
  ],
  nan_extremes: ({ stats }, x) => [
    stats.nanmin(x, { axis: 1 }),
    stats.nanmax(x, { axis: 1 }),
    stats.nanargmin(x, { axis: 1 }),
    stats.nanargmax(x, { axis: 1 }),
  ],
  average: ({ stats }, x, weights) => stats.average(x, { axis: [2, 0], weights }),
  cov: ({ stats }, x) => [stats.cov(x), stats.corrcoef(x)],
  cov_with: ({ stats }, x, y, fweights, aweights) => [
    stats.cov(x, { y, rowvar: false, correction: 0 }),
    stats.cov(x, { rowvar: false, fweights, aweights }),
    stats.corrcoef(x, { y, rowvar: false }),
  ],
};
