// Prints timings as a Markdown table. A ratio is the fastest peer's median over Warpweft's.

import type { EngineName, Timing } from "./page.js";

export interface Row {
  name: string;
  size: string;
  target: number;
  timings: Timing[];
}

function median(times: number[]): number {
  const sorted = times.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The median, with the least and the greatest. */
function cell(timing: Timing | undefined): string {
  if (!timing) return "";
  const { times, isWrong } = timing;
  const [middle, least, most] = [median(times), Math.min(...times), Math.max(...times)].map((ms) => ms.toFixed(ms < 100 ? 1 : 0));
  return `${middle}${times.length > 1 ? ` (${least}–${most})` : ""}${isWrong ? ", wrong result" : ""}`;
}

export function printTable(rows: Row[], engines: EngineName[]): void {
  const print = (cells: string[]) => console.log(`| ${cells.join(" | ")} |`);
  const heads = ["Workload", "Size", ...engines.map((engine) => `${engine}, ms`), "Ratio", "Target"];
  print(heads);
  console.log(`|${"---|".repeat(heads.length)}`);
  for (const { name, size, target, timings } of rows) {
    const best = (isOurs: boolean) =>
      Math.min(...timings.filter(({ engine }) => (engine === "Warpweft") === isOurs).map(({ times }) => median(times)));
    const ratio = best(false) / best(true);
    const cells = engines.map((engine) => cell(timings.find((timing) => timing.engine === engine)));
    print([name, size, ...cells, ratio.toFixed(2), `${target}, ${ratio >= target ? "met" : "**missed**"}`]);
  }
  console.log();
}
