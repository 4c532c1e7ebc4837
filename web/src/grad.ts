// Reverse-mode gradients, as transforms of functions.

import { engine } from "./engine.js";
import { handleIn, refusal } from "./host.js";
import { scope } from "./scope.js";
import { adopt } from "./tensor.js";
import type { Tensor } from "./tensor.js";

/** What a gradient is taken with respect to: a tensor of floats, or an array of them. */
// eslint-disable-next-line @typescript-eslint/no-redundant-type-constituents -- `[]` makes a literal infer as a tuple
export type Tensors = Tensor | readonly Tensor[] | [];

/** Multiplies cotangents by the Jacobian of a call of {@link vjp}. */
export interface Pullback<X, Result> extends Disposable {
  (cotangents: Result): X;
  /** Frees the values that the call kept. */
  dispose(): void;
}

const adoptAll = (handles: Uint32Array): Tensor[] => Array.from(handles, adopt);

/** `tensors` in the form that `model` has. */
const shapedLike = <X>(model: X, tensors: Tensor[]): X =>
  (Array.isArray(model) ? tensors : tensors[0]) as X;

function listOf(op: string, name: string, value: unknown): unknown[] {
  if (Array.isArray(value) && value.length > 0) return value;
  if (handleIn(value) !== undefined) return [value];
  throw refusal(op, name, value, "a tensor or an array of at least one");
}

function checkFunction(op: string, name: string, value: unknown): void {
  if (typeof value !== "function") throw refusal(op, name, value, "a function");
}

/** What Rust calls to run `body`, whose result is one tensor, on handles. */
function tracer<X>(op: string, x: X, body: (x: X) => Tensor) {
  return (handles: Uint32Array): Tensor[] => {
    const result = body(shapedLike(x, adoptAll(handles)));
    if (handleIn(result) === undefined) throw refusal(op, "result", result, "a tensor");
    return [result];
  };
}

function differentiate<X>(op: string, x: X, body: (x: X) => Tensor): [Tensor, X] {
  const list = listOf(op, "x", x);
  const all = adoptAll(scope(() => engine(op).valueAndGrad(op, tracer(op, x, body), list)));
  return [all[0] as Tensor, shapedLike(x, all.slice(1))];
}

/**
 * Makes the gradient, by its first argument, of a function whose result is one float.
 *
 * `body` is called in a {@link scope}, on tensors that have no data, so reading one is an error. Its
 * other arguments, and what it captures, are constants.
 */
export function grad<X extends Tensors = Tensor, Rest extends unknown[] = []>(
  body: (x: X, ...rest: Rest) => Tensor,
): (x: X, ...rest: Rest) => X {
  checkFunction("grad", "body", body);
  return (x, ...rest) => {
    const [value, gradient] = differentiate("grad", x, (it) => body(it, ...rest));
    value.dispose();
    return gradient;
  };
}

/** {@link grad} that gives `[value, gradient]`. */
export function valueAndGrad<X extends Tensors = Tensor, Rest extends unknown[] = []>(
  body: (x: X, ...rest: Rest) => Tensor,
): (x: X, ...rest: Rest) => [Tensor, X] {
  checkFunction("valueAndGrad", "body", body);
  return (x, ...rest) => differentiate("valueAndGrad", x, (it) => body(it, ...rest));
}

/** Calls a function with results of any shape, and gives `[results, pullback]`. */
export function vjp<X extends Tensors, Result extends Tensors>(
  body: (x: X) => Result,
  x: X,
): [Result, Pullback<X, Result>] {
  checkFunction("vjp", "body", body);
  const list = listOf("vjp", "x", x);
  let form: Result | undefined;
  const trace = (handles: Uint32Array) =>
    listOf("vjp", "result", (form = body(shapedLike(x, adoptAll(handles)))));
  const recorded = scope(() => engine("vjp").Pullback.record(trace, list));
  let isDisposed = false;
  let users = 0;
  const dispose = (): void => {
    // A custom rule may have called this, while Rust is using the pullback.
    if (!isDisposed && users === 0) recorded.free();
    isDisposed = true;
  };
  const call = (cotangents: Result): X => {
    if (isDisposed) throw new Error("vjp: the pullback has been disposed");
    const given = listOf("vjp", "cotangents", cotangents);
    users++;
    try {
      return shapedLike(x, adoptAll(scope(() => recorded.call(given))));
    } finally {
      if (--users === 0 && isDisposed) recorded.free();
    }
  };
  const results = shapedLike(form as Result, adoptAll(recorded.results()));
  return [results, Object.assign(call, { dispose, [Symbol.dispose]: dispose })];
}

/** The same values, which {@link grad} takes to be constants. */
export function stopGradient<X extends Tensors>(x: X): X {
  const op = "stopGradient";
  return shapedLike(x, adoptAll(engine(op).stopGradient(listOf(op, "x", x))));
}

/**
 * Gives a function a gradient rule of your own. `backward` returns a cotangent for each of `x`.
 * Neither function may capture a tensor that depends on an argument of {@link grad}.
 */
export function customVjp<X extends Tensors = Tensor>(
  forward: (x: X) => Tensor,
  backward: (x: X, result: Tensor, cotangent: Tensor) => X,
): (x: X) => Tensor {
  const op = "customVjp";
  checkFunction(op, "forward", forward);
  checkFunction(op, "backward", backward);
  return (x) => {
    const list = listOf(op, "x", x);
    const rule = (handles: Uint32Array) => {
      const [result, cotangent, ...rest] = adoptAll(handles) as [Tensor, Tensor, ...Tensor[]];
      return listOf(op, "cotangents", backward(shapedLike(x, rest), result, cotangent));
    };
    return adoptAll(scope(() => engine(op).customVjp(tracer(op, x, forward), rule, list)))[0] as Tensor;
  };
}
