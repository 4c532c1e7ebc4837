// Numbers and errors, as people read them.

export function count(value: number): string {
  return Math.round(value).toLocaleString("en");
}

export function duration(ms: number): string {
  if (ms < 0.1) return `${(ms * 1000).toFixed(1)} µs`;
  if (ms >= 1000) return `${(ms / 1000).toFixed(2)} s`;
  return `${ms.toFixed(ms < 1 ? 2 : ms < 100 ? 1 : 0)} ms`;
}

export function message(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
