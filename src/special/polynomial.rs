//! The fitted polynomials of the special functions, for each precision.

use super::tables::{DOUBLE, SINGLE};
use crate::{DType, Tensor};

/// A polynomial in `x - centre`.
pub(super) struct Polynomial {
    pub centre: f64,
    /// The highest power's first.
    pub terms: &'static [f64],
}

impl Polynomial {
    pub fn at(&self, x: &Tensor) -> Tensor {
        let x = if self.centre == 0.0 { x.clone() } else { x - self.centre };
        self.terms[1..].iter().fold(x.full_like(self.terms[0]), |sum, &term| sum * &x + term)
    }
}

pub(super) struct Tables {
    /// Where `erfc` has underflowed to 0.
    pub erfc_limit: f64,
    /// ((1 + 2x) exp(x²) erfc(x) − 1) / u, in u = x / (x + bend).
    pub erfc: Polynomial,
    /// erfinv(x) / x, in w = −log(1 − x²).
    pub erfinv: Polynomial,
    /// The same in √w, each from its own value of √w on.
    pub erfinv_tails: &'static [(f64, Polynomial)],
    /// lgamma(x) / ((x − 1)(x − 2)), in (x − bend) / (x + bend).
    pub lgamma_near: Polynomial,
    /// What Stirling's formula leaves out, times x, in 1 / x².
    pub lgamma_far: Polynomial,
    /// The float nearest to the positive zero of `digamma`, and the function's value there.
    pub digamma_root: (f64, f64),
    /// The slope of `digamma` from that float to x, in (x − bend) / (x + bend).
    pub digamma_near: Polynomial,
    /// (log x − 1 / 2x − digamma(x)) x², in 1 / x².
    pub digamma_far: Polynomial,
    /// sin(πx) / πx, in x².
    pub sine: Polynomial,
    /// πx cot(πx) / (1 − 4x²), in x².
    pub cotangent: Polynomial,
}

impl Tables {
    /// The tables for the type of `x`, which is `f32` or `f64`.
    pub fn of(x: &Tensor) -> &'static Tables {
        if x.dtype().is_ok_and(|dtype| dtype == DType::F64) { &DOUBLE } else { &SINGLE }
    }
}
