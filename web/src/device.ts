// `init`, and what can be asked of the device that it chose.

import { wasmUrl } from "#wasm";
import { engine, start } from "./engine.js";
import type { WasmSource } from "./engine.js";
import { hasRelaxedLoop } from "./relaxed.js";

/** Settings for {@link init}. */
export interface InitOptions {
  /**
   * `"auto"`, the default, takes WebGPU where there is a hardware adapter and else the CPU.
   * `"wgpu"` takes a software adapter too, and fails if there is none.
   */
  backend?: "auto" | "wgpu" | "cpu";
  /** Makes a step that WebGPU declines, such as one in `f64`, an error rather than run on the CPU. */
  strict?: boolean;
  /** WebGPU features that your own use of `gpuDevice()` needs. An adapter that lacks one is an error. */
  features?: readonly string[];
  /** WebGPU limits that it needs. The device gets the adapter's best, so these are only checked. */
  limits?: Readonly<Record<string, number>>;
  /** The `.wasm` file, if it is not beside this module. Only the first call needs it. */
  wasm?: WasmSource;
}

/** Where tensors are computed. */
export interface Info {
  backend: "wgpu" | "cpu";
  /** The hardware, in words. */
  device: string;
  /** Why this backend was chosen. */
  reason: string;
  /** Limits and features, for people to read. */
  details: Record<string, string>;
}

/** What the current backend has done since it was opened, and what is held now. */
export interface Counters {
  /** Kernel launches. */
  dispatches: number;
  /** Shader pipelines compiled. */
  pipelinesCompiled: number;
  /** Buffers that did not come from the pool. */
  buffersCreated: number;
  /** The bytes of those buffers. */
  bytesCreated: number;
  /** Copies from the device to the host. */
  readbacks: number;
  /** Bytes in the backend's buffers, in use or pooled. */
  bytesHeld: number;
  /** Tensors that are neither disposed nor collected. */
  liveTensors: number;
  /** The size of wasm's memory, which never shrinks. */
  wasmBytes: number;
}

let newestInit: Promise<unknown> = Promise.resolve();

/**
 * Loads the engine and chooses its backend. Call it again to switch backends, which keeps all
 * tensors, or to replace a lost device. Calls take effect in the order that they were made.
 */
export function init(options?: InitOptions): Promise<Info> {
  const started = newestInit.then(() => start(options?.wasm ?? wasmUrl(), options)).then(info);
  newestInit = started.catch(() => undefined);
  return started;
}

/** The current backend, and why it was chosen. */
export function info(): Info {
  const wasm = engine("info");
  const found = wasm.info() as Info;
  if (found.backend !== "wgpu") {
    found.details["relaxed simd"] = hasRelaxedLoop() ? "yes" : "no";
    return found;
  }
  // wgpu passes on only the adapter's description, which browsers mostly leave empty.
  const { adapterInfo } = wasm.gpuDevice() as { adapterInfo?: Record<string, string | undefined> };
  const words = ["vendor", "architecture", "description"].map((key) => adapterInfo?.[key]);
  return { ...found, device: words.filter(Boolean).join(" ") || found.device };
}

/** Counts of work and memory. */
export function counters(): Counters {
  return engine("counters").counters() as Counters;
}

/** Resolves when all the work enqueued so far has ended. */
export async function synchronize(): Promise<void> {
  await engine("synchronize").synchronize();
}
