// The CPU's matrix products, with the loop in relaxed SIMD and in a browser that refuses it.

import { before } from "node:test";
import { inChromium } from "./support/browser.js";

/** Runs before the page's scripts. The engine's own module is not instantiated from bytes. */
function refuseModuleBytes() {
  const { instantiate } = WebAssembly;
  WebAssembly.instantiate = (source, imports) =>
    ArrayBuffer.isView(source) ? Promise.reject(new WebAssembly.CompileError()) : instantiate(source, imports);
}

for (const isFused of [true, false]) {
  inChromium(
    `products ${isFused ? "with" : "without"} relaxed SIMD`,
    (test, mode) => {
      before(async () => {
        if (isFused) return;
        await mode.page.addInitScript(refuseModuleBytes);
        await mode.page.reload();
      });

      test("a term is rounded before it is added only without it", async (isFused) => {
        check.equal(ww.info().details["relaxed simd"], isFused ? "yes" : "no");
        for (const [dtype, small] of [["f32", 2 ** -13], ["f64", 2 ** -27]]) {
          // Each sum is −1 + (1 + small)(1 − small), whose second term rounds to 1.
          const rows = (...start) => ww.tensor(Array(64).fill([...start, ...Array(62).fill(0)]), { dtype });
          const sums = await rows(-1, 1 + small).matmul(rows(1, 1 - small).transpose()).data();
          check.equal([...new Set(sums)], [isFused ? -small * small : 0], dtype);
        }
      }, isFused);

      test("products of whole numbers are exact at ragged sizes", async () => {
        const random = check.random(5);
        for (const [m, k, n] of [[64, 16, 64], [67, 15, 45], [35, 77, 61], [33, 801, 39]]) {
          const [a, b] = [m * k, k * n].map((length) => Float64Array.from({ length }, () => Math.floor(17 * random()) - 8));
          const expected = Array.from({ length: m * n }, (_, at) => {
            const row = a.subarray(Math.floor(at / n) * k).subarray(0, k);
            return row.reduce((sum, value, step) => sum + value * b[step * n + (at % n)], 0);
          });
          for (const dtype of ["f32", "f64"]) {
            const product = ww.tensor(a, { shape: [m, k], dtype }).matmul(ww.tensor(b, { shape: [k, n], dtype }));
            check.close([...(await product.data())], expected, { relative: 0 }, `${m} × ${k} × ${n} in ${dtype}`);
          }
        }
      });
    },
    { modes: ["no adapter"] },
  );
}
