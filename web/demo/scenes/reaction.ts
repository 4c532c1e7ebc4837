// The reaction-diffusion demo's first drops, and the brush.

import * as ww from "warpweft";
import { find, onClick } from "../dom.js";
import type { Engine, Tier } from "../engine.js";
import { type Point, watchPointers } from "../pointer.js";
import { paint, react } from "../programs/reaction.js";
import { Stage } from "../stage.js";
import { count } from "../text.js";

const SIZES: Record<Tier, { width: number; steps: number }> = {
  gpu: { width: 448, steps: 24 },
  cpu: { width: 256, steps: 12 },
  software: { width: 128, steps: 6 },
};
/** The distance between the dabs of a stroke, in widths of the picture. */
const DAB_SPACING = 0.012;

/** Drops along a spiral, set as a sunflower sets its seeds. */
const FIRST_DROPS = Array.from({ length: 21 }, (_, index): Point => {
  const [radius, angle] = [0.075 * Math.sqrt(index), index * 2.4];
  return { x: radius * Math.cos(angle), y: 0.8 * radius * Math.sin(angle) };
});

export function startReaction(section: HTMLElement, engine: Engine): void {
  const dabs: Point[] = [];

  function dab(v: ww.Tensor, points: Point[], width: number): ww.Tensor {
    return points.reduce(
      (dish, { x, y }) => paint(dish, (y + 0.375) * width, (x + 0.5) * width),
      v,
    );
  }

  const stage = new Stage<[ww.Tensor, ww.Tensor]>(section, engine, {
    colours: { colormap: "magma", min: 0, max: 0.42 },
    start(tier) {
      const { width } = SIZES[tier];
      const shape = [width * 0.75, width];
      return [ww.ones(shape), dab(ww.zeros(shape), FIRST_DROPS, width)];
    },
    advance([u, v], tier) {
      v = dab(v, dabs.splice(0), SIZES[tier].width);
      for (let step = 0; step < SIZES[tier].steps; step++) [u, v] = react(u, v);
      return [u, v];
    },
    picture: ([, v]) => v.positive(),
    describe(tier) {
      const { width, steps } = SIZES[tier];
      return `${count(width)} × ${count(width * 0.75)} cells · ${count(steps)} steps a frame`;
    },
    reset() {
      dabs.length = 0;
    },
  });

  function add(point: Point): void {
    dabs.push(point);
    stage.redraw();
  }

  watchPointers(find(section, ".viewport", HTMLElement), {
    press: add,
    drag(from, to) {
      const pieces = Math.ceil(Math.hypot(to.x - from.x, to.y - from.y) / DAB_SPACING);
      for (let piece = 1; piece <= pieces; piece++) {
        add({
          x: from.x + ((to.x - from.x) * piece) / pieces,
          y: from.y + ((to.y - from.y) * piece) / pieces,
        });
      }
    },
  });
  onClick(section, ".drop", () => {
    add({ x: 0.9 * (Math.random() - 0.5), y: 0.65 * (Math.random() - 0.5) });
  });
}
