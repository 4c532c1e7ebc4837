// Clicks through examples/wasm-app, and checks what is on the screen. Its README says how to build it.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { ROOT, inChromium } from "./support/browser.js";

/** Magma's last, middle and first colours, from matplotlib. */
const [CREST, LEVEL, TROUGH] = [[252, 253, 191], [183, 55, 121], [0, 0, 4]];

inChromium("the Rust example", (_, mode) => {
  it("adds a drop at a click, and starts again at the button", async () => {
    assert.ok(existsSync(join(ROOT, "examples/wasm-app/pkg")), "build examples/wasm-app first");
    const page = await mode.session.open(`/examples/wasm-app/?backend=${mode.init.backend ?? "auto"}`);
    const canvas = page.locator("canvas");

    async function expectPicture(drops, points) {
      await page.getByText(`Drops: ${drops}. Device: ${mode.backend}`).waitFor();
      const colours = await page.evaluate(async ([png, places]) => {
        const { width, pixels } = await (await import("/web/test/support/pictures.js")).decodePng(png);
        return places.map(([x, y]) => pixels.slice(4 * (y * width + x)).slice(0, 3));
      }, [(await canvas.screenshot()).toString("base64"), points]);
      points.forEach(([x, y, expected], at) => {
        // Two waves that cancel leave the water on the border between two colours.
        const isClose = expected.every((byte, channel) => Math.abs(byte - colours[at][channel]) <= 2);
        assert.ok(isClose, `with ${drops} drops, (${x}, ${y}) is ${colours[at]}, not ${expected}`);
      });
    }

    // The first drop is at (240, 160), and its crests are 24 pixels apart.
    const oneDrop = [[240, 160, CREST], [252, 160, TROUGH], [288, 160, CREST]];
    await expectPicture(1, oneDrop);
    // Half a wavelength from the first, so along their line the two cancel.
    await canvas.click({ position: { x: 228, y: 160 } });
    await expectPicture(2, [[252, 160, LEVEL], [288, 160, LEVEL]]);
    await page.getByRole("button").click();
    await expectPicture(1, oneDrop);
    assert.deepEqual(page.problems, []);
  });
});
