// Loads the matrix products' inner loop with fused multiply-adds, where there is relaxed SIMD.

import { RELAXED_MODULE } from "../build/relaxed.js";

type Loop = (rows: number, panel: number, depth: number, sums: number) => void;

let loops: Record<"f32" | "f64", Loop> | undefined;

export const hasRelaxedLoop = (): boolean => loops !== undefined;

/** Loads it to work on `memory`, unless the runtime refuses it. */
export async function loadRelaxedLoop(memory: WebAssembly.Memory): Promise<void> {
  const loading = WebAssembly.instantiate(RELAXED_MODULE, { engine: { memory } });
  loops = (await loading.catch(() => undefined))?.instance.exports as typeof loops;
}

export function relaxedLoop(
  size: number,
  rows: number,
  panel: number,
  depth: number,
  sums: number,
): void {
  if (size === 4) loops?.f32(rows, panel, depth, sums);
  else loops?.f64(rows, panel, depth, sums);
}
