// What the benchmarks ask of Warpweft and of each peer.

export type Backend = "cpu" | "wgpu";

/** The ops that the workloads are written in, on an engine's own arrays. None consumes its arguments. */
export interface Ops<T> {
  add: (x: T, y: T | number) => T;
  sub: (x: T, y: T) => T;
  mul: (x: T, y: T | number) => T;
  div: (x: T | number, y: T) => T;
  sqrt: (x: T) => T;
  log: (x: T) => T;
  exp: (x: T) => T;
  tanh: (x: T) => T;
  matmul: (x: T, y: T) => T;
  reshape: (x: T, shape: number[]) => T;
  sumRows: (x: T) => T;
  /** Along the last axis. Warpweft spells it out, and a peer uses its own op. */
  softmax: (x: T) => T;
}

export type Compute = <T>(ops: Ops<T>, ...inputs: T[]) => T[];

export interface Input {
  values: Float32Array<ArrayBuffer>;
  shape: number[];
}

/** Work whose inputs are already with the engine. */
export interface Job {
  /** Computes the outputs, and waits for them. */
  run: () => Promise<unknown>;
  /** Computes the outputs, and gives their values. */
  read: () => Promise<Float32Array[]>;
  dispose: () => unknown;
}

/** A model's inputs by name, each of shape `[1, length]`. */
export type Tokens = Record<string, BigInt64Array<ArrayBuffer>>;

export interface Engine {
  prepare: (compute: Compute, inputs: Input[]) => Promise<Job>;
  loadModel?: (bytes: Uint8Array<ArrayBuffer>, tokens: Tokens) => Promise<Job>;
}
