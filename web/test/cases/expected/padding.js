const PICTURE_WIDTHS = [
  [1, 0],
  [2, 3],
  [0, 0],
];

const inEachMode = ["constant", "edge", "reflect", "symmetric", "wrap"].flatMap((mode) => [
  [`pad_${mode}`, (ww, x) => ww.pad(x, [2, 1], { mode })],
  [`pad_${mode}_wide`, (ww, x) => ww.pad(x, [13, 5], { mode })],
]);

export default {
  ...Object.fromEntries(inEachMode),
  pad_picture: (ww, x) => ww.pad(x, PICTURE_WIDTHS, { mode: "reflect" }),
  pad_value: (ww, x) => ww.pad(x, PICTURE_WIDTHS, { constantValue: 7 }),
  pad_rows: (ww, x) => ww.pad(x, [[4, 1], [0, 0]], { mode: "wrap" }),
  roll: (ww, x) => ww.roll(x, -7, { axis: -1 }),
  roll_flat: (ww, x) => ww.roll(x, 4),
  roll_axes: (ww, x) => ww.roll(x, [-1, 2], { axis: [1, 0] }),
  roll_apart: (ww, x) => ww.roll(x, 1, { axis: [0, 2] }),
  tile: (ww, x) => ww.tile(x, [2, 3]),
  repeat: (ww, x) => ww.repeat(x, 3, { axis: 0 }),
  sliding_window_view: (ww, x) => ww.slidingWindowView(x, 3, { axis: -1 }),
  sliding_window_step: (ww, x) => ww.slidingWindowView(x, [4, 2], { axis: [1, 0], step: [5, 1] }),
};
