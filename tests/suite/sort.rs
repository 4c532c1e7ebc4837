//! Sorting and searching, against NumPy, and against the standard library's stable sort at
//! every size that changes the algorithm.

use std::cmp::Ordering;

use warpweft::{
    DType, Result, SearchsortedOptions, Side, SortOptions, Tensor, TopkOptions, bf16, f16,
};

use crate::support::{REAL_TYPES, Target, allowing_fallback, assert_exact, check_all, check_cases};

/// Values as their bits, so that NaNs and zeros can be told apart.
struct Sample {
    dtype: DType,
    bits: Vec<u64>,
}

impl Sample {
    /// Random bits, some of them repeats, near misses, zeros, infinities and NaNs of either sign.
    fn new(dtype: DType, count: usize) -> Sample {
        let mut random = fastrand::Rng::with_seed(count as u64);
        let all = if dtype == DType::Bool { 1 } else { u64::MAX >> (64 - 8 * dtype.size()) };
        let infinity = match dtype {
            DType::F16 => 0x7C00,
            DType::BF16 => 0x7F80,
            DType::F32 => f32::INFINITY.to_bits().into(),
            _ => f64::INFINITY.to_bits(),
        };
        let (special, near) = ([0, 1, infinity, infinity + 1, all / 2], random.u64(..));
        let mut next = || match random.u8(..8) {
            0 => special[random.usize(..special.len())] | (random.u64(..2) * (all - all / 2)),
            1 | 2 => near ^ random.u64(..1 << 12),
            _ => random.u64(..),
        };
        Sample { dtype, bits: (0..count).map(|_| next() & all).collect() }
    }

    fn bytes(&self, positions: impl IntoIterator<Item = usize>) -> Vec<u8> {
        let mut bytes = Vec::new();
        for at in positions {
            bytes.extend_from_slice(&self.bits[at].to_le_bytes()[..self.dtype.size()]);
        }
        bytes
    }

    fn tensor(&self, shape: &[usize]) -> Tensor {
        Tensor::from_bytes(&self.bytes(0..self.bits.len()), shape, self.dtype)
    }

    /// Each value as something that orders as NumPy does: is it NaN, the float, the integer.
    fn numbers(&self) -> Vec<(bool, f64, i128)> {
        let unused = 64 - 8 * self.dtype.size();
        let float = |value: f64| if value.is_nan() { (true, 0.0, 0) } else { (false, value, 0) };
        let number = |&bits: &u64| match self.dtype {
            DType::F16 => float(f16::from_bits(bits as u16).into()),
            DType::BF16 => float(bf16::from_bits(bits as u16).into()),
            DType::F32 => float(f32::from_bits(bits as u32).into()),
            DType::F64 => float(f64::from_bits(bits)),
            signed if signed.is_signed_integer() => {
                (false, 0.0, ((bits << unused) as i64 >> unused).into())
            }
            _ => (false, 0.0, bits.into()),
        };
        self.bits.iter().map(number).collect()
    }

    /// The positions that sort each row, counted from the start of the sample.
    fn order(&self, length: usize, descending: bool) -> Vec<usize> {
        let (numbers, mut order) = (self.numbers(), Vec::from_iter(0..self.bits.len()));
        let compare =
            |a: usize, b: usize| -> Ordering { numbers[a].partial_cmp(&numbers[b]).unwrap() };
        for row in order.chunks_mut(length) {
            row.sort_by(|&a, &b| if descending { compare(b, a) } else { compare(a, b) });
        }
        order
    }

    /// Only `f64` may leave the device.
    fn read(&self, result: impl Fn() -> Tensor) -> Vec<u8> {
        let read = || result().to_bytes();
        if self.dtype == DType::F64 { allowing_fallback(read) } else { read() }.unwrap()
    }
}

fn index_bytes(positions: impl IntoIterator<Item = usize>) -> Vec<u8> {
    positions.into_iter().flat_map(|at| (at as i32).to_le_bytes()).collect()
}

/// Checks `sort`, `argsort`, and `topk` for each of `counts`.
fn check_rows(dtype: DType, [rows, length]: [usize; 2], descending: bool, counts: &[usize]) {
    let name = format!("{rows} x {length} of {dtype}, descending: {descending}");
    let sample = Sample::new(dtype, rows * length);
    let (x, order) = (sample.tensor(&[rows, length]), sample.order(length, descending));
    let first = |count| {
        index_bytes(order.chunks(length).flat_map(|row| &row[..count]).map(|at| at % length))
    };
    let options = || SortOptions::new().descending(descending);
    assert!(
        sample.read(|| x.sort_with(1, options())) == sample.bytes(order.clone()),
        "sort {name}"
    );
    assert!(sample.read(|| x.argsort_with(1, options())) == first(length), "argsort {name}");
    for &k in counts {
        let top = || x.topk_with(k, 1, TopkOptions::new().largest(descending)).1;
        assert!(sample.read(top) == first(k), "top {k} of {name}");
    }
}

fn down() -> SortOptions {
    SortOptions::new().descending(true)
}

fn both((first, second): (Tensor, Tensor)) -> Vec<Tensor> {
    vec![first, second]
}

on_every_device!(
    fn results_are_numpys() {
        check_cases(
            "sort",
            &[
                ("sort", |x| vec![x[0].sort(-1)]),
                ("argsort", |x| vec![x[0].argsort(-1)]),
                ("sort_down_columns", |x| vec![x[0].sort_with(0, down())]),
                ("argsort_down_columns", |x| vec![x[0].argsort_with(0, down())]),
                ("top_two_of_columns", |x| both(x[0].topk(2, 0))),
                ("least_three", |x| both(x[0].topk_with(3, -1, TopkOptions::new().largest(false)))),
                ("sort_by_key", |x| both(x[0].sort_by_key(&x[1], -1))),
                ("sort_rows_by_key_down", |x| both(x[0].sort_by_key_with(&x[1], 0, down()))),
                ("searchsorted", |x| vec![x[0].searchsorted(&x[1])]),
                ("searchsorted_right_with_sorter", |x| {
                    let options = SearchsortedOptions::new().side(Side::Right).sorter(&x[2]);
                    vec![x[0].searchsorted_with(&x[1], options)]
                }),
            ],
        );
    }
);

on_every_device!(
    fn every_type_sorts_stably_and_keeps_its_bits() {
        check_all(REAL_TYPES, |&dtype| {
            check_rows(dtype, [2, 2001], false, &[3]);
            check_rows(dtype, [2, 2001], true, &[3]);
        });
    }
);

on_every_device!(
    fn short_rows_of_any_length_are_sorted() {
        let lengths = (1..=17).chain([31, 32, 33, 57, 128, 129, 896, 897, 1792, 1793, 2048]);
        check_all(lengths, |length| {
            for dtype in [DType::F32, DType::I64] {
                check_rows(
                    dtype,
                    [9 + 4500 / length, length],
                    length % 2 == 0,
                    &[1, length.div_ceil(2)],
                );
            }
        });
    }
);

on_every_device!(
    fn long_rows_are_sorted_and_cut_to_any_count() {
        let rows: [(DType, [usize; 2], &[usize]); 5] = [
            (DType::I32, [2, 2 * 3840], &[]),
            (DType::F32, [3, 3 * 1792], &[448, 449, 1792, 1793, 3584, 5375]),
            (DType::F32, [1, 140_003], &[1, 5000]),
            (DType::I64, [2, 66_001], &[300]),
            (DType::U8, [1, 132_000], &[]),
        ];
        check_all(rows, |(dtype, shape, counts)| check_rows(dtype, shape, shape[0] == 1, counts));
    }
);

on_every_device!(
    fn every_type_is_searched_from_either_side() {
        check_all(REAL_TYPES, |&dtype| {
            let (table, queries) = (Sample::new(dtype, 301), Sample::new(dtype, 4500));
            let (order, numbers) = (table.order(301, false), table.numbers());
            let sorted = Tensor::from_bytes(&table.bytes(order.clone()), [301], dtype);
            let values = queries.tensor(&[4500]);
            for side in [Side::Left, Side::Right] {
                let place = |query| {
                    let is_before = |it| if side == Side::Left { it < query } else { it <= query };
                    order.partition_point(|&at| is_before(numbers[at]))
                };
                let found = table.read(|| sorted.searchsorted_with(&values, side));
                let wanted = index_bytes(queries.numbers().into_iter().map(place));
                assert!(found == wanted, "{dtype}, {side:?}");
            }
        });
    }
);

on_every_device!(
    fn reversed_input_and_a_negative_nan_are_ordered() -> Result<()> {
        let reversed = Vec::from_iter((0..=2500).rev());
        assert_exact("reversed", &(2500 - Tensor::arange(2501)).argsort(0), &reversed);

        let mut values = Vec::from_iter((0..300).map(|at| at as f32));
        values[7..10].copy_from_slice(&[
            f32::from_bits(0xFFC0_0000),
            f32::INFINITY,
            -f32::INFINITY,
        ]);
        let order = Tensor::from_vec(values, [300]).argsort(0).to_vec::<i32>()?;
        assert_eq!((&order[..3], &order[297..]), (&[9, 0, 1][..], &[299, 8, 7][..]));
        Ok(())
    }
);

#[test]
fn sixteen_million_values_are_sorted_within_the_default_limits() {
    const COUNT: u32 = 1 << 24;
    for target in [Target::Cpu, Target::WgpuBaseline] {
        target.run(|| {
            // An odd factor permutes the numbers below a power of two.
            let numbers = Tensor::arange(COUNT).astype(DType::U32);
            let shuffled = (&numbers * 2_654_435_761u32) & (COUNT - 1);
            let centred = |numbers: Tensor| numbers.astype(DType::F32) - COUNT / 2;
            let wrong = centred(shuffled).sort(0).not_equal(centred(numbers)).sum(0);
            assert_exact("values out of place", &wrong, &[0]);
        });
    }
}

#[test]
fn bad_arguments_are_refused() {
    let (x, row) = (Tensor::ones([2, 3]), Tensor::ones([3]));
    let (z, sorter) = (row.astype(DType::Complex64), SearchsortedOptions::new().sorter([0, 1]));
    refusals! {
        x.sort(2) => "sort", "axis 2";
        Tensor::ones([]).argsort(0) => "argsort", "0 axes";
        z.sort(0) => "sort", "a real type";
        Tensor::ones([1 << 31]).argsort(0) => "argsort", "fewer than 2^31";
        x.topk(4, 1).1 => "topk", "4 of 3";
        x.sort_by_key(&row, 1).0 => "sort_by_key", "[3]";
        x.sort_by_key(Tensor::ones([2, 4]), 1).1 => "sort_by_key", "[2, 4]";
        x.sort_by_key(Tensor::ones([5, 3]), 1).1 => "sort_by_key", "[2, 3] with [5, 3]";
        x.searchsorted(1) => "searchsorted", "one axis";
        row.searchsorted(&z) => "searchsorted", "a real type";
        row.searchsorted_with(1, sorter.clone()) => "searchsorted", "a sorter of shape [3]";
    }
}
