// Runs the benchmarks in Chromium beside the peers, and prints Markdown tables of the ratios.
//
// Usage: npm run bench -- [--model MODEL.onnx] [--seconds N] [--only cpu|wgpu]

import { existsSync } from "node:fs";
import { cpus } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { launch } from "../../../web/test/support/browser.js";
import type { Backend } from "./engine.js";
import type { EngineName, Timing } from "./page.js";
import { printTable } from "./table.js";
import type { Row } from "./table.js";
import type { WORKLOADS } from "./workloads.js";

type Session = Awaited<ReturnType<typeof launch>>;
type Case = [name: keyof typeof WORKLOADS, length: number, target: number];

const PAGE = "/bench/web/";
const STARTS = 3;
const MODEL_ENGINES: EngineName[] = ["ONNX Runtime Web", "Warpweft"];

const SECTIONS: Record<Backend, { title: string; engines: EngineName[]; cases: Case[] }> = {
  cpu: {
    title: "WebAssembly, one thread",
    engines: ["Warpweft", "jax-js", "TensorFlow.js", "ONNX Runtime Web"],
    cases: [["black-scholes", 2 ** 22, 3], ["softmax", 4096, 1.2], ["sgemm", 1024, 1.2]],
  },
  wgpu: {
    title: "WebGPU on SwiftShader",
    engines: ["Warpweft", "jax-js", "TensorFlow.js"],
    cases: [["black-scholes", 2 ** 20, 1], ["softmax", 1024, 1], ["n-body", 1024, 1], ["sgemm", 512, 1]],
  },
};

const { values: options } = parseArgs({
  options: { model: { type: "string" }, seconds: { type: "string", default: "4" }, only: { type: "string" } },
});
const seconds = Number(options.seconds);
const model = options.model && resolve(process.env.INIT_CWD ?? ".", options.model);
if (!(seconds >= 0)) throw new Error(`--seconds is ${options.seconds}, but must be a number`);
if (model && !existsSync(model)) throw new Error(`--model: there is no file ${model}`);
if (options.only && !(options.only in SECTIONS)) throw new Error(`--only is ${options.only}, but must be cpu or wgpu`);

async function modelRows(session: Session): Promise<Row[]> {
  const page = await session.open(PAGE);
  const timings = await page.evaluate((given) => window.bench.model(...given), [MODEL_ENGINES, seconds] as const);
  await page.close();
  const starts = MODEL_ENGINES.map((engine): Timing => ({ engine, times: [] }));
  for (let round = 0; round < STARTS; round++) {
    for (const { engine, times } of starts) {
      const fresh = await session.open(PAGE);
      times.push(await fresh.evaluate((name) => window.bench.start(name), engine));
      await fresh.close();
    }
  }
  return [
    { name: "`minilm`", size: "1 × 128 tokens", target: 1.2, timings },
    { name: "Start, and load that model", size: "", target: 5, timings: starts },
  ];
}

/** The sum of each engine's first calls, which compile its shaders. */
function firstCalls(rows: Row[], engines: EngineName[]): Row {
  const sum = (at: number) => rows.reduce((total, { timings }) => total + (timings[at].first ?? NaN), 0);
  return { name: "First calls, summed", size: "", target: 1, timings: engines.map((engine, at) => ({ engine, times: [sum(at)] })) };
}

async function measure(session: Session, backend: Backend): Promise<Row[]> {
  const { engines, cases } = SECTIONS[backend];
  const [page, rows] = [await session.open(PAGE), [] as Row[]];
  for (const [name, length, target] of cases) {
    console.error(`${backend}: ${name}`);
    const given = [name, length, backend, engines, seconds] as const;
    rows.push({ name: `\`${name}\``, target, ...(await page.evaluate((it) => window.bench.workload(...it), given)) });
  }
  await page.close();
  if (backend === "wgpu") rows.push(firstCalls(rows, engines));
  else if (model) rows.push(...(await modelRows(session)));
  else console.error("minilm is not measured: give --model");
  return rows;
}

for (const backend of ["cpu", "wgpu"] as const) {
  if (options.only && options.only !== backend) continue;
  const session = await launch({ webgpu: backend === "wgpu", routes: { "/model.onnx": model } });
  try {
    const rows = await measure(session, backend);
    console.log(`${SECTIONS[backend].title}: Chromium ${session.browser.version()}, ${cpus().length} × ${cpus()[0].model}\n`);
    printTable(rows, SECTIONS[backend].engines);
    if (rows.some(({ timings }) => timings.some(({ engine, isWrong }) => engine === "Warpweft" && isWrong))) process.exitCode = 1;
  } finally {
    await session.close();
  }
}
