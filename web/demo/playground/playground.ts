// Runs what the visitor typed, and shows its result, its plan and its WGSL.
// Code comes only from the editor: nothing in the page's address is ever read.

import * as ww from "warpweft";
import { backendSwitch } from "../backend-switch.js";
import { element, find, onClick } from "../dom.js";
import type { Backend, Engine } from "../engine.js";
import { highlight } from "../highlight.js";
import { message } from "../text.js";
import { PRESETS } from "./presets.js";

/** A larger result is explained but not computed, so that a slip of a digit cannot hang the tab. */
const MAX_ELEMENTS = 2 ** 24;
/** The sides between which a matrix is drawn and not printed. */
const PICTURE_SIDES = { min: 16, max: 4096 };

// `eval` gives a script's last expression, and the function around it supplies `ww`.
// eslint-disable-next-line @typescript-eslint/no-implied-eval -- running the visitor's own code is the point
const interpret = new Function("ww", '"use strict"; return eval(arguments[1]);') as (
  library: typeof ww,
  source: string,
) => unknown;

function build(source: string): ww.Tensor {
  return ww.scope(() => {
    const value = interpret(ww, source);
    if (value instanceof ww.Tensor) return value;
    throw new Error(
      `The last expression must be a tensor, but it is ${typeof value === "string" ? `"${value}"` : String(value)}.`,
    );
  });
}

function isPicture({ shape, dtype }: ww.Tensor): boolean {
  const fits = shape
    .slice(0, 2)
    .every((side) => side >= PICTURE_SIDES.min && side <= PICTURE_SIDES.max);
  const hasColours = shape.length === 3 && (shape[2] === 3 || shape[2] === 4);
  return fits && (shape.length === 2 || hasColours) && !dtype.startsWith("complex");
}

async function render(tensor: ww.Tensor): Promise<Node | string> {
  if (tensor.size > MAX_ELEMENTS)
    throw new Error(`The playground computes at most ${String(MAX_ELEMENTS)} elements.`);
  if (!isPicture(tensor)) return tensor.format();
  const canvas = element("canvas", "");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", "The result as a picture");
  await ww.draw(tensor, canvas, tensor.ndim === 2 ? { colormap: "magma" } : {});
  return canvas;
}

function whyNoShader({ steps }: ww.Explanation, backend: Backend, engine: Engine): string {
  if (steps.length === 0) return "There is nothing to compute, so there is no shader.";
  if (backend === "wgpu")
    return "WebGPU declined this work, so it ran on the CPU. The plan gives the reason.";
  const advice =
    engine.adapter.kind === "missing"
      ? "WGSL is written only for WebGPU, which this browser lacks."
      : "Switch to WebGPU to see the WGSL.";
  return `The CPU path runs the plan with SIMD loops and needs no shader. ${advice}`;
}

export function startPlayground(section: HTMLElement, engine: Engine): void {
  const editor = find(section, "#editor", HTMLTextAreaElement);
  const part = (name: string) => find(section, `.${name}`, HTMLElement);
  const [result, summary, problem, plan, wgsl] = [
    part("result"),
    part("summary"),
    part("problem"),
    part("plan"),
    part("wgsl"),
  ];

  async function show(source: string, backend: Backend): Promise<void> {
    let tensor: ww.Tensor | undefined;
    for (const pane of [result, summary, problem, plan, wgsl]) pane.replaceChildren();
    try {
      await engine.select(backend);
      tensor = build(source);
      const explanation = tensor.explain();
      plan.textContent = explanation.text;
      const shaders = explanation.steps.flatMap((step) =>
        step.backend === "wgpu" && step.source ? [`// ${step.title}\n${step.source}`] : [],
      );
      wgsl.classList.toggle("prose", shaders.length === 0);
      if (shaders.length > 0) highlight(wgsl, shaders.join("\n"));
      else wgsl.textContent = whyNoShader(explanation, backend, engine);
      result.replaceChildren(await render(tensor));
      const steps = explanation.steps.length;
      summary.textContent = `${tensor.dtype} [${tensor.shape.join(", ")}] in ${String(steps)} ${steps === 1 ? "step" : "steps"}`;
    } catch (error) {
      problem.textContent = message(error);
    } finally {
      tensor?.dispose();
    }
  }

  function run(): void {
    const [source, backend] = [editor.value, chosenBackend()];
    void engine.turn(() => show(source, backend));
  }

  const chosenBackend = backendSwitch(section, engine, run);
  onClick(section, ".run", run);
  editor.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    run();
  });
  for (const [name, source] of Object.entries(PRESETS)) {
    const button = element("button", "", name);
    button.addEventListener("click", () => {
      editor.value = source;
      run();
    });
    part("presets").append(button);
  }
  editor.value = PRESETS.Ripples;
  run();
}
