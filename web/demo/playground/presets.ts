// The playground's examples. The first one is loaded with the page.

export const PRESETS = {
  Ripples: `// Two waves interfere. Only the picture is stored.
const x = ww.colIndex([320, 720]).sub(360);
const y = ww.rowIndex([320, 720]).sub(160);
const wave = (from) => x.sub(from).hypot(y).div(6).sin();

wave(-80).add(wave(80)).square()`,

  Houndstooth: `// Three channels make a colour picture.
const row = ww.rowIndex([320, 640]).floorDivide(8);
const col = ww.colIndex([320, 640]).floorDivide(8);
const warp = row.add(col).remainder(4).less(2);
const thread = warp.where(col, row).floorDivide(4);

thread.remainder(2).equal(0).expandDims(-1)
  .where(ww.tensor([0.3, 0.25, 0.7]), ww.tensor([1, 0.6, 0.45]))`,

  Softmax: `// Two reductions and the work between them: one kernel.
const x = ww.tensor([[1, 2, 3, 4], [0, 0, 0, 9]]);
const rows = { axis: -1, keepdims: true };
const weights = x.sub(x.max(rows)).exp();

weights.div(weights.sum(rows))`,

  "Dense layer": `// The bias and the activation ride along with the product.
const x = ww.linspace(-1, 1, 32 * 64).reshape([32, 64]).eval();
const w = ww.arange(64 * 24).sin().reshape([64, 24]).eval();

x.matmul(w).add(ww.linspace(0, 1, 24)).tanh()`,

  "A mistake": `// An error names the op and the values, at the call.
ww.ones([2, 3]).matmul(ww.ones([4, 5]))`,
};
