// Assertions for test bodies that run in the page.

function show(value) {
  const plain = (_, item) => {
    if (typeof item === "bigint") return `${item}n`;
    if (typeof item === "number" && !Number.isFinite(item)) return String(item);
    return ArrayBuffer.isView(item) ? [item.constructor.name, ...item] : item;
  };
  return JSON.stringify(value, plain) ?? "undefined";
}

export function ok(condition, message = "the condition is false") {
  if (!condition) throw new Error(message);
}

/** Equal to any depth. NaN equals NaN, and a typed array equals only one of its own kind. */
export function equal(actual, expected, label = "") {
  const [got, wanted] = [show(actual), show(expected)];
  ok(got === wanted, `${label} got ${got.slice(0, 400)}, expected ${wanted.slice(0, 400)}`);
}

/** Whether two numbers agree within `relative` and `absolute` error. Other values must be equal. */
export function agree(actual, expected, { relative = 1e-5, absolute = 0 } = {}) {
  if (actual === expected || Object.is(actual, expected)) return true;
  const bothFinite = Number.isFinite(actual) && Number.isFinite(expected);
  return bothFinite && Math.abs(actual - expected) <= absolute + relative * Math.abs(expected);
}

/** Two flat lists agree. */
export function close(actual, expected, tolerance, label = "") {
  equal(actual.length, expected.length, `${label} length:`);
  const at = actual.findIndex((value, position) => !agree(value, expected[position], tolerance));
  ok(at < 0, `${label} got ${actual[at]} at ${at}, expected ${expected[at]}`);
}

/** A tensor holds these nested values: floats within the tolerance, and other types exactly. */
export async function values(tensor, expected, tolerance, label = "") {
  const actual = await tensor.toArray();
  if (!tensor.dtype.includes("f")) return equal(actual, expected, label);
  const outline = (item) => (Array.isArray(item) ? item.map(outline) : 0);
  equal(outline(actual), outline(expected), `${label} nesting:`);
  close([actual].flat(Infinity), [expected].flat(Infinity), tolerance, label);
}

function matches(error, expected) {
  ok(error instanceof Error, `threw ${String(error)}, which is no Error`);
  const isMatch =
    typeof expected === "string" ? error.message === expected : expected.test(error.message);
  ok(isMatch, `threw "${error.message}", expected ${expected}`);
}

/** `body` throws at the call, with this message or one that matches. */
export function throws(body, expected) {
  try {
    body();
  } catch (error) {
    return matches(error, expected);
  }
  throw new Error(`${body} did not throw`);
}

export async function rejects(promise, expected) {
  await promise.then(
    () => ok(false, `resolved, but expected ${expected}`),
    (error) => matches(error, expected),
  );
}

/** Between two readings of the counters, nothing was compiled and no memory was taken. */
export function hasNotGrown(early, late) {
  for (const name of ["wasmBytes", "bytesHeld", "liveTensors", "pipelinesCompiled", "buffersCreated"]) {
    ok(late[name] <= early[name], `${name} grew from ${early[name]} to ${late[name]}`);
  }
}

/** A seeded generator of numbers from 0 up to 1. */
export function random(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}
