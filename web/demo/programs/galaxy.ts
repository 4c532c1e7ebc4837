import * as ww from "warpweft";

// A row less a column is every pair. The sums fuse with all that
// feeds them, so no n × n array ever exists.
export const gravity = ww.compile((x, y, mass) => {
  const [dx, dy] = [x.sub(x.expandDims(1)), y.sub(y.expandDims(1))];
  const r2 = dx.square().add(dy.square()).add(0.01);
  const pull = mass.div(r2.mul(r2.sqrt()));
  return [dx.mul(pull).sum({ axis: 1 }), dy.mul(pull).sum({ axis: 1 })];
});

export const move = ww.compile((position, speed, force, dt) => {
  speed = speed.add(force.mul(dt));
  return [position.add(speed.mul(dt)), speed];
});

// A star's glow is a row's weight times a column's, so adding up
// all the stars is one matrix product.
export function starlight(x: ww.Tensor, y: ww.Tensor, width: number) {
  const glow = (stars: ww.Tensor, pixels: number) => {
    const centres = stars.mul(width / 8).add(pixels / 2);
    const gap = ww.arange(pixels).expandDims(1).sub(centres);
    return gap.square().add(0.5).reciprocal();
  };
  const [rows, cols] = [glow(y, width * 0.75), glow(x, width)];
  return rows.matmul(cols.transpose()).log1p();
}
