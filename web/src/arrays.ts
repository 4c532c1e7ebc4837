// Moves values between nested arrays and typed arrays.

import { complexParts, describe, refusal } from "./host.js";
import type { DType, Nested, Scalar, TypedArray } from "./types.js";

const MAX_AXES = 32;

/** The typed array that carries each type. Halves travel as `f32`, and a complex number as two parts. */
export const ARRAY_OF = {
  bool: Uint8Array,
  i8: Int8Array,
  u8: Uint8Array,
  i16: Int16Array,
  u16: Uint16Array,
  i32: Int32Array,
  u32: Uint32Array,
  i64: BigInt64Array,
  u64: BigUint64Array,
  f16: Float32Array,
  bf16: Float32Array,
  f32: Float32Array,
  f64: Float64Array,
  complex64: Float32Array,
  complex128: Float64Array,
} as const;

/** The type that each kind of plain value gives. */
const DTYPE_OF_KIND = {
  number: "f32",
  bigint: "i64",
  boolean: "bool",
  "complex number": "complex64",
} as const;

export const isComplex = (dtype: DType | undefined) =>
  dtype === "complex64" || dtype === "complex128";

function kindOf(value: unknown): keyof typeof DTYPE_OF_KIND | undefined {
  const kind = typeof value;
  if (kind === "number" || kind === "bigint" || kind === "boolean") return kind;
  return complexParts(value) && "complex number";
}

const DTYPE_OF: Record<string, DType | undefined> = {
  Int8Array: "i8",
  Uint8Array: "u8",
  Uint8ClampedArray: "u8",
  Int16Array: "i16",
  Uint16Array: "u16",
  Int32Array: "i32",
  Uint32Array: "u32",
  BigInt64Array: "i64",
  BigUint64Array: "u64",
  Float16Array: "f16",
  Float32Array: "f32",
  Float64Array: "f64",
};

/** Row-major values, their type as they are stored, and their shape. */
export interface Flat {
  values: ArrayBufferView;
  dtype: DType;
  shape: number[];
}

/** The type of a typed array's elements, or `undefined` for anything else. */
export function typedArrayDType(value: unknown): DType | undefined {
  return ArrayBuffer.isView(value)
    ? DTYPE_OF[(value as Uint8Array)[Symbol.toStringTag]]
    : undefined;
}

function isRow(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || typedArrayDType(value) !== undefined;
}

/** The shape that the first element at each depth implies, and the first value. */
function probe(data: unknown): { shape: number[]; first: unknown } {
  const shape = [];
  let first = data;
  for (; isRow(first); first = first[0]) {
    if (shape.push(first.length) > MAX_AXES) {
      throw new Error(`tensor: the arrays are nested over the limit of ${String(MAX_AXES)} axes`);
    }
  }
  return { shape, first };
}

function allocate(dtype: DType, shape: number[]): TypedArray {
  const count = shape.reduce((size, length) => size * length, isComplex(dtype) ? 2 : 1);
  const bytes = count * ARRAY_OF[dtype].BYTES_PER_ELEMENT;
  if (bytes >= 2 ** 31) {
    throw new Error(
      `tensor: ${String(bytes)} bytes are over WebAssembly's limit of 2 GiB an array`,
    );
  }
  return new ARRAY_OF[dtype](count);
}

/** A function that stores a value, and says whether the type can hold it. */
function storeFor(dtype: DType, values: TypedArray): (position: number, value: Scalar) => boolean {
  if (values instanceof BigInt64Array || values instanceof BigUint64Array) {
    return (position, value) => {
      if (typeof value === "object") return false;
      if (typeof value === "number" && !Number.isInteger(value)) return false;
      values[position] = BigInt(value);
      return values[position] === BigInt(value);
    };
  }
  if (isComplex(dtype)) {
    return (position, value) => {
      values.set(complexParts(value) ?? [Number(value), 0], 2 * position);
      return true;
    };
  }
  const isFloat = values instanceof Float32Array || values instanceof Float64Array;
  return (position, value) => {
    const number = dtype === "bool" ? Number(Number(value) !== 0) : Number(value);
    values[position] = number;
    return isFloat || values[position] === number;
  };
}

/** Flattens a value or nested arrays. With no `dtype`, the first value decides it. */
export function flatten(data: unknown, wanted: DType | undefined): Flat {
  const { shape, first } = probe(data);
  const kind = kindOf(first) ?? "number";
  const dtype = wanted ?? DTYPE_OF_KIND[kind];
  const values = allocate(dtype, shape);
  const store = storeFor(dtype, values);
  const path: number[] = [];
  let position = 0;

  const refuse = (value: unknown, depth: number, needed: string) =>
    refusal(
      "tensor",
      `data${path
        .slice(0, depth)
        .map((index) => `[${String(index)}]`)
        .join("")}`,
      value,
      needed,
    );
  const visit = (value: unknown, depth: number): void => {
    if (depth < shape.length) {
      if (!isRow(value) || value.length !== shape[depth]) {
        throw refuse(
          value,
          depth,
          `an array of length ${String(shape[depth])}, for the shape ${describe(shape)}`,
        );
      }
      for (let index = 0; index < value.length; index++) {
        path[depth] = index;
        visit(value[index], depth + 1);
      }
    } else if (kindOf(value) === undefined) {
      throw refuse(
        value,
        depth,
        depth === 0 ? "a number, an array, a typed array or ImageData" : `a ${kind}`,
      );
    } else if (wanted === undefined && kindOf(value) !== kind) {
      throw refuse(value, depth, `a ${kind} like the first, unless a dtype is given`);
    } else if (typeof value === "object" && !isComplex(dtype)) {
      throw refuse(value, depth, `a real number, for the type ${dtype}`);
    } else if (!store(position++, value as Scalar)) {
      throw refuse(value, depth, `a whole number that fits ${dtype}`);
    }
  };
  visit(data, 0);
  return { values, dtype: dtype === "f16" || dtype === "bf16" ? "f32" : dtype, shape };
}

/** Complex numbers from a typed array of real and imaginary parts in turn. */
export function interleaved(parts: TypedArray, dtype: "complex64" | "complex128"): Flat {
  if (parts.length % 2 !== 0) {
    throw new Error(
      `tensor: got ${String(parts.length)} values, but ${dtype} takes real and imaginary parts in pairs`,
    );
  }
  const shape = [parts.length / 2];
  if (parts instanceof ARRAY_OF[dtype]) return { values: parts, dtype, shape };
  const values = allocate(dtype, shape);
  for (let at = 0; at < parts.length; at++) values[at] = Number(parts[at]);
  return { values, dtype, shape };
}

/** Nested arrays of `shape`, or the one value if it has no axes. */
export function nest(values: TypedArray, shape: readonly number[], dtype: DType): Nested {
  let position = 0;
  const build = (depth: number): Nested => {
    const length = shape[depth];
    if (length !== undefined) return Array.from({ length }, () => build(depth + 1));
    const value = values[position++] as number | bigint;
    if (isComplex(dtype)) return { re: value as number, im: values[position++] as number };
    return dtype === "bool" ? value !== 0 : value;
  };
  return build(0);
}
