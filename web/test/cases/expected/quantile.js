const levels = [0, 0.07, 0.1, 0.25, 0.5, 0.7, 0.95, 1];
const overTwo = { axis: [0, 2], keepdims: true };

export default {
  median: (ww, x) => ww.stats.median(x, { axis: -1 }),
  nanmedian: (ww, x) => ww.stats.nanmedian(x, { axis: -1 }),
  quantile_linear: (ww, x) => ww.stats.quantile(x, levels, { axis: -1 }),
  quantile_lower: (ww, x) => ww.stats.quantile(x, levels, { axis: -1, method: "lower" }),
  quantile_higher: (ww, x) => ww.stats.quantile(x, levels, { axis: -1, method: "higher" }),
  quantile_nearest: (ww, x) => ww.stats.quantile(x, levels, { axis: -1, method: "nearest" }),
  quantile_midpoint: (ww, x) => ww.stats.quantile(x, levels, { axis: -1, method: "midpoint" }),
  quantile_over_two_axes: (ww, x) => ww.stats.quantile(x, 0.3, overTwo),
  nanquantile_linear: (ww, x) => ww.stats.nanquantile(x, levels, { axis: -1 }),
  nanquantile_higher: (ww, x) => ww.stats.nanquantile(x, levels, { axis: -1, method: "higher" }),
  nanquantile_nearest: (ww, x) => ww.stats.nanquantile(x, levels, { axis: -1, method: "nearest" }),
  nanquantile_over_two_axes: (ww, x) => ww.stats.nanquantile(x, 0.3, overTwo),
};
