// The workloads, each with a plain f64 form that gives any one element of its result.

import type { Compute, Input, Tokens } from "./engine.js";

export interface Workload {
  size: string;
  inputs: Input[];
  compute: Compute;
  expected: (output: number, position: number) => number;
  /** The absolute error allowed, on top of a relative one of 1e-3. */
  tolerance: number;
}

/** A seeded generator of numbers from 0 up to 1. */
export function generator(seed: number): () => number {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

const next = generator(1);

function uniform(shape: number[], low: number, high: number): Input {
  const values = new Float32Array(shape.reduce((size, length) => size * length));
  return { shape, values: values.map(() => low + (high - low) * next()) };
}

function total(count: number, term: (position: number) => number): number {
  return Array.from({ length: count }, (_, position) => term(position)).reduce((sum, value) => sum + value);
}

function blackScholes(count: number): Workload {
  const inputs = [uniform([count], 5, 30), uniform([count], 1, 100), uniform([count], 0.25, 10)];
  return {
    size: `${count} options`,
    inputs,
    tolerance: 1e-3,
    compute({ add, sub, mul, div, sqrt, log, exp, tanh }, s, k, t) {
      const normal = (d: typeof s) => mul(add(tanh(mul(add(d, mul(mul(mul(d, 0.044715), d), d)), 0.7978846)), 1), 0.5);
      const v = mul(sqrt(t), 0.3);
      const d = div(add(log(div(s, k)), mul(t, 0.065)), v);
      return [sub(mul(s, normal(d)), mul(mul(k, exp(mul(t, -0.02))), normal(sub(d, v))))];
    },
    expected(_, position) {
      const [s, k, t] = inputs.map(({ values }) => values[position]);
      const normal = (d: number) => 0.5 * (1 + Math.tanh(0.7978846 * (d + 0.044715 * d ** 3)));
      const v = 0.3 * Math.sqrt(t);
      const d = (Math.log(s / k) + 0.065 * t) / v;
      return s * normal(d) - k * Math.exp(-0.02 * t) * normal(d - v);
    },
  };
}

function softmax(rows: number): Workload {
  const cols = 1024;
  const input = uniform([rows, cols], -4, 4);
  const weight = (position: number) => Math.exp(input.values[position]);
  return {
    size: `${rows} × ${cols}`,
    inputs: [input],
    tolerance: 0,
    compute: (ops, x) => [ops.softmax(x)],
    expected: (_, position) => weight(position) / total(cols, (col) => weight(position - (position % cols) + col)),
  };
}

function nBody(count: number): Workload {
  const inputs = [0, 1, 2].map(() => uniform([count], -1, 1));
  return {
    size: `${count} bodies`,
    inputs,
    tolerance: 1e-2,
    compute({ add, sub, mul, div, sqrt, reshape, sumRows }, ...coordinates) {
      const gaps = coordinates.map((along) => sub(reshape(along, [1, count]), reshape(along, [count, 1])));
      const r2 = add(gaps.map((gap) => mul(gap, gap)).reduce((sum, square) => add(sum, square)), 0.01);
      const w = div(1, mul(r2, sqrt(r2)));
      return gaps.map((gap) => sumRows(mul(gap, w)));
    },
    expected: (axis, body) =>
      total(count, (other) => {
        const gaps = inputs.map(({ values }) => values[other] - values[body]);
        return gaps[axis] * (Math.hypot(...gaps) ** 2 + 0.01) ** -1.5;
      }),
  };
}

function sgemm(side: number): Workload {
  const [a, b] = [0, 1].map(() => uniform([side, side], -1, 1));
  return {
    size: `${side}³`,
    inputs: [a, b],
    tolerance: 1e-3,
    compute: (ops, x, y) => [ops.matmul(x, y)],
    expected(_, position) {
      const col = position % side;
      return total(side, (k) => a.values[position - col + k] * b.values[k * side + col]);
    },
  };
}

/** Each takes the length of its longest side. */
export const WORKLOADS = { "black-scholes": blackScholes, softmax, "n-body": nBody, sgemm };

/** 128 random tokens for all-MiniLM-L6-v2. */
export function randomTokens(): Tokens {
  const row = (value: () => number) => BigInt64Array.from({ length: 128 }, () => BigInt(Math.floor(value())));
  return { input_ids: row(() => 30522 * next()), attention_mask: row(() => 1), token_type_ids: row(() => 0) };
}
