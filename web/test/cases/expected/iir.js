export default {
  lfilter: (ww, b, a, x) => ww.signal.lfilter(b, a, x),
  lfilter_first_axis: (ww, b, a, x) => ww.signal.lfilter(b, a, x, { axis: 0 }),
  lfilter_with_state: (ww, b, a, x, zi) => ww.signal.lfilterWithState(b, a, x, zi, { axis: 1 }),
  sosfilt: (ww, sos, x) => ww.signal.sosfilt(sos, x),
  sosfilt_first_axis: (ww, sos, x) => ww.signal.sosfilt(sos, x, { axis: 0 }),
  sosfilt_with_state: (ww, sos, x, zi) => ww.signal.sosfiltWithState(sos, x, zi, { axis: 1 }),
};
