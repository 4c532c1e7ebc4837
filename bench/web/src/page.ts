// Runs in Chromium: checks each engine's result, then times the engines in turn.

import type { Backend, Engine, Job } from "./engine.js";
import { WORKLOADS, generator, randomTokens } from "./workloads.js";
import type { Workload } from "./workloads.js";

/** Each loads on first use, so that its start can be timed. */
const ENGINES = {
  Warpweft: () => import("./engines/warpweft.js"),
  "jax-js": () => import("./engines/jax.js"),
  "TensorFlow.js": () => import("./engines/tensorflow.js"),
  "ONNX Runtime Web": () => import("./engines/onnxruntime.js"),
};
const CHECKED_ELEMENTS = 200;
const MODEL_TOLERANCE = 1e-4;
const MIN_ROUNDS = 5;

export type EngineName = keyof typeof ENGINES;

/** One engine's times in milliseconds. */
export interface Timing {
  engine: EngineName;
  times: number[];
  first?: number;
  isWrong?: boolean;
}

const opened = new Map<EngineName, Engine>();

async function open(name: EngineName, backend: Backend): Promise<Engine> {
  const engine = opened.get(name) ?? (await (await ENGINES[name]()).open(backend));
  opened.set(name, engine);
  return engine;
}

async function time(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Alternates between the engines for about `seconds`. */
async function race(
  engines: EngineName[],
  seconds: number,
  prepare: (engine: EngineName) => Promise<Job>,
  isRight: (outputs: Float32Array[]) => boolean,
): Promise<Timing[]> {
  const entries: [Job, Timing][] = [];
  for (const engine of engines) {
    const job = await prepare(engine);
    const first = await time(job.run);
    entries.push([job, { engine, first, times: [], isWrong: !isRight(await job.read()) }]);
    await job.run();
  }
  const end = performance.now() + 1000 * seconds;
  for (let round = 0; round < MIN_ROUNDS || performance.now() < end; round++) {
    for (const [job, { times }] of entries) times.push(await time(job.run));
  }
  for (const [job] of entries) await job.dispose();
  return entries.map(([, timing]) => timing);
}

function matchesReference({ expected, tolerance }: Workload, outputs: Float32Array[]): boolean {
  const next = generator(7);
  return outputs.every((values, output) =>
    Array.from({ length: CHECKED_ELEMENTS }, () => Math.floor(next() * values.length)).every((position) => {
      const wanted = expected(output, position);
      return Math.abs(values[position] - wanted) <= tolerance + 1e-3 * Math.abs(wanted);
    }));
}

async function modelLoader(): Promise<(engine: EngineName) => Promise<Job>> {
  const [bytes, tokens] = [new Uint8Array(await (await fetch("/model.onnx")).arrayBuffer()), randomTokens()];
  return async (name) => {
    const { loadModel } = await open(name, "cpu");
    if (!loadModel) throw new Error(`${name} runs no ONNX model`);
    return loadModel(bytes, tokens);
  };
}

const bench = {
  async workload(name: keyof typeof WORKLOADS, length: number, backend: Backend, engines: EngineName[], seconds: number) {
    const workload = WORKLOADS[name](length);
    const prepare = async (engine: EngineName) => (await open(engine, backend)).prepare(workload.compute, workload.inputs);
    return { size: workload.size, timings: await race(engines, seconds, prepare, (outputs) => matchesReference(workload, outputs)) };
  },

  /** The first engine's result is the one that the others must give. */
  async model(engines: EngineName[], seconds: number): Promise<Timing[]> {
    let reference: Float32Array | undefined;
    return race(engines, seconds, await modelLoader(), ([values]) => {
      reference ??= values;
      return reference.every((wanted, position) => Math.abs(values[position] - wanted) <= MODEL_TOLERANCE);
    });
  },

  /** On a new page: the time to fetch and start an engine, and to load the model from its bytes. */
  async start(engine: EngineName): Promise<number> {
    const load = await modelLoader();
    return time(() => load(engine));
  },
};

declare global {
  interface Window {
    bench: typeof bench;
  }
}

window.bench = bench;
