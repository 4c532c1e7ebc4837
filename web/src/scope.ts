// Frees the tensors that a function makes, but for those that it returns.

import { handleIn, isPlain, refusal } from "./host.js";
import type { Tensor } from "./tensor.js";

/** The tensors of each open scope, the innermost last. */
const scopes: Set<Tensor>[] = [];

/** Puts a new tensor in the care of the innermost scope. @internal */
export function track(tensor: Tensor): void {
  scopes.at(-1)?.add(tensor);
}

/** The tensors in `value`, at any depth of arrays and plain objects. */
function tensorsIn(value: unknown): Tensor[] {
  const found: Tensor[] = [];
  // A set visits what is added during the loop, and each object once.
  const reached = new Set([value]);
  for (const item of reached) {
    if (handleIn(item) !== undefined) found.push(item as Tensor);
    else if (Array.isArray(item) || isPlain(item)) {
      for (const child of Object.values(item)) if (typeof child === "object") reached.add(child);
    }
  }
  return found;
}

/**
 * Runs `body`, then frees every tensor made in it, but for those that it returns (alone, or in
 * arrays and plain objects) or passes to {@link keep}. Those returned pass to the scope outside.
 *
 * `body` may not be async. It may start a read and return its promise.
 */
export function scope<Result>(body: () => Result): Result {
  if (typeof body !== "function") throw refusal("scope", "body", body, "a function");
  if (Object.prototype.toString.call(body) === "[object AsyncFunction]") {
    throw new Error(
      "scope: `body` is async, but a scope ends at its first `await`; await outside it",
    );
  }
  const made = new Set<Tensor>();
  scopes.push(made);
  try {
    const result = body();
    for (const tensor of tensorsIn(result)) if (made.delete(tensor)) scopes.at(-2)?.add(tensor);
    return result;
  } finally {
    scopes.pop();
    for (const tensor of made) tensor.dispose();
  }
}

/** Exempts a tensor from every open {@link scope}, and returns it. */
export function keep(x: Tensor): Tensor {
  if (!handleIn(x)) throw refusal("keep", "x", x, "a tensor that is still in use");
  for (const made of scopes) made.delete(x);
  return x;
}
