// `tensor`: JavaScript's data into a tensor.

import { ARRAY_OF, flatten, typedArrayDType } from "./arrays.js";
import type { Flat } from "./arrays.js";
import { engine } from "./engine.js";
import { isPlain, viewBytes } from "./host.js";
import { adopt } from "./tensor.js";
import type { Tensor } from "./tensor.js";
import type { DType, Scalar } from "./types.js";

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
    return { ...toFlat(data.data, options), shape: [data.height, data.width, 4] };
  }
  const dtype = typedArrayDType(data);
  if (dtype) return { values: data as Uint8Array, dtype, shape: [(data as Uint8Array).length] };
  // Rust refuses bad options, after this.
  const wanted = isPlain(options) ? options.dtype : undefined;
  return flatten(
    data,
    typeof wanted === "string" && Object.hasOwn(ARRAY_OF, wanted) ? (wanted as DType) : undefined,
  );
}

/**
 * Copies data into a tensor.
 *
 * Numbers give `f32`, bigints `i64` and booleans `bool`, and a value that does not fit `dtype` is
 * an error. A typed array gives its own type, and is converted to `dtype` as by `astype`.
 * `ImageData` gives `u8` of shape `[height, width, 4]`.
 */
export function tensor(data: TensorData | ImageData, options?: TensorOptions): Tensor {
  const wasm = engine("tensor");
  const { values, dtype, shape } = toFlat(data, options);
  return adopt(
    wasm.fromBytes(viewBytes("tensor", values), dtype, Uint32Array.from(shape), options),
  );
}
