// all-MiniLM-L6-v2 against ONNX Runtime, and downloads that go wrong.
//
// It needs a Python with onnxruntime and huggingface_hub: `python3`, or the one that PYTHON names.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { ROOT, inChromium } from "./support/browser.js";

const script = join(ROOT, "bench/minilm_cases.py");
const { model, cases } = JSON.parse(execFileSync(process.env.PYTHON ?? "python3", [script]));

const routes = {
  "/minilm.onnx": model,
  "/cut.onnx": (_, response) =>
    response.writeHead(200, { "Content-Length": 1000 }).write("ab", () => response.destroy()),
  "/endless.onnx": (_, response) => response.writeHead(200, { "Content-Type": "application/octet-stream" }).write("ab"),
};

const declare = (test) => {
  test("a download that fails, or is no model, is an error", async () => {
    await check.rejects(
      ww.onnx.load("/missing.onnx"),
      "onnx.load: cannot download /missing.onnx: the server answered 404",
    );
    await check.rejects(ww.onnx.load("/cut.onnx"), /^onnx.load: cannot download \/cut.onnx/);
    await check.rejects(ww.onnx.load("/web/README.md"), /^onnx.load: cannot read the data as an ONNX model/);
    await check.rejects(ww.onnx.load(7), /^onnx.load: `bytes` is 7/);
    await check.rejects(ww.onnx.load("/minilm.onnx", { progress() {} }), /^onnx.load: unknown option `progress`/);
    const abort = new AbortController();
    const onProgress = (loaded, total) => abort.abort(new Error(`stopped at ${loaded} of ${total}`));
    await check.rejects(
      ww.onnx.load("/endless.onnx", { onProgress, signal: abort.signal }),
      "stopped at 2 of undefined",
    );
  });

  test(
    "all-MiniLM-L6-v2 is within 1e-4 of ONNX Runtime",
    async (cases) => {
      const progress = [];
      const model = await ww.onnx.load(new URL("/minilm.onnx", location), { onProgress: (...at) => progress.push(at) });
      check.ok(progress.length > 1 && progress.at(-1)[0] === progress[0][1], "progress must end at the total");
      check.equal(model.inputs[0], { name: "input_ids", dtype: "i64", shape: ["batch_size", "sequence_length"] });
      await check.rejects(model.run({}), /^run: model input "input_ids" is missing/);
      let worst = 0;
      for (const { inputs, output } of cases) {
        const entries = Object.entries(inputs).map(([name, ids]) => [name, ww.tensor(ids, { dtype: "i64" })]);
        const { last_hidden_state: hidden } = await model.run(Object.fromEntries(entries));
        await check.values(hidden, output, { relative: 0, absolute: 1e-4 });
        const expected = output.flat(2);
        (await hidden.data()).forEach((value, at) => (worst = Math.max(worst, Math.abs(value - expected[at]))));
      }
      model.dispose();
      await check.rejects(model.run({}), "run: the model has been disposed");
      return `the largest error is ${worst.toExponential(1)}`;
    },
    cases,
  );
};

inChromium("ONNX", declare, { routes });
