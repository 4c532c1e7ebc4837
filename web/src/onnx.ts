// Loads and runs ONNX models.

import type { OnnxModel } from "#engine";
import { download } from "./download.js";
import type { DownloadOptions } from "./download.js";
import { engine } from "./engine.js";
import { checkOptions, refusal, viewBytes } from "./host.js";
import { adoptNamed } from "./tensor.js";
import type { Tensor } from "./tensor.js";
import type { Bytes, DType, Explanation } from "./types.js";

/** An input or output, as the model declares it. */
export interface Port {
  name: string;
  dtype: DType;
  /** Each axis's length or name, or `null` where it is open. `undefined` if even the rank is. */
  shape: (number | string | null)[] | undefined;
}

/** A model, ready to run on either backend. */
export interface Model extends Disposable {
  /** The inputs that a run needs. */
  readonly inputs: readonly Port[];
  /** The outputs that a run gives. */
  readonly outputs: readonly Port[];
  /**
   * Checks the inputs, enqueues a run, and gives the outputs by name. The first run with each list
   * of input shapes traces and plans the model, and later ones only dispatch.
   */
  run(inputs: Record<string, Tensor>): Promise<Record<string, Tensor>>;
  /** The plan that a run with these inputs follows. */
  explain(inputs: Record<string, Tensor>): Explanation;
  /** Frees the weights. */
  dispose(): void;
}

function wrap(loaded: OnnxModel): Model {
  let model: OnnxModel | undefined = loaded;
  const open = (op: string): OnnxModel => {
    if (!model) throw new Error(`${op}: the model has been disposed`);
    return model;
  };
  const dispose = (): void => {
    model?.free();
    model = undefined;
  };
  return {
    inputs: loaded.inputs() as Port[],
    outputs: loaded.outputs() as Port[],
    run: async (inputs) => adoptNamed(await open("run").run(inputs)),
    explain: (inputs) => open("explain").explain(inputs) as Explanation,
    dispose,
    [Symbol.dispose]: dispose,
  };
}

/**
 * Loads a model from its bytes or its URL, which in Node may be a `file:` one. If it needs
 * operators that are not supported, the error names them all.
 */
export async function load(
  source: Bytes | string | URL,
  options: DownloadOptions = {},
): Promise<Model> {
  const wasm = engine("onnx.load");
  checkOptions("onnx.load", options, ["onProgress", "signal"]);
  const { onProgress, signal } = options as Record<string, unknown>;
  if (onProgress !== undefined && typeof onProgress !== "function") {
    throw refusal("onnx.load", "onProgress", onProgress, "a function");
  }
  if (signal !== undefined && !(signal instanceof AbortSignal)) {
    throw refusal("onnx.load", "signal", signal, "an AbortSignal");
  }
  const isAddress = typeof source === "string" || source instanceof URL;
  const bytes = isAddress ? await download("onnx.load", source, options) : source;
  return wrap(new wasm.OnnxModel(viewBytes("onnx.load", bytes)));
}
