// NumPy's file of one array.

import { engine } from "./engine.js";
import { viewBytes } from "./host.js";
import { adopt } from "./tensor.js";
import type { Tensor } from "./tensor.js";
import type { Bytes } from "./types.js";

/** The tensor in the bytes of a `.npy` file. */
export function decode(bytes: Bytes): Tensor {
  return adopt(engine("npy.decode").decodeNpy(viewBytes("npy.decode", bytes)));
}

/** The bytes of a `.npy` file that holds `x`. */
export async function encode(x: Tensor): Promise<Uint8Array<ArrayBuffer>> {
  return (await engine("npy.encode").encodeNpy(x)) as Uint8Array<ArrayBuffer>;
}
