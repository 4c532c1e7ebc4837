// Reads the names and doc comments of the Rust library's public ops.

import { readFileSync, readdirSync } from "node:fs";

const web = new URL("../", import.meta.url);

/** The text of a file, by its path from `web/`. */
export const read = (path) => readFileSync(new URL(path, web), "utf8").replaceAll("\r\n", "\n");

export const camelCase = (name) => name.replace(/_(.?)/g, (_, letter) => letter.toUpperCase());

/** The library's modules of free functions, each of which is a namespace in JavaScript. */
export const NAMESPACES = ["fft", "image", "linalg", "nn", "random", "signal", "sparse", "special", "stats"];

const summary = (comment) =>
  comment
    .replace(/^ *\/\/[/!] ?/gm, "")
    .split("\n\n")[0]
    .trim();

/** `[name, docs]` for each public function in `text` that is indented by `indent`. */
function functionsIn(text, indent) {
  const pattern = `((?:^${indent}///.*\\n)*)(?:${indent}#\\[.*\\n)*^${indent}pub (?:async )?fn (\\w+)`;
  return Array.from(text.matchAll(new RegExp(pattern, "gm")), ([, comment, name]) => [
    name,
    summary(comment),
  ]);
}

/**
 * The first paragraph of the docs of each public function: those of `impl Tensor` blocks under
 * their names, and those of a namespace as `namespace.name`.
 */
export function rustOps() {
  const files = readdirSync(new URL("../src", web), { recursive: true });
  const ops = files
    .filter((file) => file.endsWith(".rs"))
    .flatMap((file) => {
      const text = read(`../src/${file}`);
      const methods = functionsIn(text.match(/^impl Tensor \{$.*?^\}/gms)?.join("\n") ?? "", "    ");
      const [module] = file.split(/[\\/.]/);
      const free = NAMESPACES.includes(module) ? functionsIn(text, "") : [];
      return [...methods, ...free.map(([name, doc]) => [`${module}.${name}`, doc])];
    });
  return new Map(ops);
}
