//! The layers of a neural network, as functions with PyTorch's names and layouts.
//!
//! [`Tensor::softmax`], [`Tensor::sigmoid`] and [`Tensor::tanh`] are methods.

mod activations;
mod attention;
mod convolution;
mod losses;
mod normalization;
mod pooling;
mod sliding;

pub use activations::{
    elu, gelu, gelu_tanh, glu, hard_sigmoid, hard_swish, leaky_relu, log_sigmoid, log_softmax,
    mish, relu, selu, silu, softplus,
};
pub use attention::{
    AttentionOptions, scaled_dot_product_attention, scaled_dot_product_attention_with,
};
#[cfg(feature = "onnx")]
pub(crate) use attention::{grouped_product, softmax_or_zeros};
pub use convolution::{ConvOptions, conv, conv_transpose, conv_transpose_with, conv_with};
pub use losses::{
    BinaryCrossEntropyOptions, CrossEntropyOptions, Reduction, binary_cross_entropy_with_logits,
    binary_cross_entropy_with_logits_with, cross_entropy, cross_entropy_with, one_hot,
};
pub use normalization::{NormOptions, layer_norm, layer_norm_with, rms_norm, rms_norm_with};
pub use pooling::{PoolOptions, avg_pool, avg_pool_with, max_pool, max_pool_with};
pub use sliding::Padding;

use warpweft_core::graph::Node;
use warpweft_core::refuse_complex;

use crate::operand::{inexact, widened};
use crate::{DType, Result, Tensor};

/// The type of a float formula on several tensors. It is computed in at least `f32`.
#[derive(Clone, Copy)]
struct FloatType(DType);

impl FloatType {
    fn of<'a>(operands: impl IntoIterator<Item = &'a Tensor>) -> Result<FloatType> {
        let promote =
            |common: DType, operand: &Tensor| refuse_complex(common.promote(operand.dtype()?));
        Ok(FloatType(inexact(operands.into_iter().try_fold(DType::Bool, promote)?)))
    }

    fn widen(self, operand: &Tensor) -> Tensor {
        operand.astype(widened(self.0))
    }

    fn round(self, result: &Tensor) -> Result<Node> {
        result.node()?.cast(self.0)
    }
}
