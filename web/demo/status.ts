// Says what the page runs on, and offers a way back when the GPU is lost.

import { find, onClick } from "./dom.js";
import type { Adapter, Engine } from "./engine.js";
import { message } from "./text.js";

export function describeAdapter({ kind, detail }: Adapter): string {
  switch (kind) {
    case "gpu":
      return `Running on your GPU through WebGPU: ${detail}.`;
    case "software":
      return "Running on the CPU. This browser's WebGPU is only a software emulation: you can switch to it, but it is slow.";
    case "missing":
      return `Running on the CPU, without WebGPU: ${detail}.`;
  }
}

export function reportLosses(engine: Engine): void {
  const alarm = find(document, "#lost", HTMLElement);
  const reason = find(alarm, "#lost-reason", HTMLElement);
  engine.addEventListener("lost", () => {
    alarm.hidden = false;
    reason.textContent = `The browser lost the GPU: ${engine.loss ?? ""} The CPU path still works.`;
  });
  engine.addEventListener("recovered", () => {
    alarm.hidden = true;
  });
  onClick(alarm, "#recover", () =>
    engine.recover().catch((error: unknown) => {
      reason.textContent = `The GPU did not restart: ${message(error)}`;
    }),
  );
}
