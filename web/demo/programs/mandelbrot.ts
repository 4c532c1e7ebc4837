import * as ww from "warpweft";

// Twelve turns of z = z² + c for every pixel, fused into one kernel.
export const iterate = ww.compile((x, y, turns, c) => {
  for (let i = 0; i < 12; i++) {
    const [xx, yy, xy] = [x.square(), y.square(), x.mul(y)];
    const inside = xx.add(yy).less(256);
    x = inside.where(xx.sub(yy).add(c.slice(0)), x);
    y = inside.where(xy.add(xy).add(c.slice(1)), y);
    turns = turns.add(inside);
  }
  return [x, y, turns];
});

// `re` is a row and `im` a column: broadcasting makes the plane.
export function mandelbrot(re: ww.Tensor, im: ww.Tensor, limit: number) {
  const zeros = () => ww.zeros([im.size, re.size]);
  const c = ww.stack([zeros().add(re), zeros().add(im)]);
  let [x, y, turns] = [zeros(), zeros(), zeros()];
  for (let done = 0; done < limit; done += 12) {
    const spent = [x, y, turns];
    [x, y, turns] = iterate(x, y, turns, c);
    for (const tensor of spent) tensor.dispose();
  }
  const smooth = turns.sub(x.hypot(y).log2().log2()).add(2).abs();
  return turns.less(limit).where(smooth.sqrt().div(4).sin().square(), 0);
}
