// Declares a test for each archive of NumPy's and SciPy's results.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./browser.js";

/** `test` is that of `inChromium`. */
export function testFamilies(test) {
  const run = async (family) => (await import("/web/test/support/expected.js")).checkFamily(family);
  for (const file of readdirSync(join(ROOT, "tests/fixtures/cases"))) {
    const family = /^([a-z]\w*)\.py$/.exec(file)?.[1];
    if (family) test(`${family} agrees with NumPy and SciPy`, run, family);
  }
}
