// Generated shaders, compiled by Chromium, run, and compared with the CPU or with NumPy.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { before, it } from "node:test";
import { DTYPES } from "./cases/kernels.js";
import { ROOT, inChromium } from "./support/browser.js";
import { testFamilies } from "./support/families.js";

/** How each variant's shader begins. */
const VARIANTS = [
  "Elementwise.",
  "Elementwise, four points",
  "Elementwise with several loads in flight",
  "Elementwise in transposed squares",
  "Row reduction.",
  "Row reduction, four points",
  "Matrix product in tiles of 64",
  "Matrix product in tiles of 128",
];
const SOFTWARE_VARIANTS = [
  "Elementwise in runs.",
  "Elementwise in runs, four points",
  "Row reduction by one invocation.",
  "Row reduction by one invocation, four points",
  "Matrix product in unshared tiles of 64",
  "Matrix product in unshared tiles of 128",
];

/** The name of each function in the WGSL files, but for those that need `f64` or subgroups, as no browser runs them. */
function wgslFunctions() {
  const folder = join(ROOT, "shaders/wgsl");
  const files = readdirSync(folder, { recursive: true }).filter((file) => /(?<!float64|swapped)\.wgsl$/.test(file));
  const isCompute = (text) => !text.includes("@fragment");
  const texts = files.map((file) => readFileSync(join(folder, file), "utf8")).filter(isCompute);
  return texts.flatMap((text) => [...text.matchAll(/^fn (\w+)/gm)].map((match) => match[1]));
}

/** Keeps the text of every shader that the page compiles from now on. */
function recordShaders() {
  const { createShaderModule } = GPUDevice.prototype;
  globalThis.shaders = [];
  GPUDevice.prototype.createShaderModule = function (descriptor) {
    globalThis.shaders.push(descriptor.code);
    return createShaderModule.call(this, descriptor);
  };
}

/** Makes SwiftShader pass for a real GPU, so that it is given the same shaders. */
function passForHardware() {
  Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { get: () => false });
}

const compare = async ([group, dtype]) => (await import("/web/test/cases/kernels.js")).compare(group, dtype);
const shadersOf = async (mode) => [...new Set(await mode.page.evaluate(() => globalThis.shaders))];
const missing = (titles, shaders) => titles.filter((title) => !shaders.some((text) => text.includes(`// ${title}`)));

const declare = (test, mode) => {
  before(() => mode.page.evaluate(recordShaders));
  before(() => mode.page.evaluate(passForHardware));
  for (const group of ["elementwise", "folds"]) {
    for (const dtype of DTYPES) test(`${group} in ${dtype}`, compare, [group, dtype]);
  }
  for (const group of ["rows", "large", "products", "graphs"]) test(group, compare, [group]);
  testFamilies(test);

  it("those shaders hold every WGSL function and variant", async (context) => {
    const shaders = await shadersOf(mode);
    const text = shaders.join("\n");
    assert.deepEqual(
      wgslFunctions().filter((name) => !text.includes(`fn ${name}(`)),
      [],
    );
    assert.deepEqual(missing(VARIANTS, shaders), []);
    context.diagnostic(`${shaders.length} shaders`);
  });
};

const declareForSoftware = (test, mode) => {
  before(() => mode.page.evaluate(recordShaders));
  for (const group of ["rows", "large", "products"]) test(group, compare, [group]);
  it("those shaders hold every variant for a software adapter", async () => {
    assert.deepEqual(missing(SOFTWARE_VARIANTS, await shadersOf(mode)), []);
  });
};

inChromium("generated kernels", declare, { modes: ["webgpu"] });
inChromium("kernels for a software adapter", declareForSoftware, { modes: ["webgpu"] });
