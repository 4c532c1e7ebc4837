// Uses index.html as a visitor does: by clicks, and by looking at the screen.

import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { launch, MODES } from "./support/browser.js";

/** Reduced motion starts the simulations paused, so their first picture is known. */
const DESKTOP = { viewport: { width: 1000, height: 560 }, reducedMotion: "reduce" };
/** The grid on which a picture is sampled. */
export const [COLS, ROWS] = [120, 90];

/**
 * Declares a suite for each mode. `declare(test, mode)` calls `test(name, body, contextOptions)`,
 * and `body` gets a fresh page that has started.
 */
export function onThePage(title, declare, { routes } = {}) {
  for (const [name, mode] of Object.entries(MODES)) {
    describe(`${title} (${name})`, () => {
      let session;
      before(async () => (session = await launch({ webgpu: mode.webgpu, routes })));
      after(() => session?.close());
      const test = (testName, body, contextOptions) =>
        it(testName, { timeout: 300_000 }, async (context) => {
          const page = await session.open("/", { ...DESKTOP, ...contextOptions });
          context.after(() => page.close());
          page.setDefaultTimeout(120_000);
          await page.locator("#status", { hasText: "Running on" }).waitFor();
          await body(page);
          assert.deepEqual(page.problems, []);
        });
      declare(test, mode);
    });
  }
}

export const press = (section, name) => section.getByRole("button", { name, exact: true }).click();

export const choose = (section, backend) =>
  section.getByRole("radio", { name: backend === "cpu" ? "CPU" : "WebGPU" }).check();

/** The counters of the backend that ran last. */
export const counters = (page) => page.evaluate(async () => (await import("warpweft")).counters());

/** One of the live demos. Places are fractions of the picture, from its top left. */
export class Demo {
  static async show(page, id, backend) {
    const demo = Object.assign(new Demo(), { page, id, section: page.locator(`#${id}`) });
    demo.viewport = demo.section.locator(".viewport");
    await demo.switchTo(backend);
    return demo;
  }

  async switchTo(backend) {
    await choose(this.section, backend);
    await this.viewport.scrollIntoViewIfNeeded();
    await this.viewport.locator(`canvas[data-backend=${backend}]`).waitFor();
    await this.reach(2);
  }

  async frames() {
    return Number(await this.viewport.locator("canvas").getAttribute("data-frames"));
  }

  reach(frames) {
    const hasDrawn = ([id, least]) =>
      document.querySelector(`#${id} canvas`).dataset.frames >= least;
    return this.page.waitForFunction(hasDrawn, [this.id, frames]);
  }

  /** Waits until the library does no more work. */
  async rest() {
    await this.page.evaluate(async () => {
      const ww = await import("warpweft");
      for (let seen; seen !== ww.counters().dispatches;) {
        seen = ww.counters().dispatches;
        await ww.synchronize();
        for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
      }
    });
  }

  /** Plays for at least `frames` frames. */
  async play(frames) {
    const target = (await this.frames()) + frames;
    await press(this.section, "Play");
    await this.reach(target);
    await press(this.section, "Pause");
    await this.rest();
  }

  /** Presses the mouse at one place and lets go at another, or at the same. */
  async drag(from, to = from) {
    await this.viewport.scrollIntoViewIfNeeded();
    const { x, y, width, height } = await this.viewport.boundingBox();
    await this.page.mouse.move(x + from[0] * width, y + from[1] * height);
    await this.page.mouse.down();
    await this.page.mouse.move(x + to[0] * width, y + to[1] * height);
    await this.page.mouse.up();
  }

  async look() {
    await this.rest();
    return look(this.viewport);
  }
}

/** An element as it is on the screen: `values` holds brightnesses from 0 to 255, row by row. */
export async function look(locator) {
  const png = (await locator.screenshot()).toString("base64");
  const values = await locator.page().evaluate(
    async ([base64, cols, rows]) => {
      const image = await createImageBitmap(
        new Blob([Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))]),
      );
      const context = new OffscreenCanvas(cols, rows).getContext("2d", {
        willReadFrequently: true,
      });
      context.drawImage(image, 0, 0, cols, rows);
      const { data } = context.getImageData(0, 0, cols, rows);
      return Array.from({ length: cols * rows }, (_, at) =>
        Math.max(...data.subarray(4 * at, 4 * at + 3)),
      );
    },
    [png, COLS, ROWS],
  );
  return { values, at: (x, y) => values[Math.floor(y * ROWS) * COLS + Math.floor(x * COLS)] };
}
