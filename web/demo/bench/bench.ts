// The benchmarks' section: fills a table with each workload's time on each backend.

import { element, find } from "../dom.js";
import type { Backend, Engine } from "../engine.js";
import { duration, message } from "../text.js";
import { offerTrial } from "../trial.js";
import { measure } from "./measure.js";
import { WORKLOADS } from "./workloads.js";

const VERDICTS = {
  gpu: "Done. The CPU path uses one thread.",
  software: "Done. This WebGPU is emulated on the CPU, so its times say nothing about a real GPU.",
  missing: "Done, on the CPU alone: this browser has no WebGPU.",
};

export function startBench(section: HTMLElement, engine: Engine): void {
  const backends: Backend[] = engine.adapter.kind === "missing" ? ["cpu"] : ["wgpu", "cpu"];
  find(section, "thead th:nth-child(2)", HTMLElement).textContent = engine.label("wgpu");
  const rows = WORKLOADS.map((workload) => {
    const cells = { wgpu: element("td", "", "–"), cpu: element("td", "", "–") };
    const heading = element("th", "", workload.name, element("small", "", workload.size));
    heading.scope = "row";
    find(section, "tbody", HTMLElement).append(element("tr", "", heading, cells.wgpu, cells.cpu));
    return { workload, cells };
  });

  offerTrial(section, engine, "Warpweft benchmarks", async (trial) => {
    for (const cell of section.querySelectorAll("td")) cell.textContent = "–";
    let failures = 0;
    for (const { workload, cells } of rows) {
      const instance = workload.setUp();
      try {
        for (const backend of backends) {
          await trial.announce(`Timing ${workload.name} on ${engine.label(backend)}…`);
          const name = `${workload.name.padEnd(14)}${backend.padEnd(5)}`;
          try {
            await engine.select(backend);
            const { firstMs, medianMs, samples } = await measure(instance);
            cells[backend].textContent = duration(medianMs);
            trial.note(
              `${name}${duration(medianMs).padStart(9)}  median of ${String(samples)}, first call ${duration(firstMs)}`,
            );
          } catch (error) {
            failures++;
            cells[backend].textContent = "failed";
            trial.note(`${name}failed: ${message(error)}`);
          }
        }
      } finally {
        for (const input of instance.inputs) input.dispose();
      }
    }
    return failures > 0
      ? `${String(failures)} failed. The report says why.`
      : VERDICTS[engine.adapter.kind];
  });
}
