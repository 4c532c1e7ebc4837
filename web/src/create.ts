// `tensor`: JavaScript's data into a tensor.

import { ARRAY_OF, flatten, interleaved, isComplex, typedArrayDType } from "./arrays.js";
import type { Flat } from "./arrays.js";
import { engine } from "./engine.js";
import { isPlain, viewBytes } from "./host.js";
import { adopt } from "./tensor.js";
import type { Tensor } from "./tensor.js";
import type { DType, Scalar, TypedArray } from "./types.js";

/** A value, a typed array, or arrays of those to any depth. */
export type TensorData = Scalar | ArrayLike<number> | ArrayLike<bigint> | readonly TensorData[];

/** Settings for {@link tensor}. */
export interface TensorOptions {
  /** The shape, if it is not the data's own. It must hold as many values. */
  shape?: readonly number[];
  /** The type, if it is not the data's own. */
  dtype?: DType;
}

function toFlat(data: unknown, options: unknown): Flat {
  if (typeof ImageData !== "undefined" && data instanceof ImageData) {
    return { ...toFlat(data.data, undefined), shape: [data.height, data.width, 4] };
  }
  // Rust refuses bad options, after this.
  const name = isPlain(options) ? options.dtype : undefined;
  const wanted =
    typeof name === "string" && Object.hasOwn(ARRAY_OF, name) ? (name as DType) : undefined;
  const dtype = typedArrayDType(data);
  if (!dtype) return flatten(data, wanted);
  const values = data as TypedArray;
  return isComplex(wanted) ? interleaved(values, wanted) : { values, dtype, shape: [values.length] };
}

/**
 * Copies data into a tensor.
 *
 * Numbers give `f32`, bigints `i64`, booleans `bool` and `{ re, im }` `complex64`, and a value that
 * does not fit `dtype` is an error. A typed array gives its own type, and is converted to `dtype`
 * as by `astype`, except that for a complex `dtype` it holds real and imaginary parts in turn.
 * `ImageData` gives `u8` of shape `[height, width, 4]`.
 */
export function tensor(data: TensorData | ImageData, options?: TensorOptions): Tensor {
  const wasm = engine("tensor");
  const { values, dtype, shape } = toFlat(data, options);
  return adopt(
    wasm.fromBytes(viewBytes("tensor", values), dtype, Uint32Array.from(shape), options),
  );
}
