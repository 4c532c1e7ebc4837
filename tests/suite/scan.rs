//! Running folds, linear recurrences, and the ops that pick by a mask.

use warpweft::{DType, Deferred, RecurrenceOptions, ScanOptions, Tensor};

use crate::support::{Case, assert_close, assert_exact, check_all, check_cases};

fn exclusive() -> ScanOptions {
    ScanOptions::new().exclusive(true)
}

fn reverse() -> ScanOptions {
    ScanOptions::new().reverse(true)
}

fn by_key(keys: &Tensor) -> ScanOptions {
    ScanOptions::new().keys(keys.clone())
}

const CASES: &[Case] = &[
    ("cumsum", |x| vec![x[0].cumsum(-1)]),
    ("cumprod", |x| vec![x[0].cumprod(-1)]),
    ("cummin", |x| vec![x[0].cummin(-1)]),
    ("cummax", |x| vec![x[0].cummax(-1)]),
    ("cumsum_first_axis", |x| vec![x[0].cumsum(0)]),
    ("cumprod_first_axis", |x| vec![x[0].cumprod(0)]),
    ("cummin_first_axis", |x| vec![x[0].cummin(0)]),
    ("cummax_first_axis", |x| vec![x[0].cummax(0)]),
    ("cumsum_exclusive", |x| vec![x[0].cumsum_with(0, exclusive())]),
    ("cumprod_reverse", |x| vec![x[0].cumprod_with(0, reverse())]),
    ("cumsum_initial", |x| vec![x[0].cumsum_with(0, ScanOptions::new().include_initial(true))]),
    ("cumprod_initial_reverse", |x| vec![x[0].cumprod_with(0, reverse().include_initial(true))]),
    ("cummin_exclusive", |x| vec![x[0].cummin_with(0, exclusive())]),
    ("cummax_exclusive_reverse", |x| vec![x[0].cummax_with(0, exclusive().reverse(true))]),
    ("cumsum_as_u8", |x| vec![x[0].cumsum_with(0, ScanOptions::new().dtype(DType::U8))]),
    ("cumsum_by_key", |x| vec![x[0].cumsum_with(-1, by_key(&x[1]))]),
    ("cummax_by_key", |x| vec![x[0].cummax_with(0, by_key(&x[1]))]),
    ("cumprod_by_key_exclusive_reverse", |x| {
        vec![x[0].cumprod_with(-1, by_key(&x[1]).exclusive(true).reverse(true))]
    }),
    ("linear_recurrence", |x| vec![x[0].linear_recurrence(&x[1], -1)]),
    ("linear_recurrence_initial_reverse", |x| {
        let options = RecurrenceOptions::new().initial(&x[2]).reverse(true);
        vec![x[0].linear_recurrence_with(&x[1], -1, options)]
    }),
    ("count_nonzero", |x| vec![x[0].count_nonzero(-1)]),
    ("nonzero", |x| x[0].nonzero().wait().unwrap()),
    ("flatnonzero", |x| vec![x[0].flatnonzero().wait().unwrap()]),
    ("argwhere", |x| vec![x[0].argwhere().wait().unwrap()]),
    ("compress", |x| vec![x[0].compress(x[1].clone(), -1).wait().unwrap()]),
    ("masked_select", |x| vec![x[0].masked_select(x[1].clone()).wait().unwrap()]),
];

/// `[outer, length, inner]` on each side of the backends' tiles, strips, chunks and levels.
const SHAPES: [[usize; 3]; 13] = [
    [1, 1, 1],
    [1500, 3, 1],
    [300, 17, 1],
    [2, 4096, 1],
    [3, 4097, 1],
    [1, 140_003, 1],
    [5, 13_204, 1],
    [1, 44_001, 3],
    [3, 70, 9],
    [1, 140, 33],
    [1, 16_500, 17],
    [2, 2, 1031],
    [1, 260, 1031],
];

/// The positions of each line's elements, in the order of the scan.
fn lines([outer, length, inner]: [usize; 3], reverse: bool) -> impl Iterator<Item = Vec<usize>> {
    (0..outer * inner).map(move |line| {
        let rows = (0..length).map(|row| if reverse { length - 1 - row } else { row });
        rows.map(|row| (line / inner * length + row) * inner + line % inner).collect()
    })
}

fn random(
    shape: [usize; 3],
    seed: u64,
    value: fn(&mut fastrand::Rng) -> i32,
) -> (Vec<i32>, Tensor) {
    let mut random = fastrand::Rng::with_seed(seed);
    let values = Vec::from_iter((0..shape.iter().product()).map(|_| value(&mut random)));
    (values.clone(), Tensor::from_vec(values, shape))
}

on_every_device!(
    fn agree_with_numpy() {
        check_cases("scan", CASES);
    }
);

on_every_device!(
    fn sums_of_any_shape_agree_with_a_loop() {
        let settings = [(false, false, false), (true, false, false), (true, true, false)];
        let settings = settings.into_iter().chain([(false, true, true), (true, false, true)]);
        check_all(SHAPES, |shape| {
            let (values, x) = random(shape, 1, |random| random.i32(..));
            let (keys, key_tensor) = random(shape, 2, |random| (random.u32(..3000) == 0).into());
            for (exclusive, reverse, is_keyed) in settings.clone() {
                let mut expected = values.clone();
                for line in lines(shape, reverse) {
                    let (mut sum, mut key) = (0i32, 0);
                    for at in line {
                        let before = if is_keyed && keys[at] != key { 0 } else { sum };
                        (sum, key) = (before.wrapping_add(values[at]), keys[at]);
                        expected[at] = if exclusive { before } else { sum };
                    }
                }
                let options = if is_keyed { by_key(&key_tensor) } else { ScanOptions::new() };
                let sums = x.cumsum_with(1, options.exclusive(exclusive).reverse(reverse));
                assert_exact(
                    &format!("{shape:?} {exclusive} {reverse} {is_keyed}"),
                    &sums,
                    &expected,
                );
            }
        });
    }
);

on_every_device!(
    fn recurrences_of_any_shape_agree_with_a_loop() {
        check_all(SHAPES, |shape| {
            // An odd factor forgets nothing, so any step out of order shows to the line's end.
            let (values, x) = random(shape, 3, |random| random.i32(..));
            let (factors, a) = random(shape, 4, |random| random.i32(..) | 1);
            let mut expected = values.clone();
            for line in lines(shape, false) {
                line.into_iter().fold(0i32, |y, at| {
                    expected[at] = factors[at].wrapping_mul(y).wrapping_add(values[at]);
                    expected[at]
                });
            }
            assert_exact(&format!("{shape:?}"), &x.linear_recurrence(a, 1), &expected);
        });
    }
);

on_every_device!(
    fn long_float_sums_do_not_drift() {
        check_all([[1, 1_000_000, 1], [1, 300_000, 2], [1, 60_000, 8], [8, 60_000, 1]], |shape| {
            let mut expected = vec![0f32; shape.iter().product()];
            for (row, at) in lines(shape, false).flat_map(|line| line.into_iter().enumerate()) {
                expected[at] = ((row + 1) as f64 * f64::from(0.7f32)) as f32;
            }
            assert_close(&format!("{shape:?}"), &Tensor::full(shape, 0.7).cumsum(1), &expected);
        });
    }
);

on_every_device!(
    fn sixteen_million_values() {
        let positions = Tensor::arange(1 << 24).astype(DType::I32);
        // The sum of the first n odd numbers is n².
        let wrong = (&positions * 2 + 1).cumsum(0).not_equal((&positions + 1).square());
        assert_exact("wrong sums", &wrong.count_nonzero(..), &[0]);
    }
);

on_every_device!(
    fn special_values_carry_across_tiles() {
        let counting = Vec::from_iter((1..=259).map(|n| n as f32));
        assert_exact(
            "one past a workgroup",
            &Tensor::from_vec(vec![1f32; 259], [259]).cumsum(0),
            &counting,
        );

        let length = 200_000;
        let from = |start: usize, before: f32, after: f32| {
            Vec::from_iter((0..length).map(|at| if at < start { before } else { after }))
        };
        let with = |value: f32, rest: f32| Tensor::arange(length).equal(5000).where_(value, rest);
        assert_exact("NaN", &with(f32::NAN, 2.0).cummin(0), &from(5000, 2.0, f32::NAN));
        let infinity = f32::INFINITY;
        assert_exact("infinity", &with(infinity, 0.0).cumsum(0), &from(5000, 0.0, infinity));
        assert_exact(
            "after a zero",
            &Tensor::arange(length).astype(DType::F32).cumprod(0),
            &from(0, 0.0, 0.0),
        );
        let decayed = with(infinity, 0.0).linear_recurrence(0.5, 0);
        assert_exact("infinity, halved", &decayed, &from(5000, 0.0, infinity));
    }
);

on_every_device!(
    fn long_masks_agree_with_a_loop() {
        let densities: [fn(&mut fastrand::Rng) -> i32; 3] =
            [|_| 1, |random| random.i32(..) & 1, |random| (random.u32(..50_000) == 0).into()];
        check_all(densities, |density| {
            let (flags, mask) = random([1, 200_003, 1], 5, density);
            let expected = Vec::from_iter((0..).zip(flags).filter(|it| it.1 != 0).map(|it| it.0));
            assert_exact::<i32>("positions", &mask.flatnonzero().wait().unwrap(), &expected);
        });
    }
);

#[test]
fn bad_arguments_are_named() {
    let (x, scalar, pair) = (Tensor::ones([2, 3]), Tensor::ones([0usize; 0]), Tensor::ones([2]));
    let from = |initial: &Tensor| RecurrenceOptions::new().initial(initial);
    let wait = |result: Deferred<Tensor>| result.wait().unwrap_or_else(Tensor::from);
    refusals! {
        x.cumsum(2) => "cumsum", "axis 2";
        scalar.cumprod(0) => "cumprod", "axis 0";
        x.astype(DType::Complex64).cummax(0) => "cummax", "a real type";
        x.cummin_with(1, by_key(&pair)) => "cummin", "keys of shape [2, 3] or [3]";
        x.cumsum_with(0, exclusive().include_initial(true)) => "cumsum", "include_initial";
        x.linear_recurrence(&pair, 0) => "linear_recurrence", "[2, 3]";
        x.linear_recurrence_with(0.5, 0, from(&pair)) => "linear_recurrence", "broadcasts to [3]";
        x.count_nonzero(5) => "count_nonzero", "axis 5";
        Tensor::from(scalar.nonzero().wait().unwrap_err()) => "nonzero", "at least one axis";
        wait(Tensor::ones([1 << 16, 1 << 15]).argwhere()) => "argwhere", "2^31";
        wait(x.compress([true; 3], 0)) => "compress", "at most 2";
        wait(x.compress(x.clone(), 0)) => "compress", "one axis";
        wait(x.masked_select([1, 0])) => "masked_select", "a boolean mask";
        wait(x.masked_select([true; 3])) => "masked_select", "first axes of [2, 3]";
    }
}
