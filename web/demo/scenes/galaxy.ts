// The galaxy demo's first state: two discs on course to pass close by each other.

import * as ww from "warpweft";
import type { Engine, Tier } from "../engine.js";
import { uniform } from "../numbers.js";
import { gravity, move, starlight } from "../programs/galaxy.js";
import { Stage } from "../stage.js";
import { count } from "../text.js";

type Bodies = [x: ww.Tensor, y: ww.Tensor, vx: ww.Tensor, vy: ww.Tensor, mass: ww.Tensor];

const SIZES: Record<Tier, { stars: number; width: number }> = {
  gpu: { stars: 4096, width: 640 },
  cpu: { stars: 1280, width: 400 },
  software: { stars: 512, width: 192 },
};
const TIME_STEP = 0.015;
/** The mass of a galaxy's stars together. Its core has mass 1. */
const DISC_MASS = 0.05;

/** Bodies 0 and 1 are the cores. The others go to each in turn, in circular orbits. */
function twoDiscs(stars: number): Bodies {
  const index = ww.arange(stars);
  const isCore = index.less(2);
  const side = index.remainder(2).mul(2).sub(1);
  const radius = isCore.where(0, ww.tensor(uniform(1, stars, 0.2, 1)).square());
  const angle = ww.tensor(uniform(2, stars, 0, 2 * Math.PI));
  const speed = radius.mul(radius.square().add(0.01).pow(-0.75));
  return [
    radius.mul(angle.cos()).sub(side.mul(1.7)),
    radius.mul(angle.sin()).sub(side.mul(0.5)),
    side.mul(0.3).sub(speed.mul(angle.sin())),
    speed.mul(angle.cos()).sub(side.mul(0.22)),
    isCore.where(1, (2 * DISC_MASS) / stars),
  ];
}

export function startGalaxy(section: HTMLElement, engine: Engine): void {
  new Stage<Bodies>(section, engine, {
    colours: { colormap: "magma", min: 0, max: 3 },
    start: (tier) => twoDiscs(SIZES[tier].stars),
    advance([x, y, vx, vy, mass]) {
      const [ax, ay] = gravity(x, y, mass);
      [x, vx] = move(x, vx, ax, TIME_STEP);
      [y, vy] = move(y, vy, ay, TIME_STEP);
      return [x, y, vx, vy, mass];
    },
    picture: ([x, y], tier) => starlight(x, y, SIZES[tier].width),
    describe: (tier) =>
      `${count(SIZES[tier].stars)} stars · ${count(SIZES[tier].stars ** 2)} pairs`,
  });
}
