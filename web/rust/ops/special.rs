//! Special functions.

use super::*;

ops! {
    in special;
    erfc(x: Tensor);
    erfinv(x: Tensor);
    lgamma(x: Tensor);
    digamma(x: Tensor);
}
