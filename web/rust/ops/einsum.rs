//! Einstein summation and the Kronecker product.

use super::*;

ops! {
    einsum(subscripts: String, operands: Rest<Tensor>) => Tensor::einsum(&subscripts, operands);
    kron(x: Tensor, y: Tensor);
}
