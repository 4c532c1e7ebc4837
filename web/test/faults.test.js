// The fault cases that JavaScript's ops can express.

import { FAULTS } from "./cases/faults.js";
import { inChromium } from "./support/browser.js";

inChromium("fault cases", (test) => {
  const run = async (name) => (await import("/web/test/cases/faults.js")).FAULTS[name]();
  for (const name of Object.keys(FAULTS)) test(name, run, name);
});
