// Runs one demo: draws its frames while it is on screen, times them, and frees their tensors.

import * as ww from "warpweft";
import { backendSwitch } from "./backend-switch.js";
import { element, find, onClick } from "./dom.js";
import type { Backend, Engine, Tier } from "./engine.js";
import { highlight } from "./highlight.js";
import { median } from "./numbers.js";
import { duration, message } from "./text.js";

/** A demo. The stage owns its state, and frees every other tensor that these functions make. */
export interface Scene<State extends ww.Tensor[]> {
  colours: ww.ColorOptions;
  start(tier: Tier): State;
  advance(state: State, tier: Tier): State;
  picture(state: State, tier: Tier): ww.Tensor;
  /** How much work a frame is, or what it shows, in a few words. */
  describe(tier: Tier, state: State): string | Promise<string>;
  /** Undoes what the visitor did, when they press Reset. */
  reset?(): void;
}

/** Just under a 60 Hz frame, so that a faster display does not speed a simulation up. */
const FRAME_MS = 15;
/** The frame time shown is the median of this many of the latest. */
const TIMED_FRAMES = 15;

export class Stage<State extends ww.Tensor[]> {
  readonly #backend: () => Backend;
  readonly #viewport: HTMLElement;
  readonly #problem: HTMLElement;
  #run: { state: State; canvas: HTMLCanvasElement; times: number[] } | undefined;
  #mustRestart = true;
  #isPlaying = false;
  #isVisible = false;
  #isLooping = false;
  #isStale = true;
  #hasNewWork = false;

  constructor(
    private readonly section: HTMLElement,
    private readonly engine: Engine,
    private readonly scene: Scene<State>,
  ) {
    const parts = document.importNode(
      find(document, "#demo-parts", HTMLTemplateElement).content,
      true,
    );
    const source = find(parts, ".source", HTMLElement);
    section.append(source);
    find(section, ".stage", HTMLElement).append(parts);
    void showSource(source, section.id);
    this.#viewport = find(section, ".viewport", HTMLElement);
    this.#problem = find(section, ".problem", HTMLElement);

    const restart = this.restart.bind(this);
    this.#backend = backendSwitch(section, engine, restart);
    onClick(section, ".restart", () => {
      scene.reset?.();
      restart();
    });
    engine.addEventListener("recovered", () => {
      if (this.#backend() === "wgpu") restart();
    });
    if (section.querySelector(".pause")) this.#addPauseButton();
    new IntersectionObserver((changes) => {
      this.#isVisible = changes.at(-1)?.isIntersecting ?? false;
      void this.#loop();
    }).observe(this.#viewport);
  }

  /** Asks for another frame, even if the demo is paused. */
  redraw(): void {
    this.#isStale = true;
    void this.#loop();
  }

  /** Asks for a frame of other work than before, to which the times so far do not apply. */
  retime(): void {
    this.#hasNewWork = true;
    this.redraw();
  }

  /** Starts the scene again. */
  restart(): void {
    this.#mustRestart = true;
    this.redraw();
  }

  #addPauseButton(): void {
    const play = (isPlaying: boolean) => {
      this.#isPlaying = isPlaying;
      button.textContent = isPlaying ? "Pause" : "Play";
      void this.#loop();
    };
    const button = onClick(this.section, ".pause", () => {
      play(!this.#isPlaying);
    });
    play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
  }

  #wantsFrame(): boolean {
    return this.#isVisible && (this.#isStale || this.#isPlaying);
  }

  async #loop(): Promise<void> {
    if (this.#isLooping) return;
    this.#isLooping = true;
    try {
      for (let due = 0; this.#wantsFrame();) {
        const now = await new Promise<number>(requestAnimationFrame);
        if (now < due) continue;
        due = Math.max(due + FRAME_MS, now);
        await this.engine.turn(() => this.#frame());
      }
    } catch (error) {
      this.#problem.textContent = message(error);
      this.#mustRestart = true;
    } finally {
      this.#isLooping = false;
    }
  }

  async #frame(): Promise<void> {
    if (!this.#wantsFrame()) return;
    const [backend, mustRestart] = [this.#backend(), this.#mustRestart];
    const [tier, hasNewWork] = [this.engine.tier(backend), this.#hasNewWork];
    this.#isStale = this.#mustRestart = this.#hasNewWork = false;
    await this.engine.select(backend);
    if (mustRestart || !this.#run) {
      for (const tensor of this.#run?.state ?? []) tensor.dispose();
      // A canvas keeps its first kind of context, so each run has its own.
      this.#run = {
        state: ww.scope(() => this.scene.start(tier)),
        canvas: element("canvas", ""),
        times: [],
      };
    }

    const run = this.#run;
    const began = performance.now();
    const before = run.state;
    run.state = ww.scope(() => this.scene.advance(before, tier));
    for (const tensor of before) if (!run.state.includes(tensor)) tensor.dispose();
    const picture = ww.scope(() => this.scene.picture(run.state, tier));
    try {
      await ww.draw(picture, run.canvas, this.scene.colours);
      await ww.synchronize();
    } finally {
      picture.dispose();
    }
    const ms = performance.now() - began;
    const description = await this.scene.describe(tier, run.state);

    if (run.canvas.isConnected && !hasNewWork) {
      run.times = [...run.times, ms].slice(-TIMED_FRAMES);
    } else {
      // The first frame of new work also compiles its kernels, so a second gives the frame time.
      if (!run.canvas.isConnected) this.#viewport.replaceChildren(run.canvas);
      run.times = [];
      this.#problem.textContent = "";
      this.#isStale = true;
    }
    find(this.section, ".frame-time", HTMLElement).textContent = run.times.length
      ? duration(median(run.times))
      : "–";
    find(this.section, ".workload", HTMLElement).textContent = description;
    run.canvas.dataset.backend = backend;
    run.canvas.dataset.frames = String(Number(run.canvas.dataset.frames ?? 0) + 1);
  }
}

/** Shows the file that the demo's program was compiled from. */
export async function showSource(target: HTMLElement, name: string): Promise<void> {
  try {
    const response = await fetch(new URL(`../programs/${name}.ts`, import.meta.url));
    if (!response.ok) throw new Error(`HTTP ${String(response.status)}`);
    highlight(target, await response.text());
  } catch (error) {
    target.textContent = `The source did not load: ${message(error)}`;
  }
}
