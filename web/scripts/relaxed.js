// Assembles the small wasm module that holds the matrix products' inner loop in relaxed SIMD.
// cpu-backend/src/matmul/blocks/relaxed.rs says what the loop must do.

import { writeFileSync } from "node:fs";
import loadWabt from "wabt";

const ROWS = [0, 1, 2, 3];
const VECTORS = [0, 1];
const VECTOR_BYTES = 16;
const LINE_BYTES = VECTORS.length * VECTOR_BYTES;

const each = (items, text) => items.map(text).join("\n");
const eachSum = (text) => each(ROWS, (row) => each(VECTORS, (at) => text(row, at)));

const loop = (bits) => `
  (func (export "f${bits}") (param $rows i32) (param $panel i32) (param $depth i32) (param $sums i32)
    (local $place i32) (local $scale v128)
    ${each(ROWS, (row) => `(local $row${row} i32)`)}
    ${each(VECTORS, (at) => `(local $line${at} v128)`)}
    ${eachSum((row, at) => `(local $sum${row}${at} v128)`)}
    ${each(ROWS, (row) => `(local.set $row${row} (i32.load offset=${4 * row} (local.get $rows)))`)}
    (loop $step
      ${each(VECTORS, (at) => `(local.set $line${at} (v128.load offset=${VECTOR_BYTES * at} (local.get $panel)))`)}
      ${each(ROWS, (row) => `
        (local.set $scale (v128.load${bits}_splat (i32.add (local.get $row${row}) (local.get $place))))
        ${each(VECTORS, (at) => `
          (local.set $sum${row}${at} (f${bits}x${128 / bits}.relaxed_madd
            (local.get $scale) (local.get $line${at}) (local.get $sum${row}${at})))`)}`)}
      (local.set $place (i32.add (local.get $place) (i32.const ${bits / 8})))
      (local.set $panel (i32.add (local.get $panel) (i32.const ${LINE_BYTES})))
      (br_if $step (local.tee $depth (i32.sub (local.get $depth) (i32.const 1)))))
    ${eachSum((row, at) => `
      (v128.store offset=${LINE_BYTES * row + VECTOR_BYTES * at} (local.get $sums) (local.get $sum${row}${at}))`)})`;

/** Writes the module's bytes to build/relaxed.js. */
export async function assemble() {
  const text = `(module (import "engine" "memory" (memory 0)) ${each([32, 64], loop)})`;
  const module = (await loadWabt()).parseWat("relaxed.wat", text, { relaxed_simd: true });
  module.validate();
  const bytes = module.toBinary({}).buffer.join(", ");
  const write = (file, text) => writeFileSync(new URL(`../build/${file}`, import.meta.url), text);
  write("relaxed.js", `export const RELAXED_MODULE = Uint8Array.of(${bytes});\n`);
  write("relaxed.d.ts", "export const RELAXED_MODULE: Uint8Array<ArrayBuffer>;\n");
}
