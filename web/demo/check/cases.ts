// The ops that the check runs for each element type, and their inputs.

import * as ww from "warpweft";
import { uniform } from "../numbers.js";

/** Every real type that WebGPU computes. It has no f64. */
export const DTYPES = [
  "f32",
  "f16",
  "bf16",
  "bool",
  "i8",
  "u8",
  "i16",
  "u16",
  "i32",
  "u32",
  "i64",
  "u64",
] as const;
export type CheckedType = (typeof DTYPES)[number];

/** `a` and `b` range widely and hold the awkward values. `small` holds whole numbers, whose sums are exact. */
export type Inputs = Record<"a" | "b" | "small", ww.Tensor>;
export type Case = [name: string, build: (inputs: Inputs) => ww.Tensor];

/** Odd sides leave a workgroup, a tile and a packed word partly filled. */
const [ROWS, COLS] = [37, 67];
const AWKWARD_FLOATS = [0, -0, 1, -1, 0.5, -2.5, 100, -100, 3e4, 1e-3, Infinity, -Infinity, NaN];
const AWKWARD_INTEGERS = [
  0n,
  1n,
  -1n,
  2n,
  7n,
  -7n,
  127n,
  -128n,
  -(2n ** 15n),
  2n ** 31n - 1n,
  -(2n ** 31n),
  2n ** 63n - 1n,
  -(2n ** 63n),
];

const isFloat = (dtype: CheckedType) => dtype.includes("f");

export function makeInputs(dtype: CheckedType): Inputs {
  const size = ROWS * COLS;
  const matrix = (values: Float32Array | BigInt64Array) =>
    ww.tensor(values, { shape: [ROWS, COLS] }).astype(dtype);
  // With periods of 1 and 13, the two inputs begin with every pair of awkward values.
  const wide = (seed: number, period: number) => {
    const awkward = <Value>(values: Value[], at: number) =>
      at < values.length ** 2 ? values[Math.floor(at / period) % values.length] : undefined;
    const noise = uniform(seed, size, -1, 1);
    if (isFloat(dtype))
      return matrix(noise.map((value, at) => awkward(AWKWARD_FLOATS, at) ?? value * 4 ** (at % 3)));
    const integer = (value: number, at: number) =>
      BigInt(Math.round(value * 2 ** (at % 63))) + BigInt(at % 5);
    return matrix(
      BigInt64Array.from(
        [...noise],
        (value, at) => awkward(AWKWARD_INTEGERS, at) ?? integer(value, at),
      ),
    );
  };
  return {
    a: wide(1, 1),
    b: wide(2, AWKWARD_FLOATS.length),
    small: matrix(uniform(3, size, -2, 3).map(Math.round)),
  };
}

type Method<Argument extends unknown[]> = {
  [Name in keyof ww.Tensor]: ww.Tensor[Name] extends (...operands: Argument) => ww.Tensor
    ? Name
    : never;
}[keyof ww.Tensor];

const unary = (...names: Method<[]>[]) => names.map((name): Case => [name, ({ a }) => a[name]()]);
const binary = (...names: Method<[ww.Tensor]>[]) =>
  names.map((name): Case => [name, ({ a, b }) => a[name](b)]);
const casts = (...dtypes: CheckedType[]) =>
  dtypes.map((dtype): Case => [`astype ${dtype}`, ({ a }) => a.astype(dtype)]);

const EVERY_TYPE: Case[] = [
  ...binary("add", "multiply", "maximum", "minimum", "equal", "less"),
  ...casts("f32", "i32", "u8"),
  ["where", ({ a, b, small }) => small.astype("bool").where(a, b)],
  ["sum of rows", ({ small }) => small.sum({ axis: 1 })],
  ["max of rows", ({ a }) => a.max({ axis: 1 })],
  ["argmin of rows", ({ a }) => a.argmin({ axis: 1 })],
];
const NUMBERS = [...unary("negative", "abs", "sign"), ...binary("subtract")];
const BITS = [...unary("bitwiseInvert"), ...binary("bitwiseAnd", "bitwiseOr", "bitwiseXor")];
const INTEGERS = binary("floorDivide", "remainder", "bitwiseLeftShift", "bitwiseRightShift");
const FLOATS = [
  ...unary("sqrt", "exp", "log", "tanh", "floor", "round", "isnan"),
  ...binary("divide"),
];
const MOVEMENT: Case[] = [
  ["strided slice", ({ a }) => a.transpose().slice("::-2", "1:-1")],
  ["take", ({ a }) => a.take(ww.arange(50).mul(7), { axis: 1, mode: "wrap" })],
  ["concat", ({ a, b }) => ww.concat([a, b], { axis: 1 })],
  ["matmul", ({ small }) => small.matmul(small.transpose())],
];
const F32_ONLY: Case[] = [
  ...unary(
    "expm1",
    "log1p",
    "log2",
    "log10",
    "sigmoid",
    "erf",
    "sinh",
    "cosh",
    "asinh",
    "acosh",
    "atanh",
  ),
  ...unary(
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "ceil",
    "trunc",
    "reciprocal",
    "isinf",
    "signbit",
  ),
  ...binary("pow", "atan2", "hypot", "fmod", "copysign"),
  ...casts("f16", "bf16", "i64", "bool"),
  ["softmax", ({ a }) => a.softmax()],
  ["logsumexp", ({ a }) => a.logsumexp({ axis: 1 })],
  ["var of columns", ({ small }) => small.var({ axis: 0 })],
  ["sum of all", ({ small }) => small.sum()],
  ["matrix times vector", ({ small }) => small.matmul(small.slice(0))],
];

export function casesFor(dtype: CheckedType): Case[] {
  if (dtype === "bool") return [...EVERY_TYPE, ...BITS];
  return [
    ...EVERY_TYPE,
    ...NUMBERS,
    ...(isFloat(dtype) ? FLOATS : [...BITS, ...INTEGERS]),
    // One type of each way of storing: whole words, and packed 16 and 8 bits.
    ...(["f32", "f16", "i8"].includes(dtype) ? MOVEMENT : []),
    ...(dtype === "f32" ? F32_ONLY : []),
  ];
}
