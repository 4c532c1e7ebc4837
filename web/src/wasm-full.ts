/** The full build's `.wasm` file, written as bundlers look for it. */
export function wasmUrl(): URL {
  return new URL("./full.wasm", import.meta.url);
}
