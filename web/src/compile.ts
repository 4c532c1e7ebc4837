// `compile`: traces a function once for each list of shapes and types.

import type { Traces } from "#engine";
import { engine } from "./engine.js";
import { handleIn, refusal } from "./host.js";
import { scope } from "./scope.js";
import { adopt } from "./tensor.js";
import type { Tensor } from "./tensor.js";
import type { Explanation, Operand } from "./types.js";

let tracesUnderWay = 0;

/** Whether a function is being traced. */
export const isTracing = (): boolean => tracesUnderWay > 0;

/** A function that runs without building a graph or looking up a plan. See {@link compile}. */
export interface Compiled<Arguments extends Tensor[], Result> extends Disposable {
  /** Enqueues a call. A number is passed as `f32` data, so a new value traces nothing. */
  (...args: { [Position in keyof Arguments]: Operand }): Result;
  /** The plan that a call with arguments of these shapes and types runs. */
  explain(...args: { [Position in keyof Arguments]: Operand }): Explanation;
  /** Frees the traces and their constants. */
  dispose(): void;
}

/**
 * Compiles a function from tensors to a tensor, or to an array of them.
 *
 * `body` is called once for each list of shapes and types, in a {@link scope}, on tensors that have
 * no data, so reading one is an error. Tensors and numbers that it captures are constants.
 */
export function compile<Arguments extends Tensor[], Result extends Tensor | readonly Tensor[] | []>(
  body: (...args: Arguments) => Result,
): Compiled<Arguments, Result> {
  if (typeof body !== "function") throw refusal("compile", "body", body, "a function");
  let traces: Traces | undefined;
  let isDisposed = false;
  let users = 0;
  let returnsArray: boolean | undefined;

  const trace = (handles: Uint32Array): unknown => {
    const result: unknown = body(...(Array.from(handles, adopt) as Arguments));
    const isArray = Array.isArray(result);
    if (!isArray && handleIn(result) === undefined) {
      throw refusal("compile", "result", result, "a tensor or an array of tensors");
    }
    if (isArray !== (returnsArray ??= isArray)) {
      throw refusal(
        "compile",
        "result",
        result,
        `${returnsArray ? "an array" : "a tensor"}, as it was before`,
      );
    }
    return isArray ? result : [result];
  };
  const dispose = (): void => {
    isDisposed = true;
    // `body` itself may have called this, while Rust is using the traces.
    if (users > 0) return;
    traces?.free();
    traces = undefined;
  };
  const use = <T>(action: (opened: Traces) => T): T => {
    if (isDisposed) throw new Error("compile: the function has been disposed");
    // Opened on first use, so that a module may compile its functions before `init`.
    const opened = (traces ??= new (engine("compile").Traces)());
    users++;
    tracesUnderWay++;
    try {
      return scope(() => action(opened));
    } finally {
      users--;
      tracesUnderWay--;
      if (isDisposed) dispose();
    }
  };
  const call = (...args: unknown[]): unknown => {
    const results = Array.from(
      use((opened) => opened.call(trace, args)),
      adopt,
    );
    return returnsArray ? results : results[0];
  };
  const explain = (...args: unknown[]) =>
    use((opened) => opened.explain(trace, args) as Explanation);
  return Object.assign(call, { explain, dispose, [Symbol.dispose]: dispose }) as Compiled<
    Arguments,
    Result
  >;
}
