import * as ww from "warpweft";

// The four neighbours, less the centre. The edges wrap around.
function laplacian(x: ww.Tensor) {
  const shift = (axis: number, by: number) =>
    x.take(ww.arange(x.shape[axis]!).add(by), { axis, mode: "wrap" });
  const vertical = shift(0, 1).add(shift(0, -1));
  return vertical.add(shift(1, 1)).add(shift(1, -1)).sub(x.mul(4));
}

// One step of the Gray–Scott model: u is fed in, and v eats it.
export const react = ww.compile((u, v) => {
  const fed = ww.sub(1, u).mul(0.037);
  const eaten = u.mul(v.square());
  return [
    u.add(laplacian(u).mul(0.21)).add(fed).sub(eaten),
    v.add(laplacian(v).mul(0.105)).add(eaten).sub(v.mul(0.097)),
  ];
});

// A round dab of v, as an expression over each cell's position.
export const paint = ww.compile((v, row, col) => {
  const [y, x] = [ww.rowIndex(v.shape), ww.colIndex(v.shape)];
  return y.sub(row).hypot(x.sub(col)).less(4).where(0.5, v);
});
