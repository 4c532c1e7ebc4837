// The package as a user gets it: packed, and installed in an empty folder.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { build, createServer, preview } from "vite";
import { ROOT, launch } from "./support/browser.js";

/** What the README says that its example prints. */
const PRINTED = "[10.  5. 10.]";

describe("the tarball", () => {
  const root = mkdtempSync(join(tmpdir(), "warpweft-"));
  const run = (program, ...args) => execFileSync(program, args, { cwd: root, encoding: "utf8", stdio: "pipe" }).trim();
  const local = { host: "127.0.0.1", port: 0 };
  let session;

  before(async () => {
    writeFileSync(join(root, "package.json"), '{ "type": "module" }');
    run("npm", "install", "--offline", "--no-audit", `./${run("npm", "pack", join(ROOT, "web/pkg"))}`);
    const readme = readFileSync(join(root, "node_modules/warpweft/README.md"), "utf8");
    const example = /```js\n(.*?)```/s.exec(readme)[1];
    assert.ok(example.includes(`// ${PRINTED}`));
    writeFileSync(join(root, "main.js"), example);
    writeFileSync(join(root, "lite.js"), example.replace('"warpweft"', '"warpweft/lite"'));
    writeFileSync(join(root, "index.html"), '<script type="module" src="/main.js"></script>');
    session = await launch({ webgpu: false });
  });

  after(async () => {
    await session?.close();
    rmSync(root, { recursive: true });
  });

  async function expectExampleAt(server) {
    try {
      const page = await session.open();
      const printed = page.waitForEvent("console", (message) => message.text() === PRINTED);
      await page.goto(server.resolvedUrls.local[0]);
      await printed.catch((error) => assert.fail(`${error}\n${page.problems}`));
      await page.close();
    } finally {
      await server.close();
    }
  }

  it("runs the README's example in Node, in both builds", () => {
    assert.equal(run(process.execPath, "main.js"), PRINTED);
    assert.equal(run(process.execPath, "lite.js"), PRINTED);
  });

  it("runs it under Vite's development server", async () => {
    await expectExampleAt(await (await createServer({ root, server: local, logLevel: "warn" })).listen());
  });

  it("runs it in a page that Vite built", async () => {
    await build({ root, logLevel: "warn" });
    await expectExampleAt(await preview({ root, preview: local, logLevel: "warn" }));
  });

  it("has declarations that allow good calls and refuse bad ones", () => {
    copyFileSync(join(ROOT, "web/test/cases/usage.ts"), join(root, "usage.ts"));
    const flags = ["--noEmit", "--strict", "--target", "es2022", "--module", "nodenext", "usage.ts"];
    assert.equal(run(process.execPath, join(ROOT, "web/node_modules/typescript/bin/tsc"), ...flags), "");
  });
});
