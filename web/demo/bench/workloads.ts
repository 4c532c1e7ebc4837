// The workloads of `warpweft bench`, each written as a user would and again in plain 64-bit loops.

import * as ww from "warpweft";
import { uniform } from "../numbers.js";

/** A workload with its inputs. */
export interface Instance {
  inputs: ww.Tensor[];
  /** Builds the outputs afresh. */
  call(): ww.Tensor[];
  /** The right value of an output at a row-major position. */
  expected(position: number, output: number): number;
  /** The error allowed beside a relative 1e-5, for results that are a difference of larger terms. */
  atol: number;
  /** Whether a timed call ends with its result on the host. */
  readsBack?: boolean;
}

export interface Workload {
  name: string;
  size: string;
  setUp(): Instance;
}

function input(
  seed: number,
  shape: number[],
  low: number,
  high: number,
): [ww.Tensor, (position: number) => number] {
  const values = uniform(
    seed,
    shape.reduce((size, side) => size * side),
    low,
    high,
  );
  return [ww.tensor(values, { shape }), (position) => values[position] ?? NaN];
}

function total(terms: number, term: (index: number) => number): number {
  let sum = 0;
  for (let index = 0; index < terms; index++) sum += term(index);
  return sum;
}

function blackScholes(): Instance {
  const [s, spot] = input(1, [2 ** 22], 5, 30);
  const [k, strike] = input(2, [2 ** 22], 1, 100);
  const [t, years] = input(3, [2 ** 22], 0.25, 10);
  return {
    inputs: [s, k, t],
    call() {
      const normal = (d: ww.Tensor) =>
        d.add(d.mul(0.044715).mul(d).mul(d)).mul(0.7978846).tanh().add(1).mul(0.5);
      const v = t.sqrt().mul(0.3);
      const d = s.div(k).log().add(t.mul(0.065)).div(v);
      return [s.mul(normal(d)).sub(k.mul(t.mul(-0.02).exp()).mul(normal(d.sub(v))))];
    },
    expected(i) {
      const normal = (d: number) => 0.5 * (1 + Math.tanh(0.7978846 * (d + 0.044715 * d ** 3)));
      const v = 0.3 * Math.sqrt(years(i));
      const d = (Math.log(spot(i) / strike(i)) + 0.065 * years(i)) / v;
      return spot(i) * normal(d) - strike(i) * Math.exp(-0.02 * years(i)) * normal(d - v);
    },
    atol: 5e-5,
  };
}

function softmax(): Instance {
  const cols = 1024;
  const [x, value] = input(1, [4096, cols], -4, 4);
  return {
    inputs: [x],
    call() {
      const weights = x.sub(x.max({ axis: -1, keepdims: true })).exp();
      return [weights.div(weights.sum({ axis: -1, keepdims: true }))];
    },
    expected: (i) =>
      Math.exp(value(i)) / total(cols, (col) => Math.exp(value(i - (i % cols) + col))),
    atol: 0,
  };
}

function nBody(): Instance {
  const bodies = 2048;
  const axes = [1, 2, 3].map((seed) => input(seed, [bodies], -1, 1));
  return {
    inputs: axes.map(([along]) => along),
    call() {
      const gaps = axes.map(([along]) => along.expandDims(0).sub(along.expandDims(1)));
      const r2 = gaps
        .map((gap) => gap.square())
        .reduce((sum, square) => sum.add(square))
        .add(0.01);
      const w = r2.mul(r2.sqrt()).reciprocal();
      return gaps.map((gap) => gap.mul(w).sum({ axis: 1 }));
    },
    expected: (i, axis) =>
      total(bodies, (j) => {
        const gaps = axes.map(([, along]) => along(j) - along(i));
        const r2 = gaps.reduce((sum, gap) => sum + gap * gap, 0.01);
        return (gaps[axis] ?? NaN) / (r2 * Math.sqrt(r2));
      }),
    atol: 2e-3,
  };
}

function heat(): Instance {
  const side = 2048;
  const [u, value] = input(1, [side, side], 0, 1);
  return {
    inputs: [u],
    call() {
      const vertical = u.slice(":-2", "1:-1").add(u.slice("2:", "1:-1"));
      return [vertical.add(u.slice("1:-1", ":-2")).add(u.slice("1:-1", "2:")).mul(0.25)];
    },
    expected(i) {
      const centre = (Math.floor(i / (side - 2)) + 1) * side + (i % (side - 2)) + 1;
      return (
        (value(centre - side) + value(centre + side) + value(centre - 1) + value(centre + 1)) / 4
      );
    },
    atol: 0,
  };
}

function sgemm(): Instance {
  const side = 1024;
  const [[a, left], [b, right]] = [input(1, [side, side], -1, 1), input(2, [side, side], -1, 1)];
  return {
    inputs: [a, b],
    call: () => [a.matmul(b)],
    expected: (i) => total(side, (k) => left(i - (i % side) + k) * right(k * side + (i % side))),
    atol: 1e-4,
  };
}

function tiny(): Instance {
  const [[a, left], [b, right]] = [input(1, [64], -1, 1), input(2, [64], -1, 1)];
  return {
    inputs: [a, b],
    call: () => [a.mul(b).add(1).tanh().sum()],
    expected: () => total(64, (i) => Math.tanh(left(i) * right(i) + 1)),
    atol: 0,
    readsBack: true,
  };
}

export const WORKLOADS: Workload[] = [
  { name: "black-scholes", size: "4,194,304 options", setUp: blackScholes },
  { name: "softmax", size: "4,096 rows of 1,024", setUp: softmax },
  { name: "n-body", size: "all pairs of 2,048 bodies", setUp: nBody },
  { name: "heat", size: "a stencil on 2,048 × 2,048", setUp: heat },
  { name: "sgemm", size: "1,024 × 1,024 matrices", setUp: sgemm },
  { name: "tiny", size: "64 values, read back", setUp: tiny },
];
