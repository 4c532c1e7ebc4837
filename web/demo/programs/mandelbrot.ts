import * as ww from "warpweft";

// Sixteen turns of z = z² + c for every pixel, fused into one kernel.
const iterate = ww.compile((x, y, turns, re, im) => {
  for (let i = 0; i < 16; i++) {
    const [xx, yy, xy] = [x.square(), y.square(), x.mul(y)];
    const inside = xx.add(yy).less(256);
    x = inside.where(xx.sub(yy).add(re), x);
    y = inside.where(xy.add(xy).add(im), y);
    turns = turns.add(inside);
  }
  return [x, y, turns];
});

// `re` is a row and `im` a column: broadcasting makes the plane.
export function mandelbrot(re: ww.Tensor, im: ww.Tensor, limit: number) {
  const zeros = () => ww.zeros([im.size, re.size]);
  let [x, y, turns] = [zeros(), zeros(), zeros()];
  for (let done = 0; done < limit; done += 16) {
    const spent = [x, y, turns];
    [x, y, turns] = iterate(x, y, turns, re, im);
    for (const tensor of spent) tensor.dispose();
  }
  const smooth = turns.sub(x.hypot(y).log2().log2()).add(2).abs();
  return turns.less(limit).where(smooth.sqrt().div(4).sin().square(), 0);
}
