const DTYPES = "bool i8 u8 i16 u16 i32 u32 i64 u64 f16 f32 f64 complex64 complex128".split(" ");
const KINDS = ["bool", "signed integer", "unsigned integer", "integral", "real floating", "complex floating", "numeric"];
const INTEGERS = DTYPES.slice(1, 8);

const table = (ww, rows, columns, entry, dtype = "bool") =>
  ww.tensor(rows.map((row) => columns.map((column) => entry(row, column))), { dtype });

export default {
  unstack: (ww, x) => ww.unstack(x, { axis: -1 }),
  split: (ww, x) => ww.split(x, 3),
  split_at: (ww, x) => ww.splitAt(x, [1, -2, 9], { axis: -1 }),
  broadcast_shapes: (ww) => ww.tensor(ww.broadcastShapes([4, 1], [3], [0, 1, 1]), { dtype: "i32" }),
  broadcast_arrays: (ww, ...tensors) => ww.broadcastArrays(tensors),
  meshgrid: (ww, ...vectors) => ww.meshgrid(vectors),
  meshgrid_ij: (ww, ...vectors) => ww.meshgrid(vectors, { indexing: "ij" }),
  repeat_by: (ww, x, counts) => ww.repeatBy(x, counts, { axis: 0 }),
  diagonal: (ww, x) => ww.diagonal(x),
  diagonal_below: (ww, x) => ww.diagonal(x, { offset: -1, axes: [2, 1] }),
  trace: (ww, x) => ww.trace(x),
  trace_above: (ww, x) => ww.trace(x, { offset: 1 }),
  diag: (ww, x) => ww.diag(x, { k: -1 }),
  diag_above: (ww, x) => ww.diag(x, { k: 2 }),
  outer: (ww, x, y) => ww.outer(x, y),
  vecdot: (ww, x, y) => ww.vecdot(x, y),
  tensordot: (ww, x, y) => ww.tensordot(x, y),
  tensordot_axes: (ww, x, y) => ww.tensordot(x, y, { axes: [[2, 0], [0, 1]] }),
  diff: (ww, x) => ww.diff(x),
  diff_third: (ww, x, append) => ww.diff(x, { axis: 0, n: 3, prepend: 1, append }),
  gradient: (ww, x) => ww.gradient(x, -1),
  gradient_spaced: (ww, x) => ww.gradient(x, 1, { spacing: 0.5, edgeOrder: 2 }),
  gradient_uneven: (ww, x, spacing) => ww.gradient(x, 0, { spacing, edgeOrder: 2 }),
  interp: (ww, x, xp, fp) => ww.interp(x, xp, fp),
  interp_ends: (ww, x, xp, fp) => ww.interp(x, xp, fp, { left: -7, right: 9 }),
  isclose: (ww, x, y) => ww.isclose(x, y),
  isclose_loose: (ww, x, y) => ww.isclose(x, y, { rtol: 0, atol: 0.5, equalNan: true }),
  nan_to_num: (ww, x) => ww.nanToNum(x),
  nan_to_num_given: (ww, x) => ww.nanToNum(x, { nan: 1, posinf: 2, neginf: 3 }),
  ptp: (ww, x) => ww.ptp(x, { axis: -1 }),
  can_cast: (ww) => table(ww, DTYPES, DTYPES, ww.canCast),
  isdtype: (ww) => table(ww, DTYPES, KINDS, ww.isdtype),
  result_type: (ww) => table(ww, INTEGERS, INTEGERS, (a, b) => DTYPES.indexOf(ww.resultType(a, b)), "i32"),
};
