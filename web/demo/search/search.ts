// Searches the visitor's text by meaning. Nothing is downloaded until they ask.

import { backendSwitch } from "../backend-switch.js";
import { breathe, element, find, onClick } from "../dom.js";
import type { Backend, Engine } from "../engine.js";
import { showSource } from "../stage.js";
import { count, duration, message } from "../text.js";
import { Encoder } from "./encoder.js";
import type { Match } from "./encoder.js";

const MAX_LETTERS = 200_000;
const MAX_SENTENCES = 2000;

/** The different sentences of `text`. It throws if there are none, or too many. */
function sentencesOf(text: string): string[] {
  if (text.length > MAX_LETTERS)
    throw new Error(`The text is over the limit of ${count(MAX_LETTERS)} characters.`);
  const segments = new Intl.Segmenter("en", { granularity: "sentence" }).segment(text);
  const sentences = new Set(Array.from(segments, ({ segment }) => segment.trim()).filter(Boolean));
  if (sentences.size === 0) throw new Error("There is no text to search.");
  if (sentences.size > MAX_SENTENCES)
    throw new Error(`The text is over the limit of ${count(MAX_SENTENCES)} sentences.`);
  return [...sentences];
}

function listItem({ place, cosine }: Match, sentences: string[]): HTMLElement {
  const score = element("span", "cosine", cosine.toFixed(2));
  const item = element("li", "", score, element("span", "sentence", sentences[place] ?? ""));
  item.style.setProperty("--cosine", String(Math.max(cosine, 0)));
  return item;
}

export function startSearch(section: HTMLElement, engine: Engine): void {
  const text = find(section, "textarea", HTMLTextAreaElement);
  const query = find(section, "input[type=search]", HTMLInputElement);
  const submit = find(section, "[type=submit]", HTMLButtonElement);
  const bar = find(section, "progress", HTMLProgressElement);
  const part = (name: string) => find(section, `.${name}`, HTMLElement);
  const [status, problem, matches] = [part("progress"), part("problem"), part("matches")];

  let encoder: Encoder | undefined;
  let running: AbortController | undefined;
  /** The vectors of the latest text, so that an edit or a new query reads only what is new. */
  let known = new Map<string, Float32Array>();

  function showProgress(words: string, fraction?: number): void {
    status.textContent = words;
    if (fraction === undefined) bar.removeAttribute("value");
    else bar.value = fraction;
  }

  async function download(signal: AbortSignal): Promise<Encoder> {
    const onProgress = (loaded: number, total: number | undefined) => {
      const share = total === undefined ? "" : ` of ${count(total / 1e6)}`;
      showProgress(`Downloaded ${count(loaded / 1e6)}${share} MB…`, total && loaded / total);
    };
    showProgress("Asking huggingface.co for the model…");
    const loaded = await Encoder.load({ signal, onProgress }).catch((cause: unknown) => {
      const reason = message(cause).replace(/^onnx\.load: /, "");
      throw new Error(`The model did not load from huggingface.co: ${reason}`, { cause });
    });
    submit.textContent = "Search";
    return loaded;
  }

  async function search(backend: Backend, signal: AbortSignal): Promise<void> {
    const [sentences, wanted] = [sentencesOf(text.value), query.value];
    const ready = (encoder ??= await download(signal));
    const inTurn = async <Result>(work: () => Promise<Result>) => {
      await breathe();
      signal.throwIfAborted();
      return engine.turn(() => engine.select(backend).then(work));
    };

    const began = performance.now();
    const present = new Set(sentences);
    const vectors = (known = new Map([...known].filter(([sentence]) => present.has(sentence))));
    for (const batch of ready.batches(sentences.filter((sentence) => !vectors.has(sentence)))) {
      const words = `Read ${count(vectors.size)} of ${count(sentences.length)} sentences…`;
      showProgress(words, vectors.size / sentences.length);
      const embedded = await inTurn(() => ready.embed(batch));
      embedded.forEach((vector, row) => vectors.set(batch[row] ?? "", vector));
    }
    const found = await inTurn(() => ready.search(wanted, [...vectors.values()]));
    const searched = [...vectors.keys()];
    matches.replaceChildren(...found.map((match) => listItem(match, searched)));
    const amount = `${count(searched.length)} ${searched.length === 1 ? "sentence" : "sentences"}`;
    const time = duration(performance.now() - began);
    status.textContent = `Searched ${amount} in ${time}, on ${engine.label(backend)}.`;
  }

  async function start(): Promise<void> {
    if (running) return;
    const { signal } = (running = new AbortController());
    for (const output of [status, problem, matches]) output.replaceChildren();
    showRunning(true);
    try {
      await search(chosenBackend(), signal);
    } catch (error) {
      status.textContent = signal.aborted ? "Stopped." : "";
      if (!signal.aborted) problem.textContent = message(error);
    } finally {
      running = undefined;
      showRunning(false);
    }
  }

  function showRunning(isRunning: boolean): void {
    submit.ariaDisabled = String(isRunning);
    stop.hidden = bar.hidden = !isRunning;
  }

  // The other backend is there to be tried, so it reads the text again.
  const chosenBackend = backendSwitch(section, engine, () => (known = new Map()));
  const stop = onClick(section, ".stop", () => running?.abort());
  find(section, "form", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    void start();
  });
  void showSource(part("source"), section.id);
}
