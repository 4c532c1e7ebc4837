// TensorFlow.js, on its wasm backend with SIMD or on WebGPU.

import * as tf from "@tensorflow/tfjs-core";
import { setWasmPaths } from "@tensorflow/tfjs-backend-wasm";
import { WebGPUBackend } from "@tensorflow/tfjs-backend-webgpu";
import type { Backend, Engine, Ops } from "../engine.js";

const { add, sub, mul, div, sqrt, log, exp, tanh, reshape, softmax } = tf;
const OPS: Ops<tf.Tensor> = {
  add, sub, mul, div, sqrt, log, exp, tanh, reshape, softmax,
  matmul: tf.matMul,
  sumRows: (x) => tf.sum(x, -1),
};

/** TensorFlow.js has no public way to wait for a GPU without reading from it. */
async function finish(): Promise<void> {
  const backend = tf.backend();
  if (!(backend instanceof WebGPUBackend)) return;
  backend.ensureCommandEncoderReady();
  backend.endComputePassEncoder();
  backend.submitQueue();
  await backend.queue.onSubmittedWorkDone();
}

export async function open(backend: Backend): Promise<Engine> {
  setWasmPaths("/bench/web/node_modules/@tensorflow/tfjs-backend-wasm/dist/");
  tf.enableProdMode();
  const name = backend === "cpu" ? "wasm" : "webgpu";
  if (!(await tf.setBackend(name))) throw new Error(`TensorFlow.js cannot start its ${name} backend`);
  return {
    prepare(compute, inputs) {
      const tensors = inputs.map(({ values, shape }) => tf.tensor(values, shape));
      async function withOutputs<T>(use: (outputs: tf.Tensor[]) => Promise<T>): Promise<T> {
        const outputs = tf.tidy(() => compute(OPS, ...tensors));
        return use(outputs).finally(() => tf.dispose(outputs));
      }
      return Promise.resolve({
        run: () => withOutputs(finish),
        read: () => withOutputs((outputs) => Promise.all(outputs.map((x) => x.data<"float32">()))),
        dispose: () => tf.dispose(tensors),
      });
    },
  };
}
