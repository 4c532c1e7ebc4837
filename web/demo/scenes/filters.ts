// The filters demo's controls, and the place of the spectrum beside the picture.

import * as ww from "warpweft";
import { element, find } from "../dom.js";
import type { Engine, Tier } from "../engine.js";
import { MAX_SIDE, receivePictures, sunset } from "../pictures.js";
import { FILTERS, spectrum } from "../programs/filters.js";
import { Stage } from "../stage.js";
import { count } from "../text.js";

const LONGEST_SIDE: Record<Tier, number> = { gpu: MAX_SIDE, cpu: 512, software: 160 };

export function startFilters(section: HTMLElement, engine: Engine): void {
  const viewport = find(section, ".viewport", HTMLElement);
  const slider = find(section, "input[type=range]", HTMLInputElement);
  let [picture, size] = [sunset, ""];
  let chosen: keyof typeof FILTERS = "None";

  /** The axis to join the two along, so that they come out largest in the viewport. */
  function joiningAxis([height = 1, width = 1]: readonly number[]): number {
    return width / height > viewport.clientWidth / viewport.clientHeight ? 0 : 1;
  }

  const stage = new Stage<[ww.Tensor]>(section, engine, {
    colours: {},
    start(tier) {
      const pixels = picture(LONGEST_SIDE[tier]);
      size = `${count(pixels.width)} × ${count(pixels.height)} pixels`;
      return [ww.tensor(pixels).slice("...", ":3").div(255).eval()];
    },
    advance: (state) => state,
    picture([rgb]) {
      const filtered = FILTERS[chosen](rgb, slider.valueAsNumber);
      // White noise has one strength at any size once it is divided by the root of the area.
      const level = spectrum(filtered).sub(Math.log(rgb.size / 3) / 2);
      const colours = ww.toRgba(level, { colormap: "magma", min: -5.5, max: 1 });
      const halves = [ww.toRgba(filtered), colours];
      return ww.concat(halves, { axis: joiningAxis(rgb.shape) });
    },
    describe: () => size,
    reset() {
      picture = sunset;
      slider.value = slider.defaultValue;
      choose("None");
    },
  });

  const buttons = Object.keys(FILTERS).map((name) => {
    const button = element("button", "", name);
    button.addEventListener("click", () => choose(name as keyof typeof FILTERS));
    return button;
  });

  function choose(name: keyof typeof FILTERS): void {
    chosen = name;
    for (const button of buttons) button.setAttribute("aria-pressed", String(button.textContent === name));
    slider.disabled = name === "None";
    find(section, "output", HTMLOutputElement).value = slider.value;
    stage.retime();
  }

  find(section, ".choices", HTMLElement).append(...buttons);
  slider.addEventListener("input", () => choose(chosen));
  new ResizeObserver(() => stage.redraw()).observe(viewport);
  receivePictures(section, (received) => {
    picture = received;
    stage.restart();
  });
  choose(chosen);
}
