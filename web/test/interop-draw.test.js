// `draw` and `toRgba`, with the pixels checked.

import { inChromium } from "./support/browser.js";

inChromium("drawing", (test, mode) => {
  test("every pixel lands in its place, on both kinds of canvas and at each new size", async () => {
    const { drawn } = await import("/web/test/support/pictures.js");
    const next = check.random(1);
    for (const canvas of [document.createElement("canvas"), new OffscreenCanvas(1, 1)]) {
      for (const [height, width] of [[3, 5], [67, 1], [1, 1], [40, 131]]) {
        const rgb = Uint8Array.from({ length: height * width * 3 }, () => next() * 256);
        const expected = [...rgb].flatMap((byte, at) => (at % 3 === 2 ? [byte, 255] : [byte]));
        check.equal(await drawn(ww.tensor(rgb, { shape: [height, width, 3] }), canvas), expected);
        check.equal([canvas.height, canvas.width], [height, width]);
      }
    }
  });

  test("values go through matplotlib's colormaps, and NaN is transparent", async () => {
    const { drawn } = await import("/web/test/support/pictures.js");
    const [x, canvas] = [ww.tensor([[-1, 3, NaN, 1.005]]), new OffscreenCanvas(1, 1)];
    const cases = [
      [undefined, [68, 1, 84, 255, 253, 231, 37, 255, 0, 0, 0, 0, 33, 145, 140, 255]],
      [{ colormap: "magma" }, [0, 0, 4, 255, 252, 253, 191, 255, 0, 0, 0, 0, 183, 55, 121, 255]],
      [{ colormap: "gray", min: 0, max: 4 }, [0, 0, 0, 255, 192, 192, 192, 255, 0, 0, 0, 0, 64, 64, 64, 255]],
    ];
    for (const [options, expected] of cases) {
      check.equal(await drawn(x, canvas, options), expected);
      check.equal([...(await ww.toRgba(x, options).data())], expected);
    }
    // A canvas stores colours multiplied by their alpha, which rounds them.
    check.close(await drawn(ww.tensor([[[1, 0.4, 0, 0.5]]]), canvas), [255, 102, 0, 128], { absolute: 1 });
  });

  test("an animation reads nothing back, and creates nothing after its first frames", async () => {
    const canvas = document.body.appendChild(document.createElement("canvas"));
    const frame = (time) => ww.scope(() => ww.draw(ww.colIndex([64, 96]).mul(0.1).add(time + 0.25).sin(), canvas));
    const { readbacks } = ww.counters();
    for (let time = 0; time < 3; time++) await frame(time);
    const before = ww.counters();
    for (let time = 3; time < 23; time++) await Promise.all([frame(time), new Promise(requestAnimationFrame)]);
    const after = ww.counters();
    check.ok(after.dispatches >= before.dispatches + 20, "each frame computes");
    check.ok(after.liveTensors <= before.liveTensors, "no tensor is left behind");
    if (ww.info().backend !== "wgpu") return;
    check.equal(after.readbacks, readbacks, "readbacks:");
    for (const name of ["pipelinesCompiled", "buffersCreated"]) check.equal(after[name], before[name], `${name}:`);
  });

  test("f64 values are drawn, with the CPU's help where WebGPU declines them", async (backend) => {
    const { pixelsOf } = await import("/web/test/support/pictures.js");
    await ww.init({ backend });
    const canvas = new OffscreenCanvas(1, 1);
    await ww.draw(ww.tensor([[1e12, 1e12 + 1]], { dtype: "f64" }), canvas, { colormap: "gray" });
    check.equal(pixelsOf(canvas), [0, 0, 0, 255, 255, 255, 255, 255]);
  }, mode.backend);

  test("a bad call names its cause, and leaves the canvas as it was", async () => {
    const { drawn } = await import("/web/test/support/pictures.js");
    const [x, canvas, taken] = [ww.ones([1, 1, 3]), new OffscreenCanvas(7, 7), new OffscreenCanvas(1, 1)];
    taken.getContext(ww.info().backend === "wgpu" ? "2d" : "bitmaprenderer");
    const transferred = document.createElement("canvas");
    transferred.transferControlToOffscreen();
    const disposed = ww.ones([2, 2]);
    disposed.dispose();
    const cases = [
      [[ww.ones([5]), canvas], /^draw: got the shape \[5\], but needs \[height, width\]/],
      [[ww.ones([2, 0]), canvas], /at least one pixel/],
      [[ww.ones([1, 100_000]), canvas], /^draw: got the shape \[1, 100000\], but needs at most \d+ pixels a side/],
      [[disposed, canvas], /^draw: `x` is .* still in use/],
      [[x, document.body], /^draw: `canvas` is .* a <canvas> or an OffscreenCanvas/],
      [[x, null], /^draw: `canvas` is null/],
      [[x, taken], /^draw: `canvas` is tied to a context other than/],
      [[x, transferred], /^draw: `canvas` is unusable/],
      [[x, canvas, { colormap: "jet" }], /^draw: `colormap` is "jet"/],
      [[x, canvas, { colour: 1 }], /unknown option `colour`/],
      [[ww.ones([2, 2]), canvas, { min: 2, max: 1 }], /`min` is 2.0, but must be at most `max`/],
    ];
    for (const [values, expected] of cases) await check.rejects(ww.draw(...values), expected);
    check.equal([canvas.width, canvas.height], [7, 7]);
    check.equal(await drawn(x, canvas), [255, 255, 255, 255]);
  });

  if (mode.backend !== "wgpu") return;

  test("a lost device rejects a drawing, and the canvas works again after init", async () => {
    const { drawn } = await import("/web/test/support/pictures.js");
    const [canvas, device] = [new OffscreenCanvas(1, 1), ww.gpuDevice()];
    await ww.draw(ww.zeros([1, 1, 3]), canvas);
    device.destroy();
    await device.lost;
    await check.rejects(ww.draw(ww.zeros([1, 1, 3]), canvas), /^draw: .*the device was lost/);
    await ww.init({ backend: "wgpu" });
    check.equal(await drawn(ww.tensor([[[1, 0, 1]]]), canvas), [255, 0, 255, 255]);
  });
});
