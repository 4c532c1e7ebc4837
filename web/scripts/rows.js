// Reads the tables in rust/ops/.

import { camelCase, read, rustOps } from "./library.js";
import { splitList, typeScript } from "./types.js";

/** An op is a method too if it is in no namespace and its first argument is one of these. */
const RECEIVERS = ["Tensor", "Operand", "Condition"];

/** The lines inside a macro call. */
function linesOf(macro, text) {
  const inside = new RegExp(`^${macro}! \\{\\n(.*?)^\\}`, "ms").exec(text)?.[1] ?? "";
  return inside
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line !== "" && !/^\/\/(?!\/)/.test(line));
}

const declarationsIn = (text) => linesOf("types", text).map((line) => [line.split(" ")[1], line]);

/** Rust's links and names, as JavaScript spells them. */
const respell = (doc) =>
  doc.replace(
    /\[`(?:\w+::)*(\w+)`\](?:\([\w:]+\))?|`(\w+_\w+)`/g,
    (_, link, word) => `\`${camelCase(link ?? word)}\``,
  );

function parseRow(line, declared) {
  const match = /^(\w+)\((.*?)\)(?: -> (.*?))?(?: => .*)?;$/.exec(line);
  if (!match) throw new Error("a row must be `name(positional; options) -> Type => body;`");
  const [, name, parameters, result = "Tensor"] = match;
  const [positional, options = ""] = splitList(` ,${parameters}`, ";");
  const parse = (list) =>
    splitList(list).map((parameter) => {
      const [key, rust] = parameter.split(": ");
      return { name: camelCase(key), rust, type: typeScript(rust, declared) };
    });
  return {
    name,
    positional: parse(positional),
    options: parse(options),
    result: typeScript(result, declared, true),
  };
}

/**
 * Every row, with its `path` from the package's root, its `family` and `row` numbers, and the docs
 * written above it, or else the Rust op's.
 */
export function tableRows() {
  const docs = rustOps();
  const families = splitList(linesOf("families", read("rust/ops/mod.rs")).join(""));
  const files = families.map((entry) => `rust/ops/${/\w+$/.exec(entry)[0]}.rs`);
  const texts = files.map(read);
  return texts.flatMap((text, family) => {
    // Where two families declare types of one name, a family means its own.
    const declared = new Map([...texts, text].flatMap(declarationsIn));
    const lines = linesOf("ops", text);
    const namespace = lines[0].startsWith("in ") ? lines.shift().slice(3, -1) : undefined;
    const prefix = namespace ? `${namespace}.` : "";
    const [rows, written] = [[], []];
    for (const line of lines) {
      if (line.startsWith("///")) {
        written.push(line.slice(4));
        continue;
      }
      try {
        const op = parseRow(line, declared);
        const doc = written.splice(0).join("\n") || docs.get(prefix + op.name);
        if (!doc) throw new Error("no Rust op has that name, so it needs a /// comment");
        const name = camelCase(op.name);
        const isMethod = !namespace && RECEIVERS.includes(op.positional[0]?.rust);
        const place = { namespace, path: prefix + name, family, row: rows.length };
        const isInLite = !families[family].startsWith("#[cfg");
        rows.push({ ...op, ...place, name, isMethod, isInLite, doc: respell(doc) });
      } catch (cause) {
        throw new Error(`${files[family]}: ${cause.message}, in \`${line}\``, { cause });
      }
    }
    return rows;
  });
}
