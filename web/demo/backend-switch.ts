// A section's choice of backend, as a pair of radio buttons.

import { element, find } from "./dom.js";
import type { Backend, Engine } from "./engine.js";

/** Fills the section's switch, and returns a function that gives the backend now chosen. */
export function backendSwitch(
  section: HTMLElement,
  engine: Engine,
  onChange: () => void,
): () => Backend {
  const group = find(section, ".switch", HTMLFieldSetElement);
  group.setAttribute("aria-label", "Backend");
  let chosen: Backend = engine.adapter.kind === "gpu" ? "wgpu" : "cpu";
  for (const backend of ["wgpu", "cpu"] as const) {
    const radio = Object.assign(element("input", ""), {
      type: "radio",
      name: `${section.id}-backend`,
      value: backend,
      checked: backend === chosen,
      disabled: backend === "wgpu" && engine.adapter.kind === "missing",
    });
    radio.addEventListener("change", () => {
      chosen = backend;
      onChange();
    });
    group.append(element("label", "", radio, engine.label(backend)));
  }
  return () => chosen;
}
