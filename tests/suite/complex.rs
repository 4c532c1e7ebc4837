//! Complex tensors: values against NumPy, fusion, and the ops that refuse them.

use warpweft::{Complex, DType, Tensor, keep, s};

use crate::support::{Case, check_cases};

const I: Complex<f64> = Complex::I;

const CASES: &[Case] = &[
    ("arithmetic", |x| {
        let (a, b) = (&x[0], &x[1]);
        vec![a + b, a - b, a * b, a / b, -b * I]
    }),
    ("parts", |x| vec![x[0].real(), x[0].imag(), x[0].conj(), x[0].abs(), x[0].angle()]),
    ("classes", |x| {
        let z = &x[0];
        let (is_real, truth) = (z.equal(z.conj()), z.astype(DType::Bool));
        vec![z.isnan(), z.isinf(), z.isfinite(), is_real, z.not_equal(1), truth, z.round()]
    }),
    ("complex", |x| vec![Tensor::complex(&x[0], &x[1])]),
    ("extreme_quotients", |x| vec![&x[0] / &x[1], (&x[0] / 2).abs()]),
    ("reductions", |x| {
        let z = &x[0];
        vec![z.sum(1), z.sum(..), z.mean(0), z.var(1), z.std(0), z.any(1), z.all(0)]
    }),
    ("prod", |x| vec![x[0].prod(1), x[0].prod(keep(0))]),
    ("matmul", |x| vec![x[0].matmul(&x[1])]),
    ("movement", |x| {
        let (z, at) = (&x[0], &x[1]);
        vec![
            (z * z).transpose().slice(s![..;-1]),
            (z + 1).take(at, 0),
            z.take(at, 0).imag(),
            Tensor::concat([z, &z.real(), &z.conj()], 1),
            z.real().greater(0).where_(z, I * 2.0),
            z.tril(0),
        ]
    }),
];

on_every_device!(
    fn agrees_with_numpy() {
        check_cases("complex", CASES);
    }
);
