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
  "Row reduction.",
  "Row reduction, four points",
  "Matrix product in tiles of 64",
  "Matrix product in tiles of 128",
];

/** The name of each function in the WGSL files, but for those in `f64`, which browsers lack. */
function wgslFunctions() {
  const folder = join(ROOT, "shaders/wgsl");
  const files = readdirSync(folder, { recursive: true }).filter((file) => /(?<!float64)\.wgsl$/.test(file));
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

const declare = (test, mode) => {
  before(() => mode.page.evaluate(recordShaders));
  const compare = async ([group, dtype]) =>
    (await import("/web/test/cases/kernels.js")).compare(group, dtype);
  for (const group of ["elementwise", "folds"]) {
    for (const dtype of DTYPES) test(`${group} in ${dtype}`, compare, [group, dtype]);
  }
  for (const group of ["rows", "products", "graphs"]) test(group, compare, [group]);
  testFamilies(test);

  it("those shaders hold every WGSL function and variant", async (context) => {
    const shaders = new Set(await mode.page.evaluate(() => globalThis.shaders));
    const text = [...shaders].join("\n");
    assert.deepEqual(
      wgslFunctions().filter((name) => !text.includes(`fn ${name}(`)),
      [],
    );
    assert.deepEqual(
      VARIANTS.filter((title) => !text.includes(`// ${title}`)),
      [],
    );
    context.diagnostic(`${shaders.size} shaders`);
  });
};

inChromium("generated kernels", declare, { modes: ["webgpu"] });
