//! `put`, slice assignment and reductions by key: against NumPy, and against plain loops.

use warpweft::{
    Backend, BincountOptions, Combine, DType, Device, DeviceOptions, HistogramOptions, IndexMode,
    Result, Tensor, s, with_device,
};

use crate::support::{
    Case, Target, allowing_fallback, assert_close, assert_exact, check_all, check_cases,
};

const COMBINES: [Combine; 5] =
    [Combine::Set, Combine::Add, Combine::Multiply, Combine::Min, Combine::Max];

fn pair((counts, edges): (Tensor, Tensor)) -> Vec<Tensor> {
    vec![counts, edges]
}

const CASES: &[Case] = &[
    ("put", |x| vec![x[0].put(&x[1], &x[2], 1)]),
    ("put_add", |x| vec![x[0].put_with(&x[1], &x[2], 1, Combine::Add)]),
    ("put_multiply", |x| vec![x[0].put_with(&x[1], &x[2], 1, Combine::Multiply)]),
    ("put_min", |x| vec![x[0].put_with(&x[1], &x[2], 1, Combine::Min)]),
    ("put_max", |x| vec![x[0].put_with(&x[1], &x[2], -2, Combine::Max)]),
    ("put_clip", |x| vec![x[0].put_with(&x[1], &x[2], 0, IndexMode::Clip)]),
    ("put_wrap", |x| vec![x[0].put_with(&x[1], &x[2], 0, IndexMode::Wrap)]),
    ("put_along_axis", |x| vec![x[0].put_along_axis(&x[1], &x[2], 1)]),
    ("put_along_axis_add", |x| vec![x[0].put_along_axis_with(&x[1], &x[2], 0, Combine::Add)]),
    ("assign_inside", |x| vec![x[0].slice_assign(s![1..-1, 1..-2], &x[1])]),
    ("assign_strided", |x| vec![x[0].slice_assign(s![..;-2, None, 1..;3], &x[1])]),
    ("assign_column", |x| vec![x[0].slice_assign(s![..., -1], &x[1])]),
    ("assign_nothing", |x| vec![x[0].slice_assign(s![3..1], &x[1])]),
    ("bincount", |x| vec![x[0].bincount(11)]),
    ("bincount_weights", |x| vec![x[0].bincount_with(11, BincountOptions::new().weights(&x[1]))]),
    ("histogram", |x| pair(x[0].histogram(10))),
    ("histogram_range", |x| pair(x[0].histogram_with(7, HistogramOptions::new().range(-1.0, 2.5)))),
    ("histogram_edges", |x| pair(x[0].histogram(&x[1]))),
    ("histogram_density", |x| {
        pair(x[0].histogram_with(&x[1], HistogramOptions::new().weights(&x[2]).density(true)))
    }),
    ("segment_sum", |x| vec![x[0].segment_sum(&x[1], 6)]),
    ("segment_prod", |x| vec![x[0].segment_prod(&x[1], 6)]),
    ("segment_min", |x| vec![x[0].segment_min(&x[1], 6)]),
    ("segment_max", |x| vec![x[0].segment_max(&x[1], 6)]),
];

on_every_device!(
    fn agrees_with_numpy() {
        check_cases("scatter", CASES);
    }
);

/// A scatter of small whole numbers, which every type holds and adds exactly.
struct Sample {
    dims: [usize; 3],
    target: Vec<i32>,
    indices: Vec<i32>,
    updates: Vec<i32>,
}

impl Sample {
    /// A third of the indices are the same.
    fn new(dims: [usize; 3], count: usize, values: std::ops::Range<i32>) -> Sample {
        let mut random = fastrand::Rng::with_seed(count as u64);
        let [outer, length, inner] = dims;
        let index = |at| if at % 3 == 0 { length / 2 } else { random.usize(..length) } as i32;
        let indices = (0..count).map(index).collect();
        let mut draw = |count| Vec::from_iter((0..count).map(|_| random.i32(values.clone())));
        let (target, updates) = (draw(outer * length * inner), draw(outer * count * inner));
        Sample { dims, target, indices, updates }
    }

    fn expected(&self, combine: Combine) -> Vec<i32> {
        let ([_, length, inner], count) = (self.dims, self.indices.len());
        let mut result = self.target.clone();
        for (at, &update) in self.updates.iter().enumerate() {
            let row = at / inner / count * length + self.indices[at / inner % count] as usize;
            let old = &mut result[row * inner + at % inner];
            *old = match combine {
                Combine::Add => *old + update,
                Combine::Multiply => *old * update,
                Combine::Min => update.min(*old),
                Combine::Max => update.max(*old),
                _ => update,
            };
        }
        result
    }

    /// Converts on the CPU, so that the device compiles only the scatter.
    fn check(&self, combine: Combine, dtype: DType) {
        let on_cpu = |it: Tensor| with_device(&Target::cpu_device(), || it.eval()).unwrap();
        let typed = |values: &[i32], dims| on_cpu(Tensor::from_slice(values, dims).astype(dtype));
        let [outer, _, inner] = self.dims;
        let target = typed(&self.target, self.dims);
        let updates = typed(&self.updates, [outer, self.indices.len(), inner]);
        let put = || target.put_with(&self.indices[..], &updates, 1, combine).to_bytes();
        let got = if dtype.real() == DType::F64 { allowing_fallback(put) } else { put() };
        let got = Tensor::from_bytes(&got.unwrap(), self.dims, dtype);
        let agree = on_cpu(got.equal(typed(&self.expected(combine), self.dims)).all(..));
        assert!(agree.item::<bool>().unwrap(), "{combine:?} of {dtype} into {:?}", self.dims);
    }
}

on_every_device!(
    fn every_type_combines_every_way() {
        let rows = DType::ALL.iter().flat_map(|&dtype| COMBINES.map(|combine| (dtype, combine)));
        check_all(rows, |(dtype, combine)| match dtype {
            _ if dtype.is_complex() && matches!(combine, Combine::Min | Combine::Max) => {}
            DType::Bool => Sample::new([2, 9, 3], 7, 0..2).check(combine, dtype),
            _ if dtype.is_unsigned_integer() => {
                Sample::new([2, 9, 3], 7, 0..4).check(combine, dtype);
            }
            _ => Sample::new([2, 9, 3], 7, -3..3).check(combine, dtype),
        });
    }
);

on_every_device!(
    fn every_method_agrees_with_a_loop() {
        let sizes = [
            ([1, 5, 1], 70_001),
            ([1, 4_097, 1], 70_001),
            ([2, 100_003, 1], 1_001),
            ([1, 7, 33], 4_099),
            ([1, 1_031, 130], 517),
            ([9_001, 3, 1], 5),
            ([1, 1, 1], 1),
        ];
        let ways = [
            (Combine::Set, DType::F32),
            (Combine::Add, DType::F32),
            (Combine::Add, DType::I32),
            (Combine::Min, DType::F32),
            (Combine::Max, DType::I64),
        ];
        check_all(sizes, |(dims, count)| {
            let sample = Sample::new(dims, count, -1000..1000);
            ways.into_iter().for_each(|(combine, dtype)| sample.check(combine, dtype));
        });
    }
);

on_every_device!(
    fn sums_of_colliding_floats_do_not_drift() -> Result<()> {
        const COUNT: usize = 1_000_003;
        let ids = Tensor::from(vec![2; COUNT]);
        let total = COUNT as f64 * f64::from(0.7f32);
        let sums = Tensor::from(vec![0.7f32; COUNT]).segment_sum(&ids, 3);
        assert_close("f32", &sums, &[0.0, 0.0, total as f32]);
        assert_exact("counts", &ids.bincount(3), &[0, 0, COUNT as i32]);

        let ids = ids.slice(s![..50_000]);
        let sparse = Tensor::zeros([1 << 20]).put_with(&ids, 0.7, 0, Combine::Add);
        assert_close("a large target", &sparse.slice(s![1..3]), &[0.0f32, 35_000.0]);
        let doubles = Tensor::from(vec![0.7f64; 50_000]);
        let sums = allowing_fallback(|| doubles.segment_sum(&ids, 3).to_vec::<f64>())?;
        assert!((sums[2] / 35_000.0 - 1.0).abs() < 1e-14, "f64: {}", sums[2]);
        Ok(())
    }
);

fn colliding_sums(device: &Device) -> Result<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(1);
    let ids = Tensor::from(Vec::from_iter((0..200_000).map(|_| random.i32(0..7))));
    let terms =
        Vec::from_iter((0..200_000).map(|_| (random.f32() - 0.5) * 1e9f32.powf(random.f32())));
    with_device(device, || Tensor::from(terms).segment_sum(ids, 7).to_bytes())
}

on_every_device!(
    fn collisions_repeat_bit_for_bit() -> Result<()> {
        let device = warpweft::current_device()?;
        let first = colliding_sums(&device)?;
        assert_eq!(colliding_sums(&device)?, first);
        for threads in (1..=3).filter(|_| Target::current() == Target::Cpu) {
            let device = Device::open_with(Backend::Cpu, DeviceOptions::new().threads(threads))?;
            assert_eq!(colliding_sums(&device)?, first, "{threads} threads");
        }
        Ok(())
    }
);

on_every_device!(
    fn special_values_survive() {
        let (nan, infinity) = (f32::NAN, f32::INFINITY);
        let x = Tensor::from([-0.0, 1.0, 2.0, infinity]);
        let (indices, values) = ([1, 1, 2, 3], Tensor::from([-nan, 5.0, -infinity, 3.0]));
        for (combine, expected) in [
            (Combine::Add, [-0.0, nan, -infinity, infinity]),
            (Combine::Min, [-0.0, nan, -infinity, 3.0]),
            (Combine::Max, [-0.0, nan, 2.0, infinity]),
        ] {
            let result = x.put_with(indices, &values, 0, combine);
            assert_exact(&format!("{combine:?}"), &result, &expected);
        }
        let wide_ids = Tensor::from([1i64 << 32, -1, 1, i64::MIN]);
        assert_exact("64-bit ids", &wide_ids.bincount(2), &[0, 1]);
        assert_exact("rank 0", &x.put(-1, 7, 0), &[-0.0f32, 1.0, 2.0, 7.0]);
        let adjoint = Tensor::zeros([4]).put_with(
            [2, 0, 2, 2],
            Tensor::from([1, 10, 100, 1000]),
            0,
            Combine::Add,
        );
        assert_exact("the gradient of a take", &adjoint, &[10.0f32, 0.0, 1101.0, 0.0]);
    }
);

on_every_device!(
    fn values_may_have_more_axes_of_length_one() {
        let x = Tensor::from([[1, 2], [3, 4]]);
        let sums = x.sum(warpweft::keep(0));
        assert_exact("a slice", &x.slice_assign(s![0], &sums), &[4, 6, 3, 4]);
        assert_exact("an index", &x.put(0, &sums, 1), &[4, 2, 6, 4]);
    }
);

on_every_device!(
    fn booleans_are_counted_as_zero_and_one() {
        assert_exact("flags", &Tensor::from([true, false, true]).bincount(3), &[1, 2, 0]);
    }
);

on_every_device!(
    fn a_histogram_agrees_with_its_own_edges() -> Result<()> {
        let (_, edges) = Tensor::from([-0.3f32, 77.7]).histogram(1001);
        let below = edges.slice(s![1..]).nextafter(-1).eval()?;
        let others = Tensor::from([f32::NAN, f32::INFINITY, f32::NEG_INFINITY]);
        let (counts, _) = Tensor::concat([edges, below, others], 0).histogram(1001);
        assert_exact("each edge and what is next below", &counts, &[&[2; 1000][..], &[3]].concat());
        let (counts, edges) = Tensor::from([f32::MIN, 1e30, f32::MAX]).histogram(2);
        assert_exact("the counts of all floats", &counts, &[1, 2]);
        assert_close("their edges", &edges, &[f32::MIN, 0.0, f32::MAX]);
        Ok(())
    }
);

#[test]
fn a_border_fuses_with_the_work_around_it() -> Result<()> {
    let grid = Tensor::from_vec(vec![1.0f32; 64 * 64], [64, 64]) * 0.5;
    let sides = [s![0, ..], s![-1, ..], s![.., 0], s![.., -1]];
    let bordered = sides.iter().fold(grid, |grid, side| grid.slice_assign(side, 0));
    let plan = with_device(&Target::cpu_device(), || bordered.exp().explain())?;
    assert_eq!(plan.steps().len(), 1, "{plan}");
    Ok(())
}

on_every_device!(
    fn bad_arguments_are_named() {
        let (x, empty) = (Tensor::from([[1, 2, 3], [4, 5, 6]]), Tensor::zeros([0]));
        let ranged = |low, high| HistogramOptions::new().range(low, high);
        let weights = || BincountOptions::new().weights([1, 2]);
        refusals! {
            x.put([3], 0, 1) => "put", "index 3 is out of range for an axis of length 3";
            x.put([-3i64], 0, 0) => "put", "index -3 is out of range for an axis of length 2";
            x.put([0], 0, 2) => "put", "axis 2 is out of range";
            x.put([0.5f32], 0, 0) => "put", "got f32, but needs integer indices";
            x.put([0], Tensor::zeros([2]), 0) => "put", "cannot broadcast [2] to [1, 3]";
            x.astype(DType::U8).put([0], 256, 0) => "put", "256 does not fit u8";
            x.astype(DType::Complex64).put_with([0], 1, 0, Combine::Max) => "put", "a real type";
            empty.put([0], 1, 0) => "put", "[0], but needs elements on axis 0";
            Tensor::zeros([1 << 31]).put([0], 1, 0) => "put", "fewer than 2^31 places";
            x.put_along_axis([[0], [3]], 0, 1) => "put_along_axis", "index 3 is out of range";
            x.put_along_axis([0], 0, 1) => "put_along_axis", "[1], but needs indices";
            x.slice_assign(s![2], 0) => "slice_assign", "index 2 is out of range";
            x.slice_assign(s![0], &x) => "slice_assign", "cannot broadcast [2, 3] to [3]";
            empty.bincount(3) => "bincount", "got f32, but needs integer indices";
            x.bincount_with(3, weights()) => "bincount", "[2], but needs weights";
            x.histogram(0).0 => "histogram", "`bins` is 0, but must be from 1 to 2^24";
            x.histogram(&x).1 => "histogram", "[2, 3], but needs a vector of at least 2 edges";
            x.histogram_with(2, ranged(1.0, 0.0)).0 => "histogram", "`range` is 1.0..0.0";
            x.histogram_with(2, ranged(0.0, f64::NAN)).0 => "histogram", "`range` is 0.0..NaN";
            x.histogram_with(99, ranged(1e6, 1e6 + 1.0)).0 => "histogram", "`bins` is 99";
            x.segment_sum([0, 1, 0], 2) => "segment_sum", "[3], but needs ids";
            x.segment_max([0, 1], 1 << 31) => "segment_max", "fewer than 2^31 places";
        }
    }
);
