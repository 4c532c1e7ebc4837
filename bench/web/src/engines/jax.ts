// jax-js under `jit`. Its ops consume their arguments, so each is given a new reference.

import * as jax from "@jax-js/jax";
import type { Backend, Engine, Ops } from "../engine.js";

const np = jax.numpy;
const lend = (x: jax.Array | number) => (typeof x === "number" ? x : x.ref);

const OPS: Ops<jax.Array> = {
  add: (x, y) => np.add(x.ref, lend(y)),
  sub: (x, y) => np.subtract(x.ref, y.ref),
  mul: (x, y) => np.multiply(x.ref, lend(y)),
  div: (x, y) => np.divide(lend(x), y.ref),
  sqrt: (x) => np.sqrt(x.ref),
  log: (x) => np.log(x.ref),
  exp: (x) => np.exp(x.ref),
  tanh: (x) => np.tanh(x.ref),
  matmul: (x, y) => np.matmul(x.ref, y.ref),
  reshape: (x, shape) => x.ref.reshape(shape),
  sumRows: (x) => np.sum(x.ref, -1),
  softmax: (x) => jax.nn.softmax(x.ref, -1),
};

export async function open(backend: Backend): Promise<Engine> {
  const device = backend === "cpu" ? "wasm" : "webgpu";
  await jax.init(device);
  jax.defaultDevice(device);
  return {
    prepare(compute, inputs) {
      const arrays = inputs.map(({ values, shape }) => np.array(values, { shape }));
      const compiled = jax.jit((given: jax.Array[]) => compute(OPS, ...given));
      const start = () => compiled(arrays.map((x) => x.ref));
      return Promise.resolve({
        async run() {
          const outputs = await jax.blockUntilReady(start());
          if (device === "webgpu") await jax.getWebGPUDevice().queue.onSubmittedWorkDone();
          jax.tree.dispose(outputs);
        },
        read: () => Promise.all(start().map((x) => x.data() as Promise<Float32Array>)),
        dispose: () => jax.tree.dispose(arrays),
      });
    },
  };
}
