const inEachMode = (op, x, y, method) => ["full", "same", "valid"].map((mode) => op(x, y, { mode, method }));

const NAMES = ["hann", "hamming", "blackman", "bartlett"];
const shapedWindows = (signal, length, options) => [
  signal.kaiser(length, 8.6, options),
  signal.gaussian(length, 1.5, options),
  signal.tukey(length, 0.6, options),
];
const symmetric = (length) => (ww) => [
  ...NAMES.map((name) => ww.signal[name](length)),
  ...shapedWindows(ww.signal, length, {}),
];

const ODD = { nperseg: 7, noverlap: 4, boundary: "even" };
const PADDED = { axis: 0, window: "hamming", nperseg: 6, nfft: 10 };
const plain = (ww) => ({ window: ww.tensor([1, 2, 3, 1]), boundary: "none", padded: false, onesided: false });

export default {
  convolve: (ww, x, y) => ww.signal.convolve(x, y),
  convolve_direct: (ww, x, y) => inEachMode(ww.signal.convolve, x, y, "direct"),
  convolve_fft: (ww, x, y) => inEachMode(ww.signal.convolve, x, y, "fft"),
  convolve_crossed: (ww, x, y) => ["direct", "fft"].map((method) => ww.signal.convolve(x, y, { mode: "same", method })),
  correlate: (ww, x, y) => inEachMode(ww.signal.correlate, x, y, "auto"),
  fir_filter: (ww, taps, x) => ww.signal.firFilter(taps, x, { axis: 1 }),
  fir_filter_fft: (ww, taps, x) => ww.signal.firFilter(taps, x, { axis: 1, method: "fft" }),
  firwin: ({ signal }) => [
    signal.firwin(1, 0.5),
    signal.firwin(20, 0.3),
    signal.firwin(11, [0.2, 0.4]),
    signal.firwin(15, 1000, { fs: 8000, passZero: false }),
    signal.firwin(16, [0.1, 0.3, 0.5, 0.8], { beta: 5, passZero: false }),
    signal.firwin(9, 0.3, { window: "boxcar", scale: false }),
  ],
  symmetric_0: symmetric(0),
  symmetric_1: symmetric(1),
  symmetric_8: symmetric(8),
  symmetric_11: symmetric(11),
  periodic: ({ signal }) => [
    ...NAMES.map((name) => signal.getWindow(name, 9)),
    ...shapedWindows(signal, 9, { sym: false }),
  ],
  stft: (ww, x) => ww.signal.stft(x, { axis: 0 }),
  istft: (ww, spectra) => ww.signal.istft(spectra),
  stft_odd: (ww, x) => ww.signal.stft(x, ODD),
  istft_odd: (ww, spectra) => ww.signal.istft(spectra, ODD),
  stft_padded: (ww, x) => ww.signal.stft(x, PADDED),
  istft_padded: (ww, spectra) => ww.signal.istft(spectra, PADDED),
  stft_complex: (ww, x) => ww.signal.stft(x, plain(ww)),
  istft_complex: (ww, spectra) => ww.signal.istft(spectra, plain(ww)),
  stft_nan: (ww, x) => ww.signal.stft(x, { nperseg: 8 }).isnan(),
};
