//! Errors as multiples of what rounding accounts for, measured in double precision on the CPU.

use warpweft::{DType, EyeOptions, Result, Tensor};

use super::samples::{Sample, adjoint, on_cpu};

/// The threshold of LAPACK's own tests.
const THRESHOLD: f64 = 30.0;

/// Computes `results` together on the current device, and gives their values in double precision.
pub fn fetch<const N: usize>(results: [&Tensor; N]) -> Result<[Tensor; N]> {
    warpweft::eval(results)?;
    let copy = |it: &Tensor| Ok(Tensor::from_bytes(&it.to_bytes()?, it.shape()?, it.dtype()?));
    let copies = results.into_iter().map(copy).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|at| wide(&copies[at])))
}

pub fn wide(x: &Tensor) -> Tensor {
    x.astype(x.dtype().unwrap().promote(DType::F64))
}

pub fn eye(order: usize) -> Tensor {
    Tensor::eye_with(order, EyeOptions::new().dtype(DType::F64))
}

/// The largest sum of magnitudes in a column of each matrix.
pub fn norm(a: &Tensor) -> Tensor {
    let sums = wide(a).abs().sum(-2);
    if sums.size().unwrap() == 0 { sums.sum(-1) } else { sums.max(-1) }
}

impl Sample {
    /// The norm of each `error` must be within the threshold times `scale` times the unit roundoff.
    #[track_caller]
    pub fn assert_small(&self, what: &str, error: Tensor, scale: Tensor) {
        let size = norm(&error);
        let ratios = size.equal(0).where_(0, &size / scale / (self.eps() / 2.0));
        let ratios = on_cpu(|| ratios.to_vec::<f64>()).unwrap();
        assert_eq!(ratios.len(), self.kinds.len(), "{self}: the batch of {what}");
        let failed = self.kinds.iter().zip(ratios).filter(|it| it.1.is_nan() || it.1 >= THRESHOLD);
        let failed = Vec::from_iter(failed);
        assert!(failed.is_empty(), "{self}: the ratios of {what} are {failed:.1?}");
    }

    /// `‖product − a‖ / (n ‖a‖ ε)`, where `n` is the longer side.
    #[track_caller]
    pub fn assert_product(&self, what: &str, product: Tensor, a: &Tensor) {
        assert_eq!(product.shape().unwrap(), a.shape().unwrap(), "{self}: the shape of {what}");
        self.assert_small(what, product - wide(a), norm(a) * self.rows.max(self.columns));
    }

    /// `‖qᴴ q − 1‖ / (rows ε)`.
    #[track_caller]
    pub fn assert_orthonormal(&self, what: &str, q: &Tensor, [rows, columns]: [usize; 2]) {
        assert_eq!(q.shape().unwrap(), [self.kinds.len(), rows, columns], "{self}: {what}");
        self.assert_small(what, adjoint(q).matmul(q) - eye(columns), Tensor::from(rows as f64));
    }

    /// `‖a x − b‖ / (‖a‖ ‖x‖ ε)`.
    #[track_caller]
    pub fn assert_solves(&self, what: &str, a: &Tensor, x: &Tensor, b: &Tensor) {
        self.assert_small(what, wide(a).matmul(x) - wide(b), norm(a) * norm(x));
    }

    #[track_caller]
    pub fn assert_all(&self, what: &str, holds: Tensor) {
        assert!(on_cpu(|| holds.all(..).item::<bool>()).unwrap(), "{self}: {what}");
    }
}
