// Gradients: the transforms, nesting, `compile` and errors.

import { inChromium } from "./support/browser.js";

inChromium("gradients", (test) => {
  test("of one tensor, of several, and of a gradient", async () => {
    const [x, y] = [ww.tensor([1, 2]), ww.tensor([3, 5])];
    await check.values(ww.grad((w, scale) => w.square().sum().mul(scale))(x, 3), [6, 12]);
    const [value, [byX, byY]] = ww.valueAndGrad(([a, b]) => a.mul(b).sum())([x, y]);
    check.equal([await value.item(), await byX.toArray(), await byY.toArray()], [13, [3, 5], [1, 2]]);
    await check.values(ww.grad(ww.grad((w) => w.pow(3)))(ww.tensor([5])), [30]);
    await check.values(ww.compile(ww.grad((w) => w.mul(ww.stopGradient(w)).sum()))(y), [3, 5]);
  });

  test("a pullback, and a custom rule", async () => {
    const [squares, pullback] = ww.vjp((x) => x.mul(x), ww.tensor([1, 2, 3]));
    await check.values(squares, [1, 4, 9]);
    await check.values(pullback(ww.tensor([1, 10, 100])), [2, 40, 600]);
    pullback.dispose();
    check.throws(() => pullback(squares), /^vjp: .* disposed/);
    const round = ww.customVjp((x) => x.round(), (x, y, g) => g);
    await check.values(ww.grad((x) => round(x).square())(ww.tensor([2.75])), [6]);
  });

  test("errors name the op, and the caller's own pass through", async () => {
    const x = ww.tensor([1, 2]);
    const fail = () => {
      throw new Error("mine");
    };
    check.throws(() => ww.grad((w) => w)(x), /^grad: .* one element/);
    check.throws(() => ww.grad((w) => w.sum())(2), /^grad: `x` is 2/);
    check.throws(() => ww.grad((w) => w.nextafter(9).sum())(x), /^nextafter: has no gradient/);
    check.throws(() => ww.grad(fail)(x), /^mine$/);
    check.throws(() => ww.grad(ww.customVjp((w) => w.sum(), fail))(x), /^mine$/);
    await check.values(ww.grad((w) => w.sum())(x), [1, 1]);
  });
});
