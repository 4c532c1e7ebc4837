export default {
  plain: (ww, a, b) => a.gemm(b),
  scaled: (ww, a, b, alpha, beta, c) => ww.gemm(a, b, { alpha, beta, c }),
  ignored: (ww, a, b, c) => ww.gemm(a, b, { alpha: 2, beta: 0, c }),
  transpositions: (ww, a, b) => [
    ww.gemm(a, b, { transA: "C", transB: "T" }),
    ww.gemm(a, b, { transA: "T", transB: "C" }),
  ],
};
