//! Neural-network layers.

use warpweft::nn::{
    self, AttentionOptions, BinaryCrossEntropyOptions, ConvOptions, CrossEntropyOptions,
    NormOptions, Padding, PoolOptions, Reduction,
};

use super::*;

/// The kinds of [`Padding`] that are a word.
#[derive(Clone, Copy)]
enum PaddingRule {
    Valid,
    Same,
}

impl From<PaddingRule> for Padding {
    fn from(rule: PaddingRule) -> Padding {
        match rule {
            PaddingRule::Valid => Padding::Valid,
            PaddingRule::Same => Padding::Same,
        }
    }
}

types! {
    enum PaddingRule { "valid" => Valid, "same" => Same };
    union Padding "valid, same, a width, or an array of widths or of pairs" = PaddingRule | usize | Vec<usize> | Vec<Pair<usize>>;
    enum Reduction { "mean" => Mean, "sum" => Sum, "none" => None };
}

ops! {
    in nn;
    conv(input: Tensor, weights: Tensor; bias: Tensor, stride: OneOrList<usize>, padding: Padding, dilation: OneOrList<usize>, groups: usize) => nn::conv_with(input, weights, with!(ConvOptions::new(); bias, stride = stride.0, padding, dilation = dilation.0, groups));
    conv_transpose(input: Tensor, weights: Tensor; bias: Tensor, stride: OneOrList<usize>, padding: Padding, output_padding: OneOrList<usize>, dilation: OneOrList<usize>, groups: usize) => nn::conv_transpose_with(input, weights, with!(ConvOptions::new(); bias, stride = stride.0, padding, output_padding = output_padding.0, dilation = dilation.0, groups));
    max_pool(x: Tensor, window: OneOrList<usize>; stride: OneOrList<usize>, padding: Padding, dilation: OneOrList<usize>, ceil_mode: bool) => nn::max_pool_with(x, window.0, with!(PoolOptions::new(); stride = stride.0, padding, dilation = dilation.0, ceil_mode));
    avg_pool(x: Tensor, window: OneOrList<usize>; stride: OneOrList<usize>, padding: Padding, dilation: OneOrList<usize>, ceil_mode: bool, count_include_pad: bool) => nn::avg_pool_with(x, window.0, with!(PoolOptions::new(); stride = stride.0, padding, dilation = dilation.0, ceil_mode, count_include_pad));
    relu(x: Tensor);
    leaky_relu(x: Tensor; negative_slope: f64) => nn::leaky_relu(x, negative_slope.unwrap_or(0.01));
    elu(x: Tensor; alpha: f64) => nn::elu(x, alpha.unwrap_or(1.0));
    selu(x: Tensor);
    gelu(x: Tensor);
    gelu_tanh(x: Tensor);
    silu(x: Tensor);
    softplus(x: Tensor);
    log_sigmoid(x: Tensor);
    mish(x: Tensor);
    hard_sigmoid(x: Tensor);
    hard_swish(x: Tensor);
    glu(x: Tensor; axis: isize) => nn::glu(x, axis.unwrap_or(-1));
    log_softmax(x: Tensor; axis: Axes) => nn::log_softmax(x, axis.unwrap_or((-1).into()));
    layer_norm(x: Tensor; axis: Axes, weight: Tensor, bias: Tensor, epsilon: f64) => nn::layer_norm_with(x, axis.unwrap_or((-1).into()), with!(NormOptions::new(); weight, bias, epsilon));
    rms_norm(x: Tensor; axis: Axes, weight: Tensor, bias: Tensor, epsilon: f64) => nn::rms_norm_with(x, axis.unwrap_or((-1).into()), with!(NormOptions::new(); weight, bias, epsilon));
    scaled_dot_product_attention(query: Tensor, key: Tensor, value: Tensor; mask: Tensor, is_causal: bool, scale: f64) => nn::scaled_dot_product_attention_with(query, key, value, with!(AttentionOptions::new(); mask, is_causal, scale));
    one_hot(labels: Indices, classes: usize);
    cross_entropy(logits: Tensor, targets: Indices; reduction: Reduction, axis: isize) => nn::cross_entropy_with(logits, targets, with!(CrossEntropyOptions::new(); reduction, axis));
    binary_cross_entropy_with_logits(logits: Tensor, targets: Tensor; reduction: Reduction) => nn::binary_cross_entropy_with_logits_with(logits, targets, with!(BinaryCrossEntropyOptions::new(); reduction));
}
