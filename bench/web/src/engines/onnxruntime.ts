// ONNX Runtime Web's smallest wasm build. Each of its runs copies the inputs in and the outputs out.

import * as ort from "onnxruntime-web/wasm";
import type { Engine, Job } from "../engine.js";
import { toOnnx } from "./onnx-graph.js";

async function job(model: Uint8Array, named: [string, ort.Tensor][]): Promise<Job> {
  const [session, feeds] = [await ort.InferenceSession.create(model), Object.fromEntries(named)];
  const read = async () => Object.values(await session.run(feeds)).map(({ data }) => data as Float32Array);
  return { run: read, read, dispose: () => session.release() };
}

export function open(): Promise<Engine> {
  ort.env.wasm.numThreads = 1;
  ort.env.wasm.wasmPaths = { wasm: "/bench/web/node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.wasm" };
  return Promise.resolve({
    prepare: (compute, inputs) =>
      job(toOnnx(compute, inputs), inputs.map(({ values, shape }, at) => [`in${at}`, new ort.Tensor(values, shape)])),
    loadModel: (bytes, tokens) =>
      job(bytes, Object.entries(tokens).map(([name, ids]) => [name, new ort.Tensor(ids, [1, ids.length])])),
  });
}
