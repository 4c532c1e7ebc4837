// Writes each op's TypeScript into src/generated/. Run alone, it checks that the rows can be read.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { tableRows } from "./rows.js";
import { SHARED } from "./types.js";

/** Names that a function may be exported as, but not declared with. */
const RESERVED = ["var", "delete"];

/** One list of parameters for each number of optional arguments that may come before the options. */
function signatures(positional, options) {
  const declare = ({ name, rust, type }) => `${rust.startsWith("Rest<") ? "..." : ""}${name}: ${type}`;
  const fields = options.map(({ name, type }) => `${name}?: ${type}`);
  const last = fields.length > 0 ? [`options?: { ${fields.join("; ")} }`] : [];
  const required = positional.filter(({ rust }) => !rust.startsWith("Option<")).length;
  return Array.from({ length: positional.length - required + 1 }, (_, extra) =>
    [...positional.slice(0, required + extra).map(declare), ...last].join(", "),
  );
}

/** The typed declarations of an op, and its body. Rust checks the arguments, so all are passed on. */
function definition({ name, path, doc, positional, options, result, family, row }, asMethod) {
  const isReserved = !asMethod && RESERVED.includes(name);
  const head = asMethod ? name : isReserved ? `function ${name}_` : `export function ${name}`;
  const parameters = positional.slice(asMethod ? 1 : 0);
  const comment = `/**\n${doc.replaceAll("*/", "* /").replace(/^/gm, " * ")}\n */`;
  const lines = signatures(parameters, options).map(
    (list) => `${comment}\n${head}(${list}): ${result};`,
  );
  const hasRest = positional.at(-1)?.rust.startsWith("Rest<");
  const fixed = hasRest ? parameters.slice(0, -1).map((parameter) => parameter.name) : [];
  const values = [...(asMethod ? ["this"] : []), ...fixed, hasRest ? "args" : "...args"];
  const accepted = [
    ...fixed.map((parameter) => `${parameter}: unknown`),
    "...args: readonly unknown[]",
  ];
  lines.push(
    `${head}(${accepted.join(", ")}): unknown { return apply("${path}", ${family}, ${row}, [${values.join(", ")}]); }`,
  );
  if (isReserved) lines.push(`export { ${name}_ as ${name} };`);
  return lines.join("\n");
}

/** Writes `src/generated`. */
export function generate() {
  const all = tableRows();
  const [rows, extras] = [all.filter((op) => op.isInLite), all.filter((op) => !op.isInLite)];
  const folder = new URL("../src/generated/", import.meta.url);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  const write = (file, parts) => {
    const body = parts.join("\n\n");
    const used = SHARED.filter((name) => name !== "Tensor" && new RegExp(`\\b${name}\\b`).test(body));
    const header = `// Generated from rust/ops/ by scripts/ops.js.
import { apply } from "../tensor.js";
import type { Tensor } from "../tensor.js";
import type { ${used.join(", ")} } from "../types.js";`;
    writeFileSync(new URL(`${file}.ts`, folder), `${header}\n\n${body}\n`);
  };
  const functionsOf = (namespace, ops = rows) =>
    ops.filter((op) => op.namespace === namespace).map((op) => definition(op, false));
  const namespacesOf = (ops) => [...new Set(ops.flatMap((op) => op.namespace ?? []))];
  const namespaces = namespacesOf(rows);
  for (const namespace of namespaces) write(namespace, functionsOf(namespace));
  // `src/index.ts` exports these in place of the lite package's namespaces.
  for (const namespace of namespacesOf(extras)) {
    const shared = namespaces.includes(namespace) ? [`export * from "./${namespace}.js";`] : [];
    write(`${namespace}-full`, [...shared, ...functionsOf(namespace, extras)]);
  }
  write("functions", [
    ...namespaces.map((namespace) => `export * as ${namespace} from "./${namespace}.js";`),
    ...functionsOf(undefined),
  ]);
  write("methods", [
    "/** The ops that are methods of a tensor. */\nexport abstract class Methods {",
    ...rows.filter((op) => op.isMethod).map((op) => definition(op, true)),
    "}",
  ]);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) generate();
