// Loads the wasm module, and guards against its use before then.

import * as glue from "#engine";
import { download } from "./download.js";
import { hasRelaxedLoop, loadRelaxedLoop } from "./relaxed.js";
import type { Bytes } from "./types.js";

/** Where the `.wasm` file is, or its bytes, or the compiled module. */
export type WasmSource = string | URL | Bytes | WebAssembly.Module;

let isLoaded = false;
let isReady = false;

/** The Rust half's functions, for a call of `op`. @internal */
export function engine(op: string): typeof glue {
  if (!isReady) throw new Error(`${op}: call \`await init()\` first`);
  return glue;
}

async function fetchModule(url: string | URL): Promise<WebAssembly.Module | Bytes> {
  if (typeof document === "undefined" && String(url).startsWith("file:"))
    return download("init", url);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${String(response.status)}`);
  // Compiling as it arrives is faster, but needs the server to know the type.
  const isTyped = response.headers.get("Content-Type") === "application/wasm";
  return isTyped ? WebAssembly.compileStreaming(response) : response.arrayBuffer();
}

/** Loads the module if it is not loaded, and opens the device that `options` ask for. */
export async function start(source: WasmSource, options: unknown): Promise<void> {
  if (!isLoaded) {
    const isAddress = typeof source === "string" || source instanceof URL;
    try {
      const module = isAddress ? await fetchModule(source) : source;
      await loadRelaxedLoop((await glue.default({ module_or_path: module })).memory);
    } catch (cause) {
      const name = isAddress ? String(source) : "the given `wasm`";
      throw new Error(`init: cannot load ${name}: ${String(cause)}`, { cause });
    }
    if (hasRelaxedLoop()) glue.installRelaxedLoop();
    isLoaded = true;
  }
  await glue.open(options);
  isReady = true;
}
