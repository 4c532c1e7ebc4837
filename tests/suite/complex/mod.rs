//! Complex tensors: values against NumPy, fusion, and the ops that refuse them.

mod plans;
mod refusals;

use warpweft::{Complex, DType, Element, LinspaceOptions, Result, Tensor, keep, npz, s};

use crate::support::{Case, check_all, check_cases};

const I: Complex<f64> = Complex::I;

#[track_caller]
fn assert_holds<T: Element>(name: &str, tensor: &Tensor, expected: &[T]) {
    assert_eq!(tensor.to_vec::<T>().unwrap(), expected, "{name}");
}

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

pub const FUNCTIONS: &[Case] = &[
    ("sqrt", |z| vec![z[0].sqrt()]),
    ("exp", |z| vec![z[0].exp()]),
    ("expm1", |z| vec![z[0].expm1()]),
    ("log", |z| vec![z[0].log()]),
    ("log1p", |z| vec![z[0].log1p()]),
    ("log2", |z| vec![z[0].log2()]),
    ("log10", |z| vec![z[0].log10()]),
    ("sin", |z| vec![z[0].sin()]),
    ("cos", |z| vec![z[0].cos()]),
    ("tan", |z| vec![z[0].tan()]),
    ("sinh", |z| vec![z[0].sinh()]),
    ("cosh", |z| vec![z[0].cosh()]),
    ("tanh", |z| vec![z[0].tanh()]),
    ("asin", |z| vec![z[0].asin()]),
    ("acos", |z| vec![z[0].acos()]),
    ("atan", |z| vec![z[0].atan()]),
    ("asinh", |z| vec![z[0].asinh()]),
    ("acosh", |z| vec![z[0].acosh()]),
    ("atanh", |z| vec![z[0].atanh()]),
    ("sign", |z| vec![z[0].sign()]),
    ("pow", |z| vec![z[0].pow(&z[1])]),
    ("constant_powers", |z| {
        let z = &z[0];
        let powers = [0.0, 2.0, 7.0, -3.0, 0.5, 2.5].map(|power| z.pow(power));
        [&powers[..], &[z.square(), z.reciprocal()]].concat()
    }),
];

on_every_device!(
    fn functions_agree_with_numpy() {
        check_cases("complex_functions", FUNCTIONS);
    }
);

#[test]
fn types_promote_as_in_jax() {
    use DType::{Complex64, Complex128, F64};
    check_all(DType::ALL, |&dtype| {
        let x = Tensor::ones_with([1], dtype);
        let expected = if dtype.real() == F64 { Complex128 } else { Complex64 };
        let (single, double) =
            (Tensor::ones_with([1], Complex64), Tensor::ones_with([1], Complex128));
        for result in [
            &x * I,
            I / &x,
            &single - &x,
            x.pow(I),
            x.matmul(&single),
            Tensor::concat([&x, &single], 0),
        ] {
            assert_eq!(result.dtype().unwrap(), expected, "{dtype}");
        }
        assert_eq!((&x + double).dtype().unwrap(), Complex128, "{dtype}");
    });
    assert_eq!((0.5 * Tensor::complex(1, 2) + 1e-3).dtype().unwrap(), Complex64);
}

on_every_device!(
    fn creation_and_constants() {
        let z = Complex::<f32>::new;
        let (one, zero, options) = (z(1.0, 0.0), z(0.0, 0.0), LinspaceOptions::new());
        assert_holds("full", &Tensor::full([2], I), &[z(0.0, 1.0); 2]);
        assert_holds("broadcast", &Tensor::from(z(3.0, 4.0)).broadcast_to([2]), &[z(3.0, 4.0); 2]);
        let eye = Tensor::eye_with(2, warpweft::EyeOptions::new().dtype(DType::Complex64));
        assert_holds("eye", &eye, &[one, zero, zero, one]);
        let line = Tensor::linspace_with(2, z(0.0, 4.0), 3, options);
        assert_holds("linspace", &line, &[z(2.0, 0.0), z(1.0, 2.0), z(0.0, 4.0)]);
        let infinite = Tensor::from([z(f32::INFINITY, 1.0)]);
        assert_holds("a real factor", &(2 * infinite), &[z(f32::INFINITY, 2.0)]);
    }
);

on_every_device!(
    fn a_long_product_is_exact_on_units() {
        let turns = Tensor::from(vec![Complex::<f32>::I; 100_003]);
        assert_holds("i^100003", &turns.prod(..), &[-Complex::<f32>::I]);
    }
);

#[test]
fn files_hold_both_types_in_both_byte_orders() -> Result<()> {
    let members = npz::from_bytes(include_bytes!("../../fixtures/files/complex.npz"))?;
    let dtypes = [DType::Complex64, DType::Complex64, DType::Complex128, DType::Complex128];
    assert_eq!(members.len(), dtypes.len());
    for ((name, z), dtype) in members.iter().zip(dtypes) {
        let saved = Tensor::from_npy(&pollster::block_on(z.to_npy())?)?;
        assert_eq!(saved.dtype()?, dtype, "{name}");
        assert_holds(name, &saved.astype(DType::Complex128), &[1.5 - 2.0 * I, 0.25 * I]);
    }
    Ok(())
}

on_every_device!(
    fn agrees_with_numpy() {
        check_cases("complex", CASES);
    }
);
