// A Gaussian process in 64-bit arithmetic, by elimination and with no Cholesky factor.

/** Solves `matrix · x = vector` for a positive definite matrix, and gives its log determinant too. */
function solve(matrix, vector) {
  const rows = matrix.map((row, at) => [...row, vector[at]]);
  for (const [at, pivot] of rows.entries()) {
    for (const row of rows.filter((other) => other !== pivot)) {
      const factor = row[at] / pivot[at];
      pivot.forEach((value, column) => (row[column] -= factor * value));
    }
  }
  const logDet = rows.reduce((sum, row, at) => sum + Math.log(row[at]), 0);
  return { x: rows.map((row, at) => row.at(-1) / row[at]), logDet };
}

const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);

/** `loss` is the negative log marginal likelihood of the `[x, y]` points, but for a constant. */
export function gaussianProcess(points, [length, signal, noise]) {
  const near = (to) => points.map(([x]) => signal ** 2 * Math.exp(-(((x - to) / length) ** 2) / 2));
  const covariance = points.map(([x], row) => near(x).map((k, at) => k + (at === row ? noise ** 2 : 0)));
  const heights = points.map(([, y]) => y);
  const { x: weights, logDet } = solve(covariance, heights);
  return {
    loss: (dot(heights, weights) + logDet) / 2,
    mean: (x) => dot(near(x), weights),
    deviation: (x) => Math.sqrt(signal ** 2 - dot(near(x), solve(covariance, near(x)).x)),
  };
}
