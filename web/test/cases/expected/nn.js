const ceil = { stride: 2, padding: 1, ceilMode: true };
const dilated = { ...ceil, stride: 3, dilation: 2 };
const grouped = { dilation: [1, 2], groups: 2 };
const same = { stride: 2, padding: "same" };
const uneven = [
  [1, 2],
  [0, 1],
];
const lastTwo = { axis: [1, 2], epsilon: 0.5 };

export default {
  relu: (ww, x) => ww.nn.relu(x),
  leaky_relu: (ww, x) => ww.nn.leakyRelu(x, { negativeSlope: 0.2 }),
  elu: (ww, x) => ww.nn.elu(x, { alpha: 0.5 }),
  selu: (ww, x) => ww.nn.selu(x),
  gelu: (ww, x) => ww.nn.gelu(x),
  gelu_tanh: (ww, x) => ww.nn.geluTanh(x),
  silu: (ww, x) => ww.nn.silu(x),
  softplus: (ww, x) => ww.nn.softplus(x),
  log_sigmoid: (ww, x) => ww.nn.logSigmoid(x),
  mish: (ww, x) => ww.nn.mish(x),
  hard_sigmoid: (ww, x) => ww.nn.hardSigmoid(x),
  hard_swish: (ww, x) => ww.nn.hardSwish(x),
  glu: (ww, x) => ww.nn.glu(x, { axis: 1 }),
  log_softmax: (ww, x) => ww.nn.logSoftmax(x),
  layer_norm: (ww, x) => ww.nn.layerNorm(x),
  layer_norm_options: (ww, x, weight, bias) => ww.nn.layerNorm(x, { ...lastTwo, weight, bias }),
  rms_norm: (ww, x) => ww.nn.rmsNorm(x),
  rms_norm_options: (ww, x, weight) => ww.nn.rmsNorm(x, { ...lastTwo, weight }),
  conv: (ww, x, w) => ww.nn.conv(x, w),
  conv_options: (ww, x, w, bias) =>
    ww.nn.conv(x, w, { ...grouped, stride: [2, 1], padding: uneven, bias }),
  conv_same: (ww, x, w) => ww.nn.conv(x, w, same),
  conv_transpose: (ww, x, w) => ww.nn.convTranspose(x, w, { stride: 2 }),
  conv_transpose_options: (ww, x, w) =>
    ww.nn.convTranspose(x, w, { ...grouped, stride: [2, 3], padding: [1, 2], outputPadding: 1 }),
  conv_transpose_same: (ww, x, w) => ww.nn.convTranspose(x, w, same),
  max_pool: (ww, x) => ww.nn.maxPool(x, 2),
  max_pool_ceil: (ww, x) => ww.nn.maxPool(x, 3, ceil),
  max_pool_dilated: (ww, x) => ww.nn.maxPool(x, 2, dilated),
  avg_pool: (ww, x) => ww.nn.avgPool(x, 2),
  avg_pool_ceil: (ww, x) => ww.nn.avgPool(x, 3, ceil),
  avg_pool_inside: (ww, x) => ww.nn.avgPool(x, 2, { ...dilated, countIncludePad: false }),
  attention: (ww, q, k, v) => ww.nn.scaledDotProductAttention(q, k, v),
  attention_causal: (ww, q, k, v) =>
    ww.nn.scaledDotProductAttention(q, k, v, { isCausal: true, scale: 0.5 }),
  attention_masked: (ww, q, k, v, mask) => ww.nn.scaledDotProductAttention(q, k, v, { mask }),
  one_hot: (ww, labels) => ww.nn.oneHot(labels, 3),
  cross_entropy: (ww, x, labels) => ww.nn.crossEntropy(x, labels),
  cross_entropy_each: (ww, x, labels) =>
    ww.nn.crossEntropy(x, labels, { reduction: "none", axis: 1 }),
  cross_entropy_probabilities: (ww, x, targets) =>
    ww.nn.crossEntropy(x, targets, { reduction: "sum" }),
  binary_cross_entropy: (ww, x, targets) => ww.nn.binaryCrossEntropyWithLogits(x, targets),
  binary_cross_entropy_each: (ww, x, targets) =>
    ww.nn.binaryCrossEntropyWithLogits(x, targets, { reduction: "none" }),
};
