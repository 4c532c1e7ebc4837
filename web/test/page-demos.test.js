// The page's live demos, driven by clicks, with their pixels checked.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { gaussianProcess } from "./cases/process.js";
import { COLS, counters, Demo, onThePage, press, ROWS } from "./page-visitor.js";

const [DARK, BRIGHT] = [25, 120];
const HOME = { re: -0.65, im: 0, span: 3.4 };

/** The picture is dark where 64-bit arithmetic finds the set, and lit where a point escapes. */
function assertShowsTheSet({ values }, view) {
  const sides = values.map((_, at) => {
    const re = view.re + (((at % COLS) + 0.5 - COLS / 2) / COLS) * view.span;
    const im = view.im - ((Math.floor(at / COLS) + 0.5 - ROWS / 2) / COLS) * view.span;
    let [x, y, turns] = [0, 0, 0];
    for (; turns < 300 && x * x + y * y < 4; turns++) [x, y] = [x * x - y * y + re, 2 * x * y + im];
    return turns === 300 ? "inside" : turns > 2 && turns < 30 ? "outside" : "unsure";
  });
  for (const side of ["inside", "outside"]) {
    // Scaling the picture blurs the set's edge, so a pixel counts only if its neighbours are on its side.
    const clear = values.filter((_, at) =>
      [0, -1, 1, -COLS, COLS].every((step) => sides[at + step] === side),
    );
    const right = clear.filter((brightness) => brightness < DARK === (side === "inside")).length;
    assert.ok(
      clear.length > 300 && right > 0.99 * clear.length,
      `${right} of ${clear.length} pixels ${side} the set are right`,
    );
  }
}

const changedPixels = (before, after) =>
  before.values.filter((value, at) => Math.abs(value - after.values[at]) > 40).length;

/** The readout gives the best fit to `points`, and the picture its mean and its band. */
async function assertFits(demo, points) {
  await demo.section.locator(".workload", { hasText: `${points.length} points` }).waitFor();
  const { at } = await demo.look();
  const readout = await demo.section.locator(".workload").textContent();
  const fitted = readout.match(/0\.\d+/g).map(Number);
  const pull = (values) => [0.1, 0.15, 0.03].reduce((sum, guess, k) => sum + Math.log(values[k] / guess) ** 2 / 2, 0);
  const loss = (values) => gaussianProcess(points, values).loss + pull(values);
  for (const [k, value] of fitted.entries()) {
    for (const factor of [0.85, 1.15]) assert.ok(loss(fitted) < loss(fitted.with(k, value * factor)), readout);
  }

  const { mean, deviation } = gaussianProcess(points, fitted);
  const brightness = (x, y) => at(x + 0.5, y / 0.75 + 0.5);
  for (const [x, y] of points) assert.ok(brightness(x, y) > BRIGHT, `no dot at ${x}, ${y}`);
  // Far enough from the points that the band is many samples wide.
  for (const x of [0.354, 0.454]) {
    for (const side of [-1, 1]) {
      const [inside, outside] = [1.6, 2.4].map((z) => brightness(x, mean(x) + side * z * deviation(x)));
      assert.ok(inside > DARK && outside < DARK, `at ${x} the band's edge has ${inside} and ${outside}`);
    }
  }
}

/** `action` does work, but leaves no tensor behind, compiles nothing and, unless it `reads`, reads nothing back. */
async function assertSteady(page, backend, action, { reads = false } = {}) {
  const before = await counters(page);
  await action();
  const after = await counters(page);
  assert.ok(after.dispatches > before.dispatches);
  const steady = ["liveTensors", "pipelinesCompiled", ...(backend === "wgpu" && !reads ? ["readbacks"] : [])];
  for (const name of steady) assert.equal(after[name], before[name], name);
}

async function assertShowsSourceAndTime({ section, id }) {
  const source = await readFile(new URL(`../demo/programs/${id}.ts`, import.meta.url), "utf8");
  assert.equal(await section.locator(".source").textContent(), source);
  assert.match(await section.locator(".frame-time").textContent(), /^[\d.]+ m?s$/);
}

onThePage("the page's demos", (test, { backend, webgpu }) => {
  test("the Mandelbrot set zooms and pans", async (page) => {
    const demo = await Demo.show(page, "mandelbrot", backend);
    assertShowsTheSet(await demo.look(), HOME);
    await assertShowsSourceAndTime(demo);
    await assertSteady(page, backend, async () => {
      await demo.drag([0.6, 0.3]);
      const view = { re: HOME.re + 0.1 * HOME.span, im: 0.15 * HOME.span, span: HOME.span / 3 };
      assertShowsTheSet(await demo.look(), view);

      await demo.drag([0.3, 0.5], [0.5, 0.5]);
      await page.keyboard.press("ArrowUp");
      await press(demo.section, "Zoom out");
      const moved = {
        re: view.re - 0.2 * view.span,
        im: view.im + 0.1 * view.span,
        span: view.span * 2,
      };
      assertShowsTheSet(await demo.look(), moved);
    });
    await press(demo.section, "Reset");
    assertShowsTheSet(await demo.look(), HOME);

    // The source says that it is one kernel. Seven buffers fit WebGPU's default limits too.
    const plan = await page.evaluate(async () => {
      const { iterate } = await import("/web/demo/dist/programs/mandelbrot.js");
      const { zeros } = await import("warpweft");
      const plane = zeros([48, 64]);
      const { text, steps } = iterate.explain(plane, plane, plane, zeros([2, 48, 64]));
      return { steps: steps.length, buffers: text.match(/^b\d+:/gm).length };
    });
    assert.deepEqual(plan, { steps: 1, buffers: 7 });
  });

  test("the reaction takes paint, and grows", async (page) => {
    const demo = await Demo.show(page, "reaction", backend);
    assert.ok((await demo.look()).at(0.15, 0.08) < DARK);
    await assertShowsSourceAndTime(demo);
    await assertSteady(page, backend, async () => {
      await demo.drag([0.08, 0.08], [0.22, 0.08]);
      const painted = await demo.look();
      assert.ok(painted.at(0.15, 0.08) > BRIGHT);
      assert.ok(painted.at(0.92, 0.92) < DARK);
      await demo.play(10);
      assert.ok(changedPixels(painted, await demo.look()) > 100);
    });
  });

  test("the galaxies move, but only while they are on screen", async (page) => {
    const demo = await Demo.show(page, "galaxy", backend);
    const first = await demo.look();
    // The cores start at ±(1.7, 0.5), in a picture of 8 by 6.
    for (const side of [-1, 1]) {
      assert.ok(first.at(0.5 + (side * 1.7) / 8, 0.5 + (side * 0.5) / 6) > BRIGHT);
      assert.ok(first.at(0.5 + side * 0.4, 0.5 - side * 0.4) < DARK);
    }
    await assertShowsSourceAndTime(demo);
    await assertSteady(page, backend, () => demo.play(10));
    assert.ok(changedPixels(first, await demo.look()) > 100);

    // The page says that the table of pairs is never stored.
    const plan = await page.evaluate(async () => {
      const { gravity } = await import("/web/demo/dist/programs/galaxy.js");
      const stars = (await import("warpweft")).zeros([4096]);
      return gravity.explain(stars, stars, stars).steps.map((step) => step.title);
    });
    assert.deepEqual(plan, ["reduce [4096] over [4096]"]);

    await press(demo.section, "Play");
    await page.locator("footer").scrollIntoViewIfNeeded();
    await demo.rest();
    const frames = await demo.frames();
    await demo.rest();
    assert.equal(await demo.frames(), frames);
    await demo.viewport.scrollIntoViewIfNeeded();
    await demo.reach(frames + 2);
  });

  test("the Gaussian process refits to the points that are clicked", async (page) => {
    const demo = await Demo.show(page, "process", backend);
    await demo.rest();
    await assertShowsSourceAndTime(demo);
    const points = [[-0.42, 0.1], [-0.35, -0.06], [-0.3, -0.04], [-0.2, -0.15], [-0.1, 0.04], [0.05, 0.12], [0.2, -0.08]];
    const click = async () => {
      await press(demo.section, "Clear");
      await demo.section.locator(".workload", { hasText: /^0 points/ }).waitFor();
      for (const [x, y] of points) await demo.drag([x + 0.5, y / 0.75 + 0.5]);
      await assertFits(demo, points);
    };
    await assertSteady(page, backend, click, { reads: true });
  });

  if (webgpu) {
    test("a lost GPU is announced, and can be restarted", async (page) => {
      assert.match(
        await page.locator("#status").textContent(),
        /Running on the CPU.*only a software/,
      );
      const demo = await Demo.show(page, "mandelbrot", "wgpu");
      await page.evaluate(async () => (await import("warpweft")).gpuDevice().destroy());
      await page.locator("#lost", { hasText: "lost the GPU" }).waitFor();
      await demo.viewport.press("+");
      await demo.section.locator(".problem", { hasText: "lost" }).waitFor();

      await press(page, "Restart the GPU");
      await demo.section.locator(".problem:empty").waitFor({ state: "attached" });
      assert.ok(await page.locator("#lost").isHidden());
      const zoomed = { ...HOME, span: HOME.span / 2 };
      assertShowsTheSet(await demo.look(), zoomed);
      await demo.switchTo("cpu");
      assertShowsTheSet(await demo.look(), zoomed);
    });
  } else {
    test("the wheel zooms a clicked picture, as far as f32 goes", async (page) => {
      const demo = await Demo.show(page, "mandelbrot", "cpu");
      await demo.drag([0.5, 0.5]);
      for (let notch = 0; notch < 2; notch++) await page.mouse.wheel(0, -100);
      await demo.section.locator(".workload", { hasText: "zoom 6×" }).waitFor();
      await Promise.all(Array.from({ length: 16 }, () => page.keyboard.press("+")));
      await demo.section
        .locator(".workload", { hasText: "zoom 27,853×, the limit of f32" })
        .waitFor();
    });

    test(
      "a phone has no sideways scroll, and a finger zooms and adds a point",
      async (page) => {
        assert.match(await page.locator("#status").textContent(), /no WebGPU/);
        const demo = await Demo.show(page, "mandelbrot", "cpu");
        assert.ok(await demo.section.getByRole("radio", { name: "No WebGPU" }).isDisabled());
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
        await demo.viewport.tap();
        assertShowsTheSet(await demo.look(), { ...HOME, span: HOME.span / 3 });

        const plot = await Demo.show(page, "process", "cpu");
        await plot.viewport.tap();
        await plot.section.locator(".workload", { hasText: "11 points" }).waitFor();
      },
      { viewport: { width: 320, height: 640 }, hasTouch: true, isMobile: true },
    );
  }
});
