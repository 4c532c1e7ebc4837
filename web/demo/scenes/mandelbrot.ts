// The Mandelbrot demo's view of the plane, and the input that moves it.

import * as ww from "warpweft";
import { find, onClick } from "../dom.js";
import type { Engine, Tier } from "../engine.js";
import { locate, type Point, watchPointers } from "../pointer.js";
import { mandelbrot } from "../programs/mandelbrot.js";
import { Stage } from "../stage.js";
import { count } from "../text.js";

const WIDTH: Record<Tier, number> = { gpu: 1024, cpu: 512, software: 256 };
const HOME = { re: -0.65, im: 0, span: 3.4 };
/** f32 values between 1 and 2 are 2⁻²³ apart. Any closer, and neighbouring pixels would be one point. */
const MIN_SPAN = WIDTH.gpu * 2 ** -23;
const CENTRE: Point = { x: 0, y: 0 };
const ARROWS: Partial<Record<string, Point>> = {
  ArrowLeft: { x: -0.1, y: 0 },
  ArrowRight: { x: 0.1, y: 0 },
  ArrowUp: { x: 0, y: -0.1 },
  ArrowDown: { x: 0, y: 0.1 },
};
const ZOOM_KEYS: Partial<Record<string, number>> = { "+": 2, "=": 2, "-": 0.5 };

const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);

export function startMandelbrot(section: HTMLElement, engine: Engine): void {
  let view = HOME;
  const magnification = () => HOME.span / view.span;
  const turnLimit = () => 12 * Math.round(8 + 2.5 * Math.log2(magnification()));

  const stage = new Stage<[]>(section, engine, {
    colours: { colormap: "magma", min: 0, max: 1 },
    start: () => [],
    advance: () => [],
    picture(_, tier) {
      const width = WIDTH[tier];
      const axis = (pixels: number, centre: number, span: number) =>
        ww.tensor(
          Float32Array.from(
            { length: pixels },
            (_, at) => centre + ((at + 0.5 - pixels / 2) / width) * span,
          ),
        );
      return mandelbrot(
        axis(width, view.re, view.span),
        axis(width * 0.75, view.im, -view.span).expandDims(1),
        turnLimit(),
      );
    },
    describe(tier) {
      const zoom = `zoom ${count(magnification())}×${view.span === MIN_SPAN ? ", the limit of f32" : ""}`;
      return `${count(WIDTH[tier])} × ${count(WIDTH[tier] * 0.75)} · ${count(turnLimit())} turns · ${zoom}`;
    },
    reset() {
      view = HOME;
    },
  });

  /** Magnifies by `factor`, and brings what was at `from` to `to`. */
  function move(from: Point, to: Point, factor: number): void {
    const span = clamp(view.span / factor, MIN_SPAN, HOME.span);
    view = {
      re: clamp(view.re + from.x * view.span - to.x * span, -2, 1),
      im: clamp(view.im - from.y * view.span + to.y * span, -1.5, 1.5),
      span,
    };
    stage.redraw();
  }

  const viewport = find(section, ".viewport", HTMLElement);
  watchPointers(viewport, {
    drag: move,
    tap(at, event) {
      move(at, CENTRE, event.shiftKey ? 1 / 3 : 3);
    },
  });
  viewport.addEventListener(
    "wheel",
    (event) => {
      // Until the picture has been clicked, the wheel scrolls the page. A trackpad's pinch sets ctrlKey.
      if (document.activeElement !== viewport && !event.ctrlKey) return;
      event.preventDefault();
      const at = locate(viewport, event);
      move(at, at, 2 ** clamp(-event.deltaY / 100, -0.5, 0.5));
    },
    { passive: false },
  );
  viewport.addEventListener("keydown", (event) => {
    const [towards, factor] = [ARROWS[event.key], ZOOM_KEYS[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey || !(towards ?? factor)) return;
    event.preventDefault();
    move(towards ?? CENTRE, CENTRE, factor ?? 1);
  });
  for (const [button, factor] of [
    [".zoom-in", 2],
    [".zoom-out", 0.5],
  ] as const) {
    onClick(section, button, () => {
      move(CENTRE, CENTRE, factor);
    });
  }
}
