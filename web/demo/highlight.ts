// Colours JavaScript or WGSL, by wrapping its tokens in spans.

import { element } from "./dom.js";

const KEYWORDS =
  "as|await|const|else|export|fn|for|from|function|if|import|let|of|return|struct|type|var|while";
const TOKEN = new RegExp(
  String.raw`(?<comment>//.*)|(?<literal>"[^"\n]*"|\b\d[\w.]*)|\b(?<keyword>${KEYWORDS})\b|\b(?<call>\w+)(?=\()`,
  "g",
);

export function highlight(target: HTMLElement, source: string): void {
  const pieces = document.createDocumentFragment();
  let position = 0;
  for (const token of source.matchAll(TOKEN)) {
    const kind = Object.entries(token.groups ?? {}).find(([, text]) => text)?.[0] ?? "";
    pieces.append(source.slice(position, token.index), element("span", kind, token[0]));
    position = token.index + token[0].length;
  }
  target.replaceChildren(pieces, source.slice(position));
}
