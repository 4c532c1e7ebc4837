//! The densities that need `linalg`.

use super::*;

ops! {
    in stats;
    multi_normal_cholesky_lpdf(x: Tensor, mean: Operand, factor: Tensor);
}
