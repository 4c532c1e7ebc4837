// Runs tests in real Chromium, on SwiftShader's WebGPU and again with no adapter.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, before, describe, it } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { serve } from "./server.js";

/** The repository. */
export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));

const QUIET = [
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--js-flags=--expose-gc",
];
const WEBGPU = [
  "--enable-unsafe-webgpu",
  "--use-webgpu-adapter=swiftshader",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
  // Dawn then clears workgroup memory in a loop. SwiftShader compiles a store for every element.
  "--disable-dawn-features=use_vulkan_zero_initialize_workgroup_memory_extension",
];

/** Each way to run: whether Chromium has an adapter, what `init` is given, and what it must choose. */
export const MODES = {
  webgpu: { webgpu: true, init: { backend: "wgpu", strict: true }, backend: "wgpu" },
  "no adapter": { webgpu: false, init: {}, backend: "cpu" },
};

function findChromium() {
  const folders = process.env.PATH.split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found =
    process.env.CHROMIUM ??
    names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  assert.ok(found, "found no chromium on PATH; install it, or set CHROMIUM to its path");
  return found;
}

/**
 * Starts Chromium and a server for the repository. Resolves to `{ browser, url, open, close }`.
 *
 * `open(path, contextOptions)` gives a playwright page, whose `problems` array collects uncaught
 * errors and what the console shows as an error.
 */
export async function launch({ webgpu, routes }) {
  const args = [...QUIET, ...(webgpu ? WEBGPU : [])];
  const browser = await chromium.launch({ executablePath: findChromium(), args });
  const server = await serve(ROOT, routes);
  return {
    browser,
    url: server.url,
    async open(path = "/web/test/support/blank.html", contextOptions = {}) {
      const page = await browser.newPage(contextOptions);
      page.problems = [];
      page.on("pageerror", (error) => page.problems.push(String(error)));
      page.on("console", (message) => {
        const isMissingFile = message.text().startsWith("Failed to load resource");
        if (message.type() === "error" && !isMissingFile) page.problems.push(message.text());
      });
      await page.goto(new URL(path, server.url).href);
      return page;
    },
    async close() {
      await browser.close();
      server.close();
    },
  };
}

/**
 * Declares a suite for each mode. `declare(test, mode)` calls `test(name, body, argument)`, and each
 * `body` runs in the page, so it can capture nothing. There `ww` is the package, after `init`, and
 * `check` is check.js. `mode.page` and `mode.session` are set once the suite has started.
 */
export function inChromium(title, declare, { modes = Object.keys(MODES), routes } = {}) {
  for (const name of modes) {
    describe(`${title} (${name})`, () => {
      const mode = { name, ...MODES[name] };
      before(async () => {
        mode.session = await launch({ webgpu: mode.webgpu, routes });
        mode.page = await mode.session.open();
      });
      after(() => mode.session?.close());
      const test = (testName, body, argument) =>
        it(testName, { timeout: 240_000 }, async (context) => {
          const { backend } = await mode.page.evaluate((options) => ww.init(options), mode.init);
          assert.equal(backend, mode.backend);
          const note = await mode.page.evaluate(body, argument);
          if (typeof note === "string") context.diagnostic(note);
          assert.deepEqual(mode.page.problems.splice(0), []);
        });
      declare(test, mode);
    });
  }
}
