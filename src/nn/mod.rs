//! The layers of a neural network, as functions with PyTorch's names and layouts.
//!
//! [`Tensor::softmax`](crate::Tensor::softmax), [`sigmoid`](crate::Tensor::sigmoid) and
//! [`tanh`](crate::Tensor::tanh) are methods.

mod convolution;
mod sliding;

pub use convolution::{ConvOptions, conv, conv_transpose};
pub use sliding::Padding;
