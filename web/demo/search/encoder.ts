// Downloads all-MiniLM-L6-v2 and its tokenizer, and runs them on sentences.

import type { Tokenizer } from "@huggingface/tokenizers";
import * as ww from "warpweft";
import { embed, nearest, statesOf } from "../programs/search.js";

const FILES = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/";
/** The model was trained on no more tokens, so a longer sentence is cut. */
const MAX_TOKENS = 128;
/** Tokens are padded to a multiple of this, so that few shapes are traced. */
const LENGTH_STEP = 8;
/** A batch has about this many tokens, which keeps the page answering on the CPU. */
const BATCH_TOKENS = 256;

/** A sentence's place among those searched, and its cosine with the query. */
export interface Match {
  place: number;
  cosine: number;
}

async function loadTokenizer(signal: AbortSignal): Promise<Tokenizer> {
  const response = await fetch(`${FILES}tokenizer.json`, { signal });
  if (!response.ok) throw new Error(`the server answered ${String(response.status)}`);
  const { Tokenizer } = await import("@huggingface/tokenizers");
  return new Tokenizer((await response.json()) as object, {});
}

const paddedLength = (tokens: number[]) => Math.ceil(tokens.length / LENGTH_STEP) * LENGTH_STEP;

export class Encoder {
  private constructor(
    private readonly tokenizer: Tokenizer,
    private readonly model: ww.onnx.Model,
  ) {}

  static async load(options: Required<ww.DownloadOptions>): Promise<Encoder> {
    const tokenizer = await loadTokenizer(options.signal);
    return new Encoder(tokenizer, await ww.onnx.load(`${FILES}onnx/model.onnx`, options));
  }

  /** The sentences in groups of one padded length. */
  batches(sentences: string[]): string[][] {
    const open = new Map<number, string[]>();
    const batches: string[][] = [];
    for (const sentence of sentences) {
      const length = paddedLength(this.#tokens(sentence));
      let batch = open.get(length);
      if (!batch || batch.length * length >= BATCH_TOKENS) {
        batches.push((batch = []));
        open.set(length, batch);
      }
      batch.push(sentence);
    }
    return batches;
  }

  /** A vector of length 1 for each sentence. */
  async embed(sentences: string[]): Promise<Float32Array[]> {
    const values = await this.#withStates(sentences, (states, mask) => embed(states, mask).data());
    const width = values.length / sentences.length;
    return sentences.map((_, row) => values.slice(row * width, (row + 1) * width) as Float32Array);
  }

  /** The vectors that are nearest to the query's, the best first. There is at least one. */
  async search(query: string, vectors: Float32Array[]): Promise<Match[]> {
    const width = vectors[0]?.length ?? 0;
    const rows = new Float32Array(vectors.length * width);
    vectors.forEach((vector, row) => rows.set(vector, row * width));
    const [cosines, places] = await this.#withStates([query], (states, mask) => {
      const sentences = ww.tensor(rows, { shape: [vectors.length, width] });
      return Promise.all(nearest(states, mask, sentences).map((result) => result.data()));
    });
    return Array.from(places as Int32Array, (place, rank) => ({
      place,
      cosine: Number(cosines?.[rank]),
    }));
  }

  #tokens(sentence: string): number[] {
    const { ids } = this.tokenizer.encode(sentence);
    // The last token marks the end, and stays.
    return ids.length > MAX_TOKENS ? [...ids.slice(0, MAX_TOKENS - 1), ...ids.slice(-1)] : ids;
  }

  /** Runs the model, lets `read` start on its result, and frees every tensor. */
  async #withStates<Result>(
    sentences: string[],
    read: (states: ww.Tensor, mask: ww.Tensor) => Promise<Result>,
  ): Promise<Result> {
    const rows = sentences.map((sentence) => this.#tokens(sentence));
    const length = Math.max(...rows.map(paddedLength));
    const padded = (row: number[]) => Array.from({ length }, (_, at) => row[at] ?? 0);
    const ids = ww.tensor(rows.map(padded), { dtype: "i64" });
    const mask = ww.tensor(
      rows.map((row) => padded(row.map(() => 1))),
      { dtype: "i64" },
    );
    const tensors = [ids, mask];
    try {
      const states = await statesOf(this.model, ids, mask);
      tensors.push(states);
      return await ww.scope(() => read(states, mask));
    } finally {
      for (const tensor of tensors) tensor.dispose();
    }
  }
}
