// The page's semantic search, against Python's tokenizers and ONNX Runtime.
//
// The model comes from Python's download cache: the page's requests are redirected to it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createReadStream, statSync } from "node:fs";
import { join } from "node:path";
import { choose, counters, onThePage, press } from "./page-visitor.js";
import { ROOT } from "./support/browser.js";

const QUERY = "What shall I eat?";
const SENTENCES = [
  "The train to Zürich leaves at 9:05.",
  "CRÈME brûlée is a naïve cook's first dessert, 美味!",
  "<img src=x onerror=globalThis.wasRun=true> Soup for lunch.",
  "Interest rates rose again.",
  "Unbelievably overcooked vegetables 🥦 were served for dinner.",
  "Stars twinkle.",
];
/** It has more tokens than the model takes. */
const LONG = `We ate ${"bread and cheese and ".repeat(40)}then went sailing.`;

const script = join(ROOT, "bench/search_cases.py");
const input = JSON.stringify([QUERY, ...SENTENCES, LONG]);
const reference = JSON.parse(execFileSync(process.env.PYTHON ?? "python3", [script], { input }));

const OPEN = { "Access-Control-Allow-Origin": "*" };
const send = (file) => (_, response) =>
  createReadStream(file).pipe(response.writeHead(200, { ...OPEN, "Content-Length": statSync(file).size }));
const routes = {
  "/tokenizer.json": send(reference.tokenizer),
  "/model.onnx": send(reference.model),
  "/stalled": (_, response) =>
    response.writeHead(200, { ...OPEN, "Content-Length": 9e7 }).write(new Uint8Array(3e6)),
};

/** Sends the page's requests for the hub to this server. `hub.model` may answer for the model. */
async function openSearch(page) {
  const redirect = (route, path) =>
    route.fulfill({ status: 302, headers: { ...OPEN, Location: new URL(path, page.url()).href } });
  const hub = { requests: 0, redirect, model: (route) => redirect(route, "/model.onnx") };
  await page.route("https://huggingface.co/**", (route) => {
    hub.requests++;
    const file = route.request().url().split("/Xenova/all-MiniLM-L6-v2/resolve/main/")[1];
    return file === "onnx/model.onnx" ? hub.model(route) : redirect(route, `/${file}`);
  });
  await page.reload();
  await page.locator("#status", { hasText: "Running on" }).waitFor();
  const section = page.locator("#search");
  const search = async (text) => {
    await section.getByLabel("Your text").fill(text);
    await section.getByLabel("What to look for").fill(QUERY);
    await section.getByLabel("What to look for").press("Enter");
    await section.locator(".matches:not(:empty), .problem:not(:empty)").waitFor();
    return section.locator(".problem").textContent();
  };
  return { hub, section, search };
}

async function assertRanked(section, sentences) {
  const scored = sentences.map((sentence, at) => [sentence, reference.cosines[at]]);
  const best = scored.sort((a, b) => b[1] - a[1]).slice(0, 5);
  assert.deepEqual(await section.locator(".sentence").allTextContents(), best.map(([sentence]) => sentence));
  const cosines = await section
    .locator(".matches li")
    .evaluateAll((items) => items.map((item) => item.style.getPropertyValue("--cosine")));
  cosines.forEach((cosine, rank) =>
    assert.ok(Math.abs(cosine - Math.max(best[rank][1], 0)) < 1e-4, `${cosine} for ${best[rank]}`));
}

const declare = (test, { backend, webgpu }) => {
  test("it downloads on request, and ranks as ONNX Runtime does", async (page) => {
    const { hub, section, search } = await openSearch(page);
    await choose(section, backend);
    assert.equal(hub.requests, 0);
    // A software adapter is slow, so it gets one short batch.
    const sentences = SENTENCES.slice(0, webgpu ? 1 : undefined);
    assert.equal(await search(sentences.join("\n")), "");
    await assertRanked(section, sentences);
    assert.match(await section.locator(".progress").textContent(), webgpu ? /on WebGPU/ : /on CPU/);
    if (webgpu) return;

    const { liveTensors } = await counters(page);
    assert.equal(await search([...SENTENCES, "", LONG, LONG].join("\n")), "");
    await assertRanked(section, [...SENTENCES, LONG]);
    assert.deepEqual([hub.requests, (await counters(page)).liveTensors], [2, liveTensors]);
    assert.equal(await section.locator("img").count(), 0);
  });

  if (webgpu) return;
  test("a bad text or download is explained, and a download can be stopped", async (page) => {
    const { hub, section, search } = await openSearch(page);
    assert.match(await search(" \n"), /no text/);
    assert.match(await search("a".repeat(200_001)), /limit of 200,000 characters/);
    assert.equal(hub.requests, 0);
    for (const [model, reason] of [
      [(route) => route.abort(), /cannot download/],
      [(route) => route.fulfill({ status: 503, headers: OPEN }), /answered 503/],
      [(route) => route.fulfill({ body: "<html>Sign in</html>", headers: OPEN }), /as an ONNX model/],
    ]) {
      hub.model = model;
      assert.match(await search("Hello."), new RegExp(`^The model did not load.*${reason.source}`));
    }
    hub.model = (route) => hub.redirect(route, "/stalled");
    await section.getByRole("button", { name: /^Download/ }).click();
    await section.getByText("Downloaded 3 of 90 MB").waitFor();
    await press(section, "Stop");
    await section.getByText("Stopped.").waitFor();
  });
};

onThePage("the page's search", declare, { routes });
