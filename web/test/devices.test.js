// How `init` chooses, switches and recovers, in a page and in a worker.

import { inChromium } from "./support/browser.js";

inChromium("devices", (test, mode) => {
  test("a call before init, and a failed download of the engine, are errors that init mends", async () => {
    const fresh = await import("/web/pkg/lite.js?unloaded");
    check.throws(() => fresh.zeros([1]), "zeros: call `await init()` first");
    check.throws(() => fresh.info(), "info: call `await init()` first");
    const double = fresh.compile((x) => x.mul(2));
    await check.rejects(fresh.init({ wasm: "/missing.wasm" }), /^init: cannot load \/missing.wasm: .*404/);
    await check.rejects(fresh.init({ wasm: new Uint8Array(8) }), /^init: cannot load the given `wasm`/);
    await fresh.init({ wasm: await (await fetch("/web/pkg/lite.wasm")).arrayBuffer() });
    await check.values(double(21), 42);
    check.equal(
      Object.keys(ww).filter((name) => !(name in fresh)),
      ["linalg", "onnx", "safetensors"],
    );
    check.throws(() => ww.exp(fresh.ones([1])), /^exp: `x` is a Tensor object/);
  });

  test(
    "a worker computes on the same backend",
    async (options) => {
      const source = `import * as ww from "${location.origin}/web/pkg/lite.js";
      const { backend } = await ww.init(${JSON.stringify(options)});
      postMessage([backend, await ww.arange(5).square().sum().item()]);`;
      const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })), {
        type: "module",
      });
      const { data } = await new Promise((onmessage, onerror) => Object.assign(worker, { onmessage, onerror }));
      worker.terminate();
      check.equal([data, crossOriginIsolated], [[ww.info().backend, 30], false]);
    },
    mode.init,
  );

  if (!mode.webgpu) {
    test("with no adapter, init says why it took the CPU, and wgpu by name fails", async () => {
      check.ok(ww.info().reason.includes("no WebGPU adapter"), ww.info().reason);
      check.equal(ww.info().details.simd, "simd128");
      await check.rejects(ww.init({ backend: "wgpu" }), /^init: .* no WebGPU adapter/);
      await check.values(ww.arange(3).sum(), 3);
    });
    return;
  }

  test("a software adapter is taken only by name, and a hardware one by default", async () => {
    check.ok(ww.info().device.includes("swiftshader"), ww.info().device);
    const { backend, reason } = await ww.init();
    check.ok(backend === "cpu" && reason.includes("software"), reason);
    const flag = Object.getOwnPropertyDescriptor(GPUAdapterInfo.prototype, "isFallbackAdapter");
    Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { ...flag, get: () => false });
    const fresh = await import("/web/pkg/lite.js?hardware");
    const chosen = await fresh.init();
    Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", flag);
    check.equal([chosen.backend, chosen.reason], ["wgpu", "WebGPU has a hardware adapter"]);
  });

  test("tensors and pipelines outlive a switch of backend", async () => {
    const onGpu = ww.tensor([1, 2]).mul(2).eval();
    const { pipelinesCompiled } = ww.counters();
    await ww.init({ backend: "cpu" });
    const onCpu = onGpu.add(1).eval();
    await ww.init({ backend: "wgpu" });
    await check.values(onCpu.mul(3), [9, 15]);
    check.equal(ww.counters().pipelinesCompiled, pipelinesCompiled);
  });

  test("f64 is an error in strict mode, and otherwise runs on the CPU with a reason", async () => {
    const sum = ww.tensor([0.1, 0.2], { dtype: "f64" }).sum();
    await check.rejects(sum.item(), /^item: wgpu declined .* strict mode/);
    await ww.init({ backend: "wgpu" });
    const [step] = sum.explain().steps;
    check.equal(
      [step.backend, step.declined[0].backend, step.declined[0].reason.includes("f64")],
      ["cpu", "wgpu", true],
    );
    check.equal(await sum.astype("f32").mul(2).item(), Math.fround(0.6));
  });

  test("a lost device rejects pending reads, and init recovers", async () => {
    const { requestDevice } = GPUAdapter.prototype;
    let device;
    GPUAdapter.prototype.requestDevice = async function (descriptor) {
      return (device = await requestDevice.call(this, descriptor));
    };
    const fresh = await import("/web/pkg/lite.js?lost");
    await fresh.init({ backend: "wgpu" });
    GPUAdapter.prototype.requestDevice = requestDevice;
    const input = fresh.tensor([1, 2]);
    const double = fresh.compile((x) => x.mul(2));
    const stranded = double(input);
    const pending = input.add(1).data();
    device.destroy();
    await check.rejects(pending, /^data: the wgpu device failed/);
    await device.lost;
    await check.rejects(input.exp().data(), /device was lost/);
    await check.rejects(fresh.synchronize(), /device was lost/);
    await fresh.init({ backend: "wgpu", strict: true });
    await check.values(double(input), [2, 4]);
    await check.rejects(stranded.add(1).data(), /device was lost/);
  });
});
