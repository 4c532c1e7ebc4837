//! Band structure: where it is inferred, that it is true, and what a product does with it.

use fastrand::Rng;
use warpweft::{Complex, DType, EyeOptions, Tensor, compile, grad, nn, s, special};

use crate::support::{Target, assert_exact, check_all};

/// The band that `explain` shows.
fn band_of(x: &Tensor) -> String {
    let plan = x.explain().unwrap().to_string();
    let band = plan.lines().find_map(|line| line.strip_prefix("result 0 has diagonals "));
    band.unwrap_or("..").to_owned()
}

/// Whole numbers, so that products are exact.
fn matrix(shape: &[usize], random: &mut Rng) -> Tensor {
    let count = shape.iter().product();
    Tensor::from_vec((0..count).map(|_| random.i8(-4..5).into()).collect::<Vec<f32>>(), shape)
}

macro_rules! bands {
    ($($tensor:expr => $band:expr;)*) => {
        check_all([$((stringify!($tensor), $tensor, $band)),*], |(name, tensor, band)| {
            assert_eq!(band_of(&tensor), band, "{name}");
        })
    };
}

#[test]
fn masks_views_sums_and_products_give_their_bands() {
    Target::Cpu.run(|| {
        let x = matrix(&[9, 9], &mut Rng::with_seed(1));
        let (row, col) = (Tensor::row_index([9, 9]), Tensor::col_index([9, 9]));
        let (lower, narrow, steps) = (x.tril(0), x.tril(2).triu(-1), Tensor::arange(9));
        bands! {
            x.clone() => "..";
            Tensor::zeros([9, 9]) => "..";
            x.triu(1) => "1..";
            x.tril(8) => "..";
            x.tril(-9) => "none";
            narrow.clone() => "-1..=2";
            Tensor::eye_with(9, EyeOptions::new().k(-2)) => "-2..=-2";
            x.slice(s![0]).diag(1) => "1..=1";
            row.greater(&col) => "..=-1";
            row.less_equal(&col + 2).where_(&x, 0) => "-2..";
            row.less(&col).where_(0, &x) => "..=0";
            row.not_equal(&col).where_(0, &x) => "0..=0";
            (&row - &col).abs().less(3).where_(&x, 0) => "-2..=2";
            (&row - &col).abs().greater(1).where_(0, &x) => "-1..=1";
            row.less_equal(&col) & col.less(&row + 3) => "0..=2";
            steps.expand_dims(1).greater_equal(&steps) => "..=0";
            row.less(&col * 2) => "..";
            &narrow + x.tril(-3) => "..=2";
            &narrow - Tensor::eye(9) * 0.5 => "-1..=2";
            &narrow + 1 => "..";
            &narrow * &x => "..";
            &narrow * f32::INFINITY => "..";
            &narrow / &narrow => "..";
            &narrow / 3 => "-1..=2";
            narrow.astype(DType::I32) * x.astype(DType::I32) => "-1..=2";
            narrow.exp() => "..";
            narrow.transpose() => "-2..=1";
            narrow.flip(..) => "-2..=1";
            narrow.flip(0) => "..";
            narrow.slice(s![1.., ..]) => "0..=3";
            narrow.slice(s![..;2, ..;2]) => "0..=1";
            narrow.broadcast_to([4, 9, 9]).matrix_transpose() => "-2..=1";
            Tensor::stack([&narrow, &lower], 0) => "..=2";
            narrow.matmul(&narrow) => "-2..=4";
            lower.matmul(&lower) => "..=0";
            lower.matmul(&x) => "..";
            (&narrow * Complex::new(1.0f32, 2.0)).conj().matmul(&narrow) => "-2..=4";
        }
    });
}

#[test]
fn functions_that_keep_zero_keep_the_band() {
    macro_rules! kept {
        ($x:ident: $($body:expr;)*) => { bands! { $($body => "..=0";)* } };
    }
    Target::Cpu.run(|| {
        let x = matrix(&[5, 5], &mut Rng::with_seed(1)).tril(0);
        let z = &x * Complex::new(1.0f32, 2.0);
        kept! { x:
            x.abs(); x.asin(); x.asinh(); x.atan(); x.atanh(); x.ceil(); x.erf(); x.expm1();
            x.floor(); x.log1p(); -&x; x.round(); x.sign(); x.sin(); x.sinh(); x.sqrt();
            x.square(); x.tan(); x.tanh(); x.trunc(); x.isnan(); x.isinf(); x.pow(3);
            x.pow(0.3); x.clip(-1, 1); x.maximum(0); x.nan_to_num(); x.greater(0); x.pow(0.5);
            x.astype(DType::F16); nn::mish(&x); nn::selu(&x); x.fmod(3);  x.copysign(-1);
            nn::relu(&x); nn::gelu(&x); nn::silu(&x); nn::elu(&x, 1.0); nn::leaky_relu(&x, 0.1);
            special::erfinv(&x);
            z.abs(); z.conj(); z.imag(); z.square(); z.sqrt(); z.sin(); z.tanh(); z.sign();
            z.asinh(); z.expm1(); z.log1p();
        }
    });
}

#[test]
fn a_band_survives_evaluation_compile_and_grad() {
    Target::Cpu.run(|| {
        let x = matrix(&[6, 6], &mut Rng::with_seed(1));
        let stored = x.tril(1).eval().unwrap();
        let square = compile(|[x]| [x.matmul(&x)]);
        let ([dense], [banded]) = (square.call([&x]), square.call([&stored]));
        bands! {
            stored.clone() => "..=1";
            stored.expand_dims(0) => "..=1";
            stored.to_device(&Target::cpu_device()).transpose() => "-1..";
            dense => "..";
            banded => "..=2";
            grad(|x: Tensor| x.tril(0).square().sum(..))(x.clone()) => "..=0";
        }
        assert!(square.explain([&stored]).unwrap().to_string().contains("left has diagonals ..=1"));
    });
}

/// One more square matrix from two.
fn step(a: &Tensor, b: &Tensor, random: &mut Rng) -> Tensor {
    let side = a.shape().unwrap()[0];
    let (row, col) = (Tensor::row_index([side, side]), Tensor::col_index([side, side]));
    let k = random.isize(-3..4);
    let number = [0.0, -0.0, 2.0, -0.5, f32::INFINITY, f32::NAN, 1e-42][random.usize(..7)];
    let other = if random.bool() { b.clone() } else { Tensor::from(number) };
    match random.usize(..12) {
        0 => a.tril(k),
        1 => a.triu(k),
        2 => [a.transpose(), a.flip(..), a.flip(0), a.roll(1, 0)][random.usize(..4)].clone(),
        3 => (&row - &col).abs().less(k).where_(a, other),
        4 => (row * random.i32(-1..3)).less(col + k).where_(other, a),
        5 => a.matmul(b),
        6 => a.greater(number).where_(b, other),
        7 | 8 => crate::reference::Unary::ALL[random.usize(..crate::reference::Unary::ALL.len())]
            .method()(a),
        _ => {
            let all = crate::reference::Binary::ALL;
            let (op, dtype) =
                (all[random.usize(..all.len())], [DType::F32, DType::I32, DType::Bool]);
            let dtype = dtype[random.usize(..3)];
            let [a, b] = [a.astype(dtype), other.astype(dtype)];
            if random.bool() { op.method()(&a, b.into()) } else { op.method()(&b, a.into()) }
        }
    }
}

#[test]
fn no_value_lies_outside_an_inferred_band() {
    const SIDE: usize = 6;
    Target::Cpu.run(|| {
        let mut banded = 0;
        for seed in 0..1500 {
            let mut random = Rng::with_seed(seed);
            let awkward = [1.5, -2.0, 0.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
            let data = (0..SIDE * SIDE).map(|_| awkward[random.usize(..6)]).collect();
            let x = Tensor::from_vec(data, [SIDE, SIDE]);
            let mut values = vec![x.clone(), x.triu(-1), x.tril(0)];
            for _ in 0..4 {
                let [a, b] = [0; 2].map(|_| values[random.usize(..values.len())].clone());
                let next = step(&a, &b, &mut random).astype(DType::F32);
                // Such as a shift of floats.
                let Ok(data) = next.to_vec::<f32>() else { continue };
                let band = band_of(&next);
                let (low, high) = band.split_once("..").unwrap_or(("1", "=0"));
                let high = high.trim_start_matches('=').parse().unwrap_or(i64::MAX);
                let inside = low.parse().unwrap_or(i64::MIN)..=high;
                for (at, value) in data.into_iter().enumerate() {
                    let diagonal = (at % SIDE) as i64 - (at / SIDE) as i64;
                    assert!(
                        value == 0.0 || inside.contains(&diagonal),
                        "seed {seed}: {band}\n{next}"
                    );
                }
                banded += usize::from(band != "..");
                values.push(next);
            }
        }
        assert!(banded > 1500, "only {banded} had a band");
    });
}

/// The product of two matrices by a plain loop over the terms that `keeps` allows.
fn product(a: &Tensor, b: &Tensor, keeps: impl Fn(i64, i64) -> bool) -> Vec<f32> {
    let (m, (k, n)) = (a.shape().unwrap()[0], (b.shape().unwrap()[0], b.shape().unwrap()[1]));
    let (a, b) = (a.to_vec::<f32>().unwrap(), b.to_vec::<f32>().unwrap());
    let entry = |at: usize| {
        let (i, j) = (at / n, at % n);
        let terms = (0..k).filter(|&t| keeps(t as i64 - i as i64, j as i64 - t as i64));
        terms.fold(0.0, |sum, t| sum + a[i * k + t] * b[t * n + j])
    };
    (0..m * n).map(entry).collect()
}

on_every_device! {
    fn entries_outside_a_band_add_nothing_even_against_infinity() {
        let mut random = Rng::with_seed(2);
        check_all([[3, 3, 3], [130, 131, 67], [70, 200, 1], [1, 200, 70]], |[m, k, n]| {
            let [a, b] = [[m, k], [k, n]].map(|shape| {
                let is_rare = Tensor::arange(shape[0] * shape[1]).reshape(shape) % 211;
                is_rare.equal(2).where_(f32::INFINITY, matrix(&shape, &mut random))
            });
            // Adding zero makes every zero positive.
            let check = |name, got: Tensor, expected: Vec<f32>| assert_exact(name, &(got + 0.0), &expected);
            check("lower by dense", a.tril(0).matmul(&b), product(&a, &b, |left, _| left <= 0));
            check("dense by upper", a.matmul(b.triu(-1)), product(&a, &b, |_, right| right >= -1));
            let both = product(&a, &b, |left, right| (-2..=40).contains(&left) && right <= 0);
            check("both", a.tril(40).triu(-2).matmul(b.tril(0)), both);
            check("none", a.triu(k as isize).matmul(&b), vec![0.0; m * n]);
        });
    }
}

on_every_device! {
    fn a_matrix_by_its_own_transpose_computes_one_half() {
        let mut random = Rng::with_seed(3);
        let (a, b) = (matrix(&[259, 257], &mut random), matrix(&[259, 257], &mut random));
        let is_half = |x: &Tensor| x.explain().unwrap().to_string().contains("computes diagonals ..=0");
        assert!(!is_half(&a.matmul(b.transpose())));

        let (gram, expected) = (a.matmul(a.transpose()), product(&a, &a.transpose(), |_, _| true));
        assert!(is_half(&gram));
        assert_exact("real", &(gram + 0.0), &expected);

        let (z, apart) = (Tensor::complex(&a, &b).eval().unwrap(), Tensor::complex(&a, &b));
        for (name, right) in [("transpose", z.transpose()), ("adjoint", z.transpose().conj())] {
            let gram = z.matmul(&right);
            assert!(is_half(&gram), "{name}");
            assert!(gram.equal(apart.matmul(&right)).all(..).item::<bool>().unwrap(), "{name}");
        }

        let weights = matrix(&[259, 259], &mut random);
        let slope = grad(|a: Tensor| (a.matmul(a.transpose()) * &weights).sum(..))(a.clone());
        let expected = ((&weights + weights.transpose()).matmul(&a) + 0.0).to_vec::<f32>().unwrap();
        assert_exact("gradient", &(slope + 0.0), &expected);
    }
}

#[test]
fn both_parts_of_a_complex_matrix_have_its_band() {
    let (eye, x) = (Tensor::eye(2).astype(DType::Complex64), Tensor::from([f32::INFINITY, 1.0]));
    for product in [eye.matmul(&x), x.matmul(&eye)] {
        let last = product.slice(s![1]).item::<Complex<f32>>().unwrap();
        assert_eq!(last, Complex::new(1.0, 0.0));
    }
}
