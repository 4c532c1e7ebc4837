// The Gaussian-process demo's points, the input that adds them, and its plot.

import * as ww from "warpweft";
import { find, onClick } from "../dom.js";
import type { Engine, Tier } from "../engine.js";
import { uniform } from "../numbers.js";
import { type Point, watchPointers } from "../pointer.js";
import { fit, guess, predict } from "../programs/process.js";
import { Stage } from "../stage.js";

type T = ww.Tensor;
type State = [logs: T, stride: T, x: T, y: T, used: T, dots: T];

const WIDTH: Record<Tier, number> = { gpu: 1024, cpu: 768, software: 256 };
/** Past this many points, a new one replaces the oldest. */
const SLOTS = 64;
/** Steps of the fit after each change. */
const STEPS = 48;
/** In widths of the picture. */
const [DOT_RADIUS, LINE_RADIUS] = [0.008, 0.0022];

const wave = (x: number) => 0.13 * Math.sin(11 * x) - 0.1 * x;
const FIRST_NOISE = uniform(3, 10, -0.035, 0.035);
const FIRST_POINTS = [-0.43, -0.38, -0.34, -0.27, -0.22, -0.16, -0.1, 0.23, 0.28, 0.35].map(
  (x, at): Point => ({ x, y: wave(x) + (FIRST_NOISE[at] ?? 0) }),
);

/** Where `pixels` pixels have their centres, in a picture that is `width` of them wide. */
const centres = (pixels: number, width: number) => ww.arange(pixels).sub((pixels - 1) / 2).div(width);

/** The share of each pixel that is covered, from how far inside an edge its centre is. */
const coverage = (depth: T, width: number) => depth.mul(width).add(0.5).clip(0, 1);

/** The points as columns, and a picture of them. A disc is a contour of a row's bell times a column's. */
function place(points: Point[], width: number): [x: T, y: T, used: T, dots: T] {
  const column = (axis: keyof Point) =>
    ww.tensor(Array.from({ length: SLOTS }, (_, at) => [points[at]?.[axis] ?? 0]));
  const [x, y] = [column("x"), column("y")];
  const used = ww.tensor(Array.from({ length: SLOTS }, (_, at) => [at < points.length]));
  const bell = (at: T, pixels: number) =>
    centres(pixels, width).sub(at).div(DOT_RADIUS / 2).square().neg().exp().mul(used);
  const nearness = bell(y, width * 0.75).transpose().matmul(bell(x, width));
  const distance = nearness.clip(1e-20, 1).log().neg().sqrt().mul(DOT_RADIUS / 2);
  return [x, y, used, coverage(ww.sub(DOT_RADIUS, distance), width).eval()];
}

/** The mean as a line, over a band of 1.96 deviations that fades outwards, under the dots. */
const plot = ww.compile((mean, variance, dots) => {
  const width = mean.size;
  // Rounding can take the variance below zero among many points.
  const deviation = variance.maximum(1e-8).sqrt();
  const gap = centres(width * 0.75, width).expandDims(1).sub(mean).abs();
  const stretch = mean.gradient(0).mul(width).hypot(1);
  const fade = gap.div(deviation).square().div(-2).exp().mul(0.2).add(0.2);
  const band = coverage(deviation.mul(1.96).sub(gap).div(stretch), width).mul(fade);
  const line = coverage(ww.sub(LINE_RADIUS, gap.div(stretch)), width);
  return band.add(line.mul(ww.sub(0.76, band))).maximum(dots);
});

export function startProcess(section: HTMLElement, engine: Engine): void {
  const stepsAFrame = matchMedia("(prefers-reduced-motion: reduce)").matches ? STEPS : 1;
  const firstStride = () => ww.tensor([0.02, 0.02, 0.02]);
  let points = FIRST_POINTS;
  let placed = points;
  let stepsLeft = 0;

  const stage: Stage<State> = new Stage<State>(section, engine, {
    colours: { colormap: "magma", min: 0, max: 1 },
    start(tier) {
      [placed, stepsLeft] = [points, STEPS];
      return [guess().eval(), firstStride(), ...place(points, WIDTH[tier])];
    },
    advance([logs, stride, ...data], tier) {
      if (placed !== points) {
        [placed, stepsLeft] = [points, STEPS];
        [stride, data] = [firstStride(), place(points, WIDTH[tier])];
      }
      const [x, y, used] = data;
      for (let step = 0; step < stepsAFrame && stepsLeft > 0; step++, stepsLeft--) {
        [logs, stride] = fit(logs, stride, x, y, used);
      }
      if (stepsLeft > 0) stage.redraw();
      return [logs, stride, ...data];
    },
    picture: ([logs, , x, y, used, dots], tier) =>
      plot(...predict(logs, x, y, used, centres(WIDTH[tier], WIDTH[tier])), dots),
    async describe(_, [logs]) {
      const values = ((await logs.toArray()) as number[]).map((value) => Math.exp(value).toFixed(3));
      const named = ["length", "signal", "noise"].map((name, at) => `${name}\u00a0${values[at] ?? ""}`);
      const count = placed.length === 1 ? "1 point" : `${String(placed.length)} points`;
      return [count, ...named].join(" · ");
    },
    reset() {
      points = FIRST_POINTS;
    },
  });

  function show(next: Point[]): void {
    points = next.slice(-SLOTS);
    stage.redraw();
  }

  watchPointers(find(section, ".viewport", HTMLElement), { tap: (at) => show([...points, at]) });
  onClick(section, ".sample", () => {
    const x = 0.96 * (Math.random() - 0.5);
    show([...points, { x, y: wave(x) + 0.05 * (Math.random() - 0.5) }]);
  });
  onClick(section, ".clear", () => show([]));
}
