// The page's filters and spectrum, with pictures whose spectra are known.

import assert from "node:assert/strict";
import { counters, Demo, onThePage, press } from "./page-visitor.js";

const [DARK, BRIGHT] = [60, 200];

/** A PNG of grey waves that run `cycles` times across it. */
async function waves(page, width, height, cycles) {
  const address = await page.evaluate(
    ([width, height, cycles]) => {
      const canvas = Object.assign(document.createElement("canvas"), { width, height });
      const context = canvas.getContext("2d", { willReadFrequently: true });
      for (let x = 0; x < width; x++) {
        const grey = Math.round(127.5 + 127.5 * Math.cos((2 * Math.PI * cycles * x) / width));
        context.fillStyle = `rgb(${grey} ${grey} ${grey})`;
        context.fillRect(x, 0, 1, height);
      }
      return canvas.toDataURL();
    },
    [width, height, cycles],
  );
  return { name: "waves.png", mimeType: "image/png", buffer: Buffer.from(address.split(",")[1], "base64") };
}

async function pick(demo, file) {
  const [chooser] = await Promise.all([demo.page.waitForEvent("filechooser"), press(demo.section, "Open…")]);
  await chooser.setFiles(file);
}

/** Sends the file to the page in a `drop` or a `paste` event. */
function send(page, type, { name, mimeType, buffer }) {
  const dispatch = ([type, name, mimeType, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([Uint8Array.from(bytes)], name, { type: mimeType }));
    const [Kind, key] = type === "drop" ? [DragEvent, "dataTransfer"] : [ClipboardEvent, "clipboardData"];
    return document.body.dispatchEvent(new Kind(type, { [key]: data, bubbles: true, cancelable: true }));
  };
  return page.evaluate(dispatch, [type, name, mimeType, [...buffer]]);
}

const shown = (demo, size) => demo.section.locator(".workload", { hasText: `${size} pixels` }).waitFor();

/** The brightness of the canvas's own pixels, as `at(row, col)`, from a screenshot at its own size. */
async function pixels(demo) {
  await demo.rest();
  const canvas = demo.viewport.locator("canvas");
  const style = "#filters canvas { position: fixed; inset: 0; width: auto !important; height: auto !important }";
  const [width, height] = await canvas.evaluate((it) => [it.width, it.height]);
  const png = await demo.page.screenshot({ style, clip: { x: 0, y: 0, width, height } });
  const values = await demo.page.evaluate(async (bytes) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(bytes)]));
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d", { willReadFrequently: true });
    context.drawImage(image, 0, 0);
    const { data } = context.getImageData(0, 0, image.width, image.height);
    return Array.from({ length: data.length / 4 }, (_, at) => Math.max(...data.subarray(4 * at, 4 * at + 3)));
  }, [...png]);
  return { width, height, values, at: (row, col) => values[row * width + col] };
}

onThePage("the page's filters", (test, { backend, webgpu }) => {
  test("waves give two points in the spectrum, and each filter changes them", async (page) => {
    const demo = await Demo.show(page, "filters", backend);
    assert.match(await demo.section.locator(".source").textContent(), /fft\.fft2\(/);
    await pick(demo, await waves(page, 61, 45, 9));
    await shown(demo, "61 × 45");
    const [row, middle] = [22, 61 + 30];
    const plain = await pixels(demo);
    assert.deepEqual([plain.width, plain.height, plain.at(0, 0)], [122, 45, 255]);
    for (let offset = -30; offset <= 30; offset++) {
      const brightness = plain.at(row, middle + offset);
      assert.ok([0, 9].includes(Math.abs(offset)) ? brightness > BRIGHT : brightness < 2 * DARK, `${brightness} at ${offset}`);
      assert.ok(plain.at(row + 1, middle + offset) < DARK);
    }

    const { liveTensors } = await counters(page);
    const seen = new Set([String(plain.values)]);
    // SwiftShader compiles slowly, and the image family has run every filter on it.
    for (const name of [...(webgpu ? [] : ["Sharpen", "Edges", "Median", "Smooth", "Dilate"]), "Blur"]) {
      await press(demo.section, name);
      await demo.viewport.scrollIntoViewIfNeeded();
      const values = String((await pixels(demo)).values);
      assert.ok(!seen.has(values), `${name} shows a picture of its own`);
      seen.add(values);
    }
    await demo.section.getByRole("slider").fill("4");
    const blurred = await pixels(demo);
    assert.ok(Math.abs(blurred.at(row, 30) - 127.5) < 2, "a wide blur leaves the mean");
    assert.ok(blurred.at(row, middle) > BRIGHT && blurred.at(row, middle + 9) < plain.at(row, middle + 9) - 20);
    assert.equal(await demo.section.locator(".problem").textContent(), "");
    assert.equal((await counters(page)).liveTensors, liveTensors);
  });

  if (webgpu) return;

  test("a huge photo is shrunk, one pixel will do, and another file is refused", async (page) => {
    const demo = await Demo.show(page, "filters", "cpu");
    await press(demo.section, "Median");
    await pick(demo, await waves(page, 8000, 3000, 9));
    await shown(demo, "512 × 192");
    const isLeftToTheBrowser = await send(page, "drop", await waves(page, 1, 1, 0));
    assert.equal(isLeftToTheBrowser, false);
    await shown(demo, "1 × 1");
    await send(page, "paste", await waves(page, 3, 4000, 1));
    await shown(demo, "1 × 512");

    await send(page, "drop", { name: "<b>notes</b>.png", mimeType: "image/png", buffer: Buffer.from("no picture") });
    await demo.section.locator(".refusal", { hasText: "<b>notes</b>.png is not a picture" }).waitFor();
    await shown(demo, "1 × 512");
    await press(demo.section, "Reset");
    await demo.viewport.scrollIntoViewIfNeeded();
    await shown(demo, "512 × 384");
    assert.deepEqual(await demo.section.getByRole("alert").allTextContents(), ["", ""]);
  });

  test(
    "on a phone the spectrum goes under the picture",
    async (page) => {
      const demo = await Demo.show(page, "filters", "cpu");
      assert.deepEqual(await demo.viewport.locator("canvas").evaluate((it) => [it.width, it.height]), [512, 768]);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
    },
    { viewport: { width: 320, height: 640 }, hasTouch: true, isMobile: true },
  );
});
