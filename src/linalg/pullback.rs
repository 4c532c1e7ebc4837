//! Gradient rules for whole ops, where the one derived from the factors would cost far more or
//! be undefined at matrices where the op is smooth.

use crate::ops::complex::arithmetic::each_part;
use crate::{Tensor, custom_vjp, s};

/// From the operands, the constants after them, the result and its cotangent, to the operands'.
pub(super) type Pullback = fn(&[Tensor], &Tensor, &Tensor) -> Vec<Tensor>;

/// A custom rule takes real tensors, so the parts of a complex one are stacked.
fn packed(x: &Tensor) -> Tensor {
    if x.is_complex() { Tensor::stack([x.real(), x.imag()], 0) } else { x.clone() }
}

fn unpacked(x: &Tensor, is_complex: bool) -> Tensor {
    if is_complex { Tensor::complex(x.slice(s![0]), x.slice(s![1])) } else { x.clone() }
}

/// `value`, as a function of `operands` whose rule is `pullback`.
pub(super) fn with_pullback(
    value: Tensor,
    operands: &[&Tensor],
    constants: &[&Tensor],
    pullback: Pullback,
) -> Tensor {
    if value.error().is_some() || !operands.iter().any(|it| it.is_differentiated()) {
        return value;
    }
    let constants = constants.iter().map(|it| it.stop_gradient());
    let arguments = Vec::from_iter(operands.iter().copied().cloned().chain(constants));
    let are_complex = Vec::from_iter(arguments.iter().map(Tensor::is_complex));
    let is_complex = value.is_complex();
    let backward = move |given: Vec<Tensor>, result: Tensor, g: Tensor| {
        let arguments =
            Vec::from_iter(given.iter().zip(&are_complex).map(|(x, &is)| unpacked(x, is)));
        let shares =
            pullback(&arguments, &unpacked(&result, is_complex), &unpacked(&g, is_complex));
        let unused = given[shares.len()..].iter().map(Tensor::zeros_like);
        shares.iter().map(packed).chain(unused).collect()
    };
    let ruled = custom_vjp(|_| packed(&value).stop_gradient(), backward);
    unpacked(&ruled(arguments.iter().map(packed).collect()), is_complex)
}

/// Columns that only complete a basis, and so are no function of the matrix.
pub(super) fn arbitrary(columns: &Tensor) -> Tensor {
    let refuse = |part: &Tensor| {
        part.clone().without_gradient_since("the columns that complete its basis are arbitrary")
    };
    if columns.is_complex() { each_part(columns, refuse) } else { refuse(columns) }
}
