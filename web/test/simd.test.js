// The CPU's loops that have a form of their own in wasm.

import { inChromium } from "./support/browser.js";

inChromium(
  "wasm's own loops",
  (test) => {
    for (const dtype of ["f32", "f64"]) {
      test(`exp in ${dtype} is accurate, and the same wherever an argument stands`, async (dtype) => {
        const exp = async (values) => [...(await ww.tensor(values, { dtype }).exp().data())];
        const [round, relative] = dtype === "f32" ? [Math.fround, 1.5 * 2 ** -23] : [Number, 2 * 2 ** -52];
        const random = check.random(3);
        const moderate = Array.from({ length: 20_001 }, () => round(173.9 * (random() - 0.5)));
        const results = await exp(moderate);
        check.close(results, moderate.map(Math.exp), { relative, absolute: 0 });

        // An argument of 87 or more either way sends the rest of its line down the general path.
        const mixed = await exp(moderate.flatMap((x) => [-Infinity, x]));
        check.close(mixed, results.flatMap((y) => [0, y]), { relative: 0, absolute: 0 });
        for (const extreme of [87, 88.5, 89, -88, -100, 709.5, 710, -740, 1e30, Infinity, NaN]) {
          const [alone] = await exp([extreme]);
          for (let at = 0; at < 37; at++) {
            const found = await exp(moderate.slice(0, 37).with(at, extreme));
            check.close(found, results.slice(0, 37).with(at, alone), { relative: 0, absolute: 0 }, `${extreme} at ${at}`);
          }
        }
      }, dtype);

      test(`minima and maxima in ${dtype} find an extreme or a NaN at any place`, async (dtype) => {
        const line = Array.from({ length: 67 }, (_, at) => ((at * 29) % 67) - 33);
        const rows = [NaN, 99, -99].flatMap((odd) => line.map((_, at) => line.with(at, odd)));
        const [x, zeros] = [rows, line.map(() => 0)].map((values) => ww.tensor(values, { dtype }));
        const exactly = async (found, expected) => check.close([...(await found.data())], expected, { relative: 0, absolute: 0 });
        for (const [fold, pair] of [["max", "maximum"], ["min", "minimum"]]) {
          await exactly(x[fold]({ axis: 1 }), rows.map((row) => Math[fold](...row)));
          const expected = rows.flat().map((value) => Math[fold](value, 0));
          for (const operands of [[x, 0], [x, zeros], [zeros, x]]) await exactly(ww[pair](...operands), expected);
        }
      }, dtype);
    }
  },
  { modes: ["no adapter"] },
);
