// Reads the table in rust/ops.rs and the library's doc comments, and writes each op's TypeScript.

import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";

const web = new URL("../", import.meta.url);
const read = (path) => readFileSync(new URL(path, web), "utf8").replaceAll("\r\n", "\n");

/** The TypeScript for each type in rust/decode.rs whose name differs. */
const TYPES = {
  bool: "boolean",
  f64: "number",
  i64: "number",
  isize: "number",
  usize: "number",
  Condition: "Tensor",
};
/** An op is a method too if its first argument is one of these. */
const RECEIVERS = ["Tensor", "Operand", "Condition"];
/** Names that a function may be exported as, but not declared with. */
const RESERVED = ["var"];

export const camelCase = (name) => name.replace(/_(.?)/g, (_, letter) => letter.toUpperCase());

/** The first paragraph of the docs of each public function in the library's `impl Tensor` blocks. */
export function rustOps() {
  const files = readdirSync(new URL("../src", web), { recursive: true }).filter((name) =>
    name.endsWith(".rs"),
  );
  const blocks = files.flatMap(
    (file) => read(`../src/${file}`).match(/^impl Tensor \{$.*?^\}/gms) ?? [],
  );
  const functions = blocks
    .join("\n")
    .matchAll(/((?:^ *\/\/\/.*\n)*)(?: *#\[.*\n)* *pub (?:async )?fn (\w+)/gm);
  const summary = (comment) =>
    comment
      .replace(/^ *\/\/\/ ?/gm, "")
      .split("\n\n")[0]
      .trim();
  return new Map(Array.from(functions, ([, comment, name]) => [name, summary(comment)]));
}

function parseParameters(list = "") {
  return list
    .split(", ")
    .filter(Boolean)
    .map((parameter) => {
      const [name, type] = parameter.split(": ");
      return { name: camelCase(name), type };
    });
}

/** The table's rows, in order. Each has the docs written above it, or else the Rust op's. */
export function tableRows() {
  const docs = rustOps();
  const table = /^ops! \{\n(.*?)^\}/ms.exec(read("rust/ops.rs"))[1];
  const rows = [];
  let written = [];
  for (const line of table.split("\n").map((text) => text.trim())) {
    if (line.startsWith("///")) written.push(line.slice(4));
    if (line === "" || line.startsWith("//")) continue;
    const match = /^(\w+)\(([^;)]*)(?:; ([^)]*))?\)(?: => .*)?;$/.exec(line);
    if (!match) throw new Error(`rust/ops.rs: cannot read the row \`${line}\``);
    const [, name, positional, options] = match;
    const doc = written.join("\n") || docs.get(name);
    if (!doc) throw new Error(`rust/ops.rs: \`${name}\` is no Rust op, so it needs a /// comment`);
    rows.push({
      name: camelCase(name),
      doc: doc.replace(
        /\[`(?:Tensor::)?(\w+)`\]|`(\w+_\w+)`/g,
        (_, link, word) => `\`${camelCase(link ?? word)}\``,
      ),
      positional: parseParameters(positional),
      options: parseParameters(options),
    });
    written = [];
  }
  return rows;
}

function typeScript(type) {
  const [, wrapper, inner] = /^(\w+)<(.*)>$/.exec(type) ?? [];
  if (wrapper === "Option") return typeScript(inner);
  if (wrapper) return `readonly ${typeScript(inner)}[]`;
  return TYPES[type] ?? type;
}

/** One list of parameters for each number of optional arguments that may come before the options. */
function signatures(positional, options) {
  const declare = ({ name, type }) =>
    `${type.startsWith("Rest<") ? "..." : ""}${name}: ${typeScript(type)}`;
  const fields = options.map(({ name, type }) => `${name}?: ${typeScript(type)}`);
  const last = fields.length > 0 ? [`options?: { ${fields.join("; ")} }`] : [];
  const required = positional.filter(({ type }) => !type.startsWith("Option<")).length;
  return Array.from({ length: positional.length - required + 1 }, (_, extra) =>
    [...positional.slice(0, required + extra).map(declare), ...last].join(", "),
  );
}

/** The typed declarations of an op, and its body. Rust checks the arguments, so all are passed on. */
function definition({ name, doc, positional, options }, row, isMethod) {
  const head = isMethod
    ? name
    : RESERVED.includes(name)
      ? `function ${name}_`
      : `export function ${name}`;
  const parameters = positional.slice(isMethod ? 1 : 0);
  const comment = `/**\n${doc.replace(/^/gm, " * ")}\n */`;
  const lines = signatures(parameters, options).map(
    (list) => `${comment}\n${head}(${list}): Tensor;`,
  );
  const hasRest = positional.at(-1)?.type.startsWith("Rest<");
  const fixed = hasRest ? parameters.slice(0, -1).map((parameter) => parameter.name) : [];
  const values = [...(isMethod ? ["this"] : []), ...fixed, hasRest ? "args" : "...args"];
  const accepted = [
    ...fixed.map((parameter) => `${parameter}: unknown`),
    "...args: readonly unknown[]",
  ];
  lines.push(
    `${head}(${accepted.join(", ")}): Tensor { return apply("${name}", ${row}, [${values.join(", ")}]); }`,
  );
  if (!isMethod && RESERVED.includes(name)) lines.push(`export { ${name}_ as ${name} };`);
  return lines.join("\n");
}

/** Writes `src/generated`. */
export function generate() {
  const rows = tableRows();
  const header = `// Generated from rust/ops.rs by scripts/ops.js.
import { apply } from "../tensor.js";
import type { Tensor } from "../tensor.js";
import type { Axes, DType, IndexMode, Indices, Operand, Scalar, SliceItem } from "../types.js";
`;
  const functions = rows.map((op, row) => definition(op, row, false));
  const methods = rows.flatMap((op, row) =>
    RECEIVERS.includes(op.positional[0].type) ? [definition(op, row, true)] : [],
  );
  mkdirSync(new URL("src/generated", web), { recursive: true });
  writeFileSync(
    new URL("src/generated/functions.ts", web),
    `${header}\n${functions.join("\n\n")}\n`,
  );
  writeFileSync(
    new URL("src/generated/methods.ts", web),
    `${header}\n/** The ops that are methods of a tensor. */\nexport abstract class Methods {\n${methods.join("\n\n")}\n}\n`,
  );
}
