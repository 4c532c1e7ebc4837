import * as ww from "warpweft";

const { cholesky, solveTriangular } = ww.linalg;
type T = ww.Tensor;

// Free slots have `used` false, so a new point changes no shape.
function posterior(logs: T, x: T, y: T, used: T) {
  const [length, signal, noise] = logs.exp().unstack() as [T, T, T];
  const bell = (gap: T) => gap.div(length).square().div(-2).exp();
  const near = (to: T) => bell(x.sub(to)).mul(signal.square()).mul(used);
  const k = near(x.transpose()).mul(used.transpose());
  const ridge = ww.eye(x.size).mul(used.where(noise.square(), 1));
  const l = cholesky(k.add(ridge));
  const whiten = (b: T) => solveTriangular(l, b, { lower: true });
  return { l, z: whiten(y), signal, weigh: (to: T) => whiten(near(to)) };
}

// The negative log marginal likelihood, with a weak pull to a guess.
export const guess = () => ww.tensor([0.1, 0.15, 0.03]).log();
const slopeOf = ww.grad((logs, x: T, y: T, used: T) => {
  const { l, z } = posterior(logs, x, y, used);
  const misfit = z.square().sum().add(logs.sub(guess()).square().sum());
  return misfit.div(2).add(l.diagonal().log().sum());
});

// A stride grows while it leads downhill, and halves when it turns.
export const fit = ww.compile((logs, stride, x, y, used) => {
  const isDownhill = slopeOf(logs, x, y, used).mul(stride).less(0);
  stride = stride.mul(isDownhill.where(1.2, -0.5)).clip(-0.1, 0.1);
  return [logs.add(stride).clip(-5, -0.5), stride];
});

// The curve's mean and variance at each of `at`.
export const predict = ww.compile((logs, x, y, used, at) => {
  const { z, signal, weigh } = posterior(logs, x, y, used);
  const v = weigh(at).transpose();
  return [v.vecdot(z.flatten()), signal.square().sub(v.vecdot(v))];
});
