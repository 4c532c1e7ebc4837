/** The lite build's `.wasm` file, written as bundlers look for it. */
export function wasmUrl(): URL {
  return new URL("./lite.wasm", import.meta.url);
}
