// The page's playground, its two buttons, and what it says before the package is built.

import assert from "node:assert/strict";
import { choose, counters, look, onThePage, press } from "./page-visitor.js";

const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };

/** Does `action` in the playground, and gives the text of each pane once the run has ended. */
async function outcome(section, action) {
  await action();
  await section.locator(".summary:not(:empty), .problem:not(:empty)").waitFor();
  const panes = ["result", "summary", "problem", "plan", "wgsl"];
  return Object.fromEntries(
    await Promise.all(
      panes.map(async (pane) => [pane, await section.locator(`.${pane}`).textContent()]),
    ),
  );
}

async function openPlayground(page, backend) {
  const section = page.locator("#playground");
  await outcome(section, () => choose(section, backend));
  const run = (source) =>
    outcome(section, async () => {
      await section.getByLabel("Expression").fill(source);
      await press(section, "Run");
    });
  return { section, run };
}

/** Presses a trial's button, and gives the report that its Copy button puts on the clipboard. */
async function report(page, id, button) {
  const section = page.locator(id);
  await section.scrollIntoViewIfNeeded();
  await press(section, button);
  await press(section, "Copy the report");
  await section.getByRole("button", { name: "Copied" }).waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

onThePage("the page's tools", (test, { backend, webgpu }) => {
  test("the playground shows values, a picture, the plan and the WGSL", async (page) => {
    const { section, run } = await openPlayground(page, backend);
    const shown = await run("const x = ww.tensor([[1, 2], [3, 4]]);\nx.square().sum({ axis: 1 })");
    assert.equal(shown.result, "[ 5. 25.]");
    assert.equal(shown.summary, "f32 [2] in 1 step");
    assert.match(shown.plan, new RegExp(`step 0 on ${backend}`));
    assert.match(shown.wgsl, webgpu ? /@compute/ : /needs no shader.*this browser lacks/);
    const { liveTensors } = await counters(page);

    await run("ww.colIndex([64, 64]).less(32).astype('f32')");
    const picture = await look(section.locator("canvas"));
    assert.ok(picture.at(0.4, 0.5) > 200 && picture.at(0.6, 0.5) < 25);

    for (const name of await section.locator(".presets button").allTextContents()) {
      const { problem } = await outcome(section, () => press(section, name));
      assert.match(
        problem,
        name === "A mistake" ? /^matmul: cannot multiply \[2, 3\] by \[4, 5\]/ : /^$/,
        name,
      );
    }
    assert.match((await run("ww.zeros([1e5, 1e5])")).problem, /at most/);
    if (webgpu)
      assert.match((await run("ww.tensor([1, 2], { dtype: 'f64' }).exp()")).wgsl, /declined/);
    assert.equal((await counters(page)).liveTensors, liveTensors);
  });

  if (webgpu) {
    test(
      "the check finds that the GPU agrees with the CPU",
      async (page) => {
        const text = await report(page, "#check", "Check my GPU");
        assert.match(text, /All \d{3} results agree between WebGPU \(software\) and the CPU/);
        assert.equal(await page.locator("#check .agrees").count(), 12);
      },
      CLIPBOARD,
    );

    test("the check and the benchmarks catch a GPU that computes wrongly", async (page) => {
      await page.evaluate(() => {
        const { getMappedRange } = GPUBuffer.prototype;
        GPUBuffer.prototype.getMappedRange = function (...range) {
          const bytes = getMappedRange.apply(this, range);
          new Uint8Array(bytes)[3] ^= 0x40;
          return bytes;
        };
      });
      for (const [id, button, sign, line] of [
        [
          "#check",
          "Check my GPU",
          ".differs",
          /add: 1 of 2479 differ; element 0 is 2 on the GPU, 0 on the CPU/,
        ],
        [
          "#bench",
          "Run the benchmarks",
          "td:text('failed')",
          /black-scholes +wgpu +failed: position 0 holds/,
        ],
      ]) {
        const section = page.locator(id);
        await press(section, button);
        await section.locator(sign).first().waitFor();
        await press(section, "Stop");
        await section.locator(".progress", { hasText: "Stopped" }).waitFor();
        assert.match(await section.locator(".report").textContent(), line);
      }
    });
  } else {
    test(
      "the check says that there is nothing to check",
      async (page) => {
        assert.match(
          await report(page, "#check", "Check my GPU"),
          /Nothing was checked: this browser has no WebGPU/,
        );
      },
      CLIPBOARD,
    );

    test("markup that is typed stays text, and the address is never run", async (page) => {
      const markup = "<img src=x onerror=globalThis.wasRun=true>";
      const script = encodeURIComponent("globalThis.wasRun=true");
      await page.goto(`${page.url()}?code=${script}#${script}`);
      const { section, run } = await openPlayground(page, backend);
      for (const source of [
        `"${markup}"`,
        `throw new Error("${markup}")`,
        `ww.ones([2]).astype("${markup}")`,
      ]) {
        assert.match((await run(source)).problem, /<img src=x/);
        assert.equal(await section.locator("img").count(), 0);
      }
      assert.match((await run(markup)).problem, /Unexpected token/);
      assert.equal(await page.evaluate(() => globalThis.wasRun), undefined);
    });

    test("the page names the command that builds it, only when a script is missing", async (page) => {
      assert.ok(await page.locator("#not-built").isHidden());
      for (const missing of ["**/web/demo/dist/**", "**/web/pkg/**"]) {
        await page.route(missing, (route) => route.fulfill({ status: 404 }));
        await page.reload();
        await page.locator("#not-built", { hasText: "npm run build" }).waitFor();
        assert.ok(await page.locator("#playground").isHidden());
        await page.unroute(missing);
      }
    });
  }

  test(
    "the benchmarks time every workload",
    async (page) => {
      const text = await report(page, "#bench", "Run the benchmarks");
      for (const name of ["black-scholes", "softmax", "n-body", "heat", "sgemm", "tiny"]) {
        for (const timed of new Set([backend, "cpu"]))
          assert.match(text, new RegExp(`^${name} +${timed} +[\\d.]+ [mµ]?s +median`, "m"));
      }
      assert.equal(
        await page.locator("#bench td", { hasText: /\d [mµ]?s/ }).count(),
        webgpu ? 12 : 6,
      );
    },
    CLIPBOARD,
  );
});
