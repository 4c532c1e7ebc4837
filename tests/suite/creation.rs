//! Tensors made from nothing, against NumPy's definitions.

use warpweft::{ArangeOptions, DType, EyeOptions, LinspaceOptions, Number, Result, Tensor, f16, s};

use crate::support::{assert_close, assert_exact, check_all};

fn by(step: impl Into<Number>) -> ArangeOptions {
    ArangeOptions::new().step(step)
}

on_every_device!(
    #[allow(clippy::reversed_empty_ranges)]
    fn arange() {
        let cases: [(&str, Tensor, &[i32]); 7] = [
            ("none", Tensor::arange(0), &[]),
            ("negative stop", Tensor::arange(-3), &[]),
            ("across zero", Tensor::arange(-2..2), &[-2, -1, 0, 1]),
            ("uneven step", Tensor::arange_with(1..8, by(3)), &[1, 4, 7]),
            ("downwards", Tensor::arange_with(5..-2, by(-3)), &[5, 2, -1]),
            ("away from the stop", Tensor::arange_with(0..5, by(-1)), &[]),
            (
                "whole range",
                Tensor::arange_with(i32::MIN..i32::MAX, by(i32::MAX)),
                &[i32::MIN, -1, i32::MAX - 1],
            ),
        ];
        check_all(cases, |(name, tensor, expected)| assert_exact(name, &tensor, expected));
        let typed = |options: ArangeOptions, dtype| options.dtype(dtype);
        assert_exact(
            "u8",
            &Tensor::arange_with(255..-1, typed(by(-85), DType::U8)),
            &[255u8, 170, 85, 0],
        );
        let last = Tensor::arange_with(u64::MAX - 2..u64::MAX, typed(by(1), DType::U64));
        assert_exact("u64", &last, &[u64::MAX - 2, u64::MAX - 1]);
        assert_close(
            "floats",
            &Tensor::arange_with(1.0..0.0, by(-0.25)),
            &[1.0f32, 0.75, 0.5, 0.25],
        );
        let far = Tensor::arange_with(1i64 << 40, typed(by(1), DType::I64)).slice(s![-2..]);
        assert_exact("never stored", &far, &[(1i64 << 40) - 2, (1 << 40) - 1]);
    }
);

on_every_device!(
    fn linspace() {
        let open = LinspaceOptions::new().endpoint(false);
        let cases: [(&str, Tensor, &[f32]); 6] = [
            ("none", Tensor::linspace(0, 1, 0), &[]),
            ("one", Tensor::linspace(3, 7, 1), &[3.0]),
            ("downwards", Tensor::linspace(1, -1, 5), &[1.0, 0.5, 0.0, -0.5, -1.0]),
            ("no width", Tensor::linspace(2, 2, 3), &[2.0; 3]),
            ("without the end", Tensor::linspace_with(0, 1, 4, open), &[0.0, 0.25, 0.5, 0.75]),
            ("wider than f32", Tensor::linspace(-3e38, 3e38, 4), &[-3e38, -1e38, 1e38, 3e38]),
        ];
        check_all(cases, |(name, tensor, expected)| assert_close(name, &tensor, expected));
        assert_exact("ends", &Tensor::linspace(0.1, 0.7, 1000).slice(s![..;999]), &[0.1f32, 0.7]);
        let halves = Tensor::linspace_with(0, 1, 3, LinspaceOptions::new().dtype(DType::F16));
        assert_exact("f16", &halves, &[0.0, 0.5, 1.0].map(f16::from_f32));
    }
);

on_every_device!(
    fn constants_and_patterns() -> Result<()> {
        let eye = |k| Tensor::eye_with(2, EyeOptions::new().cols(3).k(k).dtype(DType::I32));
        let square = Tensor::from([[1, 2], [3, 4]]);
        let cases: [(&str, Tensor, &[i32]); 10] = [
            ("full", Tensor::full([2], -7), &[-7, -7]),
            ("full_like", square.full_like(9), &[9; 4]),
            ("eye above", eye(1), &[0, 1, 0, 0, 0, 1]),
            ("eye below", eye(-1), &[0, 0, 0, 1, 0, 0]),
            ("eye far off", eye(isize::MIN), &[0; 6]),
            ("tril of all", square.tril(isize::MAX), &[1, 2, 3, 4]),
            ("tril of none", square.tril(isize::MIN), &[0; 4]),
            ("triu of all", square.triu(isize::MIN), &[1, 2, 3, 4]),
            ("rows of a batch", Tensor::row_index([2, 2, 1]), &[0, 1, 0, 1]),
            ("columns", Tensor::col_index([2, 2]), &[0, 1, 0, 1]),
        ];
        check_all(cases, |(name, tensor, expected)| assert_exact(name, &tensor, expected));
        assert_exact("zeros", &Tensor::zeros([1]), &[0.0f32]);
        assert_exact("rank 0", &Tensor::ones([]), &[1.0f32]);
        assert_exact("bool", &Tensor::full([3], true), &[true; 3]);
        assert_exact("u64", &Tensor::full_with([1], u64::MAX, DType::U64), &[u64::MAX]);
        assert_eq!(Tensor::eye(0).shape()?, [0, 0]);
        Ok(())
    }
);
