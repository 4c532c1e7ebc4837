// What the benchmarks and the check share: start, stop, progress, and a report to copy.

import { breathe, find, onClick } from "./dom.js";
import type { Engine } from "./engine.js";
import { message } from "./text.js";

export interface Trial {
  /** Says what is about to run. Throws if the visitor has pressed Stop. */
  announce(activity: string): Promise<void>;
  /** Adds a line to the report. */
  note(line: string): void;
}

/** Runs `work` when the section's button is pressed, with the demos held still. It returns its verdict. */
export function offerTrial(
  section: HTMLElement,
  engine: Engine,
  title: string,
  work: (trial: Trial) => Promise<string>,
): void {
  const progress = find(section, ".progress", HTMLElement);
  const report = find(section, ".report", HTMLElement);
  let stopper: AbortController | undefined;

  async function run(): Promise<void> {
    if (stopper) return;
    const { signal } = (stopper = new AbortController());
    const lines = [
      title,
      `Browser: ${navigator.userAgent}`,
      `${engine.label("wgpu")}: ${engine.adapter.detail}`,
      "",
    ];
    showRunning(true);
    const verdict = await engine
      .turn(() =>
        work({
          async announce(activity) {
            progress.textContent = activity;
            await breathe();
            signal.throwIfAborted();
          },
          note: (line) => lines.push(line),
        }),
      )
      .catch((error: unknown) =>
        signal.aborted ? "Stopped before the end." : `Failed: ${message(error)}`,
      );
    progress.textContent = verdict;
    report.textContent = [...lines, "", verdict].join("\n");
    stopper = undefined;
    showRunning(false);
  }

  function showRunning(isRunning: boolean): void {
    // Unlike `disabled`, this keeps the keyboard's focus on the button.
    start.setAttribute("aria-disabled", String(isRunning));
    stop.hidden = !isRunning;
    copy.hidden = report.hidden = isRunning;
    copy.textContent = "Copy the report";
  }

  const start = onClick(section, ".start", run);
  const stop = onClick(section, ".stop", () => {
    stopper?.abort();
    start.focus();
  });
  const copy = onClick(section, ".copy", async () => {
    try {
      await navigator.clipboard.writeText(report.textContent);
      copy.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(report);
      copy.textContent = "Selected: copy it by hand";
    }
  });
}
