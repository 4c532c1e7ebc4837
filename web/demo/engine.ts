// Shares the library among the page's sections. It has one current backend and each section
// chooses its own, so they take turns. That also keeps one section's work out of another's timing.

import * as ww from "warpweft";
import { message } from "./text.js";

export type Backend = "wgpu" | "cpu";

/** What really does the work, which decides how much of it a demo asks for. */
export type Tier = "gpu" | "software" | "cpu";

/** What this browser's WebGPU is: `detail` names the adapter, or says why there is none. */
export interface Adapter {
  kind: "gpu" | "software" | "missing";
  detail: string;
}

/** Browsers often withhold an adapter's name, but give its maker and family. */
function nameAdapter(info: ww.Info): string {
  const { vendor, architecture, description } = ww.gpuDevice().adapterInfo ?? {};
  return description || [vendor, architecture].filter(Boolean).join(" ") || info.device;
}

/** Dispatches `lost` when the GPU's device is lost, and `recovered` when there is a new one. */
export class Engine extends EventTarget {
  /** Why the device was lost, until it is recovered. */
  loss: string | undefined;
  #turns: Promise<unknown> = Promise.resolve();

  private constructor(readonly adapter: Adapter) {
    super();
    if (adapter.kind !== "missing") this.#watchDevice();
  }

  static async start(): Promise<Engine> {
    const chosen = await ww.init();
    if (chosen.backend === "wgpu") return new Engine({ kind: "gpu", detail: nameAdapter(chosen) });
    try {
      // The library takes a software adapter only when it is asked for by name.
      return new Engine({
        kind: "software",
        detail: nameAdapter(await ww.init({ backend: "wgpu" })),
      });
    } catch (error) {
      return new Engine({
        kind: "missing",
        detail: message(error).replace(/^.*is unavailable: /, ""),
      });
    }
  }

  tier(backend: Backend): Tier {
    return backend === "cpu" || this.adapter.kind === "missing" ? "cpu" : this.adapter.kind;
  }

  label(backend: Backend): string {
    if (backend === "cpu") return "CPU";
    return { gpu: "WebGPU", software: "WebGPU (software)", missing: "No WebGPU" }[
      this.adapter.kind
    ];
  }

  /** Runs `work` once all earlier turns have ended. It may `select` any backend. */
  turn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turns.then(work);
    this.#turns = result.catch(() => undefined);
    return result;
  }

  /** Makes `backend` current, for the rest of a turn. */
  async select(backend: Backend): Promise<void> {
    if (backend === "wgpu" && this.loss !== undefined) throw new Error("The GPU was lost.");
    if (ww.info().backend !== backend) await ww.init({ backend });
  }

  recover(): Promise<void> {
    return this.turn(async () => {
      if (this.loss === undefined) return;
      await ww.init({ backend: "wgpu" });
      this.loss = undefined;
      this.#watchDevice();
      this.dispatchEvent(new Event("recovered"));
    });
  }

  #watchDevice(): void {
    void ww.gpuDevice().lost.then((loss) => {
      this.loss = loss.message || loss.reason;
      this.dispatchEvent(new Event("lost"));
    });
  }
}
