// What the Rust half calls, and the checks of arguments that both halves word alike.

import { adopt, handleIn } from "./tensor.js";
import type { Tensor } from "./tensor.js";
import type { Bytes, Complex } from "./types.js";

export { adopt, handleIn };
export { relaxedLoop } from "./relaxed.js";

const SHOWN_ITEMS = 6;
const SHOWN_LETTERS = 60;

/** A short text that shows a value in an error. It runs none of the value's own code unguarded. */
export function describe(value: unknown, depth = 0): string {
  try {
    if (typeof value === "string") {
      return (
        JSON.stringify(value.slice(0, SHOWN_LETTERS)) + (value.length > SHOWN_LETTERS ? "..." : "")
      );
    }
    if (typeof value === "bigint") return `${value.toString()}n`;
    if (typeof value === "function") return "a function";
    if (typeof value !== "object" || value === null) return String(value);
    const handle = handleIn(value);
    if (handle !== undefined)
      return handle === 0 ? "a disposed tensor" : (value as Tensor).toString();
    if (!Array.isArray(value))
      return isPlain(value) ? "an object" : `a ${value.constructor.name} object`;
    if (depth > 1) return "[...]";
    const items = Array.from(value.slice(0, SHOWN_ITEMS), (item) => describe(item, depth + 1));
    return `[${items.join(", ")}${value.length > SHOWN_ITEMS ? ", ..." : ""}]`;
  } catch {
    return "an object";
  }
}

/** The error for an argument that is not what it must be. */
export function refusal(op: string, name: string, value: unknown, needed: string): Error {
  return new Error(`${op}: \`${name}\` is ${describe(value)}, but must be ${needed}`);
}

/** Whether `value` is an object literal, from this realm or another. */
export function isPlain(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export function plainKeys(value: unknown): string[] | undefined {
  return isPlain(value) ? Object.keys(value) : undefined;
}

/** Refuses options that are not an object with only these keys. */
export function checkOptions(op: string, options: unknown, keys: readonly string[]): void {
  if (!isPlain(options))
    throw refusal(op, "options", options, `an object like { ${keys.join(", ")} }`);
  const unknown = Object.keys(options).find((key) => !keys.includes(key));
  if (unknown !== undefined) {
    throw new Error(`${op}: unknown option \`${unknown}\`; the options are ${keys.join(", ")}`);
  }
}

/** A view of the bytes that wasm can index. */
export function viewBytes(op: string, bytes: Bytes): Uint8Array {
  if (!ArrayBuffer.isView(bytes) && !(bytes instanceof ArrayBuffer)) {
    throw refusal(op, "bytes", bytes, "an ArrayBuffer or a typed array");
  }
  if (bytes.byteLength >= 2 ** 31) {
    throw new Error(
      `${op}: ${String(bytes.byteLength)} bytes are over WebAssembly's limit of 2 GiB an array`,
    );
  }
  // A buffer that was transferred away has no bytes, and no view of it can be made.
  if (bytes.byteLength === 0) return new Uint8Array();
  return ArrayBuffer.isView(bytes)
    ? new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength)
    : new Uint8Array(bytes);
}

export function copyBytes(bytes: Uint8Array): Uint8Array {
  return bytes.slice();
}

export function reportPanic(message: string): void {
  console.error(`This is a bug in Warpweft: it ${message}`);
}

/** The parts of a value of the form `{ re, im }`, or `undefined` for anything else. */
export function complexParts(value: unknown): [number, number] | undefined {
  try {
    const { re, im } = (value ?? {}) as Partial<Complex>;
    return typeof re === "number" && typeof im === "number" ? [re, im] : undefined;
  } catch {
    // A getter's exception must not unwind through Rust.
    return undefined;
  }
}
