//! Empty and rank-0 arrays, views, fusion, aliasing and cached plans.

use warpweft::{DType, ErrorKind, Result, Tensor, s};

use super::{floats, stored_range};
use crate::support::{assert_exact, check_all};

/// Rows of a name, a tensor, and its shape and values.
fn check_table<const N: usize>(cases: [(&str, Tensor, &[usize], &[i16]); N]) {
    check_all(cases, |(name, tensor, shape, values)| {
        assert_eq!(&*tensor.shape().unwrap(), shape, "{name}");
        assert_exact(name, &tensor, &Vec::from_iter(values.iter().copied().map(f32::from)));
    });
}

on_every_device!(
    fn empty_and_rank_0_arrays() {
        let (no_rows, no_cols) = (Tensor::zeros([0, 2]), Tensor::zeros([2, 0]));
        let pieces =
            [&no_rows, &Tensor::from([[4.0f32, 5.0]]), &no_rows, &Tensor::from([[6.0f32, 7.0]])];
        let (column, row) = (Tensor::ones([3, 1]), Tensor::ones([1, 0]));
        let x = floats([11.0, 22.0, 33.0]);
        check_table([
            ("concat", Tensor::concat(pieces, 0), &[2, 2], &[4, 5, 6, 7]),
            ("broadcast", &column - &row, &[3, 0], &[]),
            ("broadcast, swapped", &row - &column, &[3, 0], &[]),
            ("sum", no_cols.sum(1), &[2], &[0, 0]),
            ("prod", no_cols.prod(1), &[2], &[1, 1]),
            ("sum of the other axis", no_cols.sum(0), &[0], &[]),
            (
                "no inner axis",
                Tensor::zeros([0, 4]).transpose().matmul(Tensor::ones([0, 2])),
                &[4, 2],
                &[0; 8],
            ),
            ("rank-0 index", x.take(2, 0), &[], &[33]),
            ("one index", x.take([2], 0), &[1], &[33]),
        ]);
        assert_exact("any", &no_cols.any(1), &[false; 2]);
        assert_exact("all", &no_cols.all(1), &[true; 2]);
        let mismatched = Tensor::zeros([0, 4]).matmul(Tensor::ones([5, 2]));
        assert!(matches!(mismatched.error().unwrap().kind(), ErrorKind::InnerSize { .. }));
    }
);

on_every_device!(
    fn views_act_like_copies() {
        let x = floats([1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0]);
        let rows = floats([1.0, 2.0, 3.0]).broadcast_to([2, 3]);
        let cols = Tensor::from([[4.0f32], [5.0], [6.0]]).broadcast_to([3, 2]);
        let row = stored_range(12).reshape([1, 4, 3]).slice(s![.., 2, ..]);
        let chosen =
            Tensor::from([[true], [false], [true]]).where_(9, floats([1.0, 2.0, 3.0, 4.0, 5.0]));
        check_table([
            ("reversed", x.slice(s![..;-2]) * 3 + x.slice(s![..4]), &[4], &[193, 50, 16, 11]),
            (
                "offset",
                stored_range(15).slice(s![3..]).reshape([3, 4]).slice(s![1.., 1..3]),
                &[2, 2],
                &[8, 9, 12, 13],
            ),
            ("broadcast product", rows.matmul(cols), &[2, 2], &[32; 4]),
            (
                "sliced product",
                row.matmul(stored_range(6).reshape([2, 3]).transpose()),
                &[1, 2],
                &[23, 86],
            ),
            ("where", chosen, &[3, 5], &[9, 9, 9, 9, 9, 1, 2, 3, 4, 5, 9, 9, 9, 9, 9]),
        ]);
    }
);

on_every_device!(
    fn cached_plans_tell_inputs_types_and_numbers_apart() {
        let (a, b) = (floats([2.0, 3.0]), floats([5.0, 7.0]));
        check_table([
            ("a * a", &a * &a, &[2], &[4, 9]),
            ("a * b", &a * &b, &[2], &[10, 21]),
            ("b * b", &b * &b, &[2], &[25, 49]),
        ]);
        let half = |x: Tensor| x.astype(DType::F32) * 0.5;
        assert_exact("i32", &half(Tensor::from([-2, 6])), &[-1.0f32, 3.0]);
        assert_exact("u32", &half(Tensor::from([4_294_967_040u32, 6])), &[2_147_483_520.0f32, 3.0]);
        assert_exact("f32", &half(floats([-2.0, 6.0])), &[-1.0f32, 3.0]);

        let x = floats([1.0, 2.0, 4.0]);
        let just_above = [0x3F80_0001, 0x4000_0001, 0x4080_0001].map(f32::from_bits);
        assert_exact("just above 1", &(&x * (1.0 + f32::EPSILON)), &just_above);
        assert_exact("1", &(&x * 1.0), &[1.0f32, 2.0, 4.0]);
    }
);

on_every_device!(
    fn a_value_is_read_in_two_orders() -> Result<()> {
        let expected = (0..300).flat_map(|i| (0..300).map(move |j| (299 * (i - j)) as f32));
        let expected: Vec<f32> = expected.collect();
        for _ in 0..3 {
            let mut x = stored_range(300 * 300).reshape([300, 300]).eval()?;
            x = &x - x.transpose();
            assert_exact("its only handle is gone", &x, &expected);
        }
        let t = Tensor::from([[1.0f32, 2.0, 4.0]]) + 1;
        check_table([(
            "pending",
            t.transpose() * 10 + &t,
            &[3, 3],
            &[22, 23, 25, 32, 33, 35, 52, 53, 55],
        )]);
        Ok(())
    }
);
