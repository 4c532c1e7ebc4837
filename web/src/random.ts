// `random`: the draws that take a key, and the generator that makes keys for them.

import { isTracing } from "./compile.js";
import * as keyed from "./generated/random.js";
import { scope } from "./scope.js";
import type { Tensor } from "./tensor.js";

export * from "./generated/random.js";

/** `draw` with its key taken from `generator`. */
function keyless<Rest extends unknown[]>(
  generator: Generator,
  draw: (key: Tensor, ...rest: Rest) => Tensor,
): (...rest: Rest) => Tensor {
  return (...rest) => scope(() => draw(generator.nextKey(), ...rest));
}

/**
 * Draws with a new key each time: the seed's, with the draw's number folded in.
 *
 * Under `compile` a draw is an error, since every call would repeat it. Pass a key as an argument there.
 */
export class Generator {
  readonly #seed: number | bigint;
  #draws = 0;

  constructor(seed: number | bigint) {
    this.#seed = seed;
  }

  /** A key that no other draw of this generator uses. */
  nextKey(): Tensor {
    if (isTracing()) {
      throw new Error("Generator: cannot be used under `compile`; pass a key as an argument");
    }
    return scope(() => keyed.foldIn(keyed.key(this.#seed), this.#draws++));
  }

  readonly bits = keyless(this, keyed.bits);
  readonly uniform = keyless(this, keyed.uniform);
  readonly normal = keyless(this, keyed.normal);
  readonly integers = keyless(this, keyed.integers);
  readonly bernoulli = keyless(this, keyed.bernoulli);
  readonly permutation = keyless(this, keyed.permutation);
  readonly shuffle = keyless(this, keyed.shuffle);
  readonly choice = keyless(this, keyed.choice);
}
