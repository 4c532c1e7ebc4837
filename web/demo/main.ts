// Starts the engine, then each section of `index.html`.

import { startBench } from "./bench/bench.js";
import { startCheck } from "./check/check.js";
import { find } from "./dom.js";
import { Engine } from "./engine.js";
import { highlight } from "./highlight.js";
import { startPlayground } from "./playground/playground.js";
import { startFilters } from "./scenes/filters.js";
import { startGalaxy } from "./scenes/galaxy.js";
import { startMandelbrot } from "./scenes/mandelbrot.js";
import { startProcess } from "./scenes/process.js";
import { startReaction } from "./scenes/reaction.js";
import { startSearch } from "./search/search.js";
import { describeAdapter, reportLosses } from "./status.js";
import { message } from "./text.js";

const byId = (id: string) => find(document, `#${id}`, HTMLElement);

highlight(byId("first-lines"), byId("first-lines").textContent);
try {
  const engine = await Engine.start();
  reportLosses(engine);
  startMandelbrot(byId("mandelbrot"), engine);
  startReaction(byId("reaction"), engine);
  startGalaxy(byId("galaxy"), engine);
  startProcess(byId("process"), engine);
  startFilters(byId("filters"), engine);
  startSearch(byId("search"), engine);
  startPlayground(byId("playground"), engine);
  startBench(byId("bench"), engine);
  startCheck(byId("check"), engine);
  byId("status").textContent = describeAdapter(engine.adapter);
} catch (error) {
  document.body.classList.add("inert");
  byId("status").className = "problem";
  byId("status").textContent = `The engine did not start: ${message(error)}`;
}
