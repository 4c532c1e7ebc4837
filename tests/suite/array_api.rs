//! Lists of views, diagonals, products, differences, interpolation, closeness and types.

use warpweft::*;

use crate::support::{Case, Target, check_all, check_cases};

/// The types that NumPy has.
fn dtypes() -> Vec<DType> {
    DType::ALL.iter().copied().filter(|&dtype| dtype != DType::BF16).collect()
}

fn table<A: Copy, B: Copy, T: Element>(rows: &[A], columns: &[B], entry: fn(A, B) -> T) -> Tensor {
    let entries = rows.iter().flat_map(|&row| columns.iter().map(move |&it| entry(row, it)));
    Tensor::from_vec(entries.collect(), [rows.len(), columns.len()])
}

const CASES: &[Case] = &[
    ("unstack", |x| x[0].unstack(-1).unwrap()),
    ("split", |x| x[0].split(3, 0).unwrap()),
    ("split_at", |x| x[0].split_at([1, -2, 9], -1).unwrap()),
    ("broadcast_arrays", |x| Tensor::broadcast_arrays(x).unwrap()),
    ("meshgrid", |x| Tensor::meshgrid(x).unwrap()),
    ("meshgrid_ij", |x| Tensor::meshgrid_with(x, Indexing::Ij).unwrap()),
    ("repeat_by", |x| vec![x[0].repeat_by(&x[1], 0).wait().unwrap()]),
    ("diagonal", |x| vec![x[0].diagonal()]),
    ("diagonal_below", |x| {
        vec![x[0].diagonal_with(DiagonalOptions::new().offset(-1).axes([2, 1]))]
    }),
    ("trace", |x| vec![x[0].trace()]),
    ("trace_above", |x| vec![x[0].trace_with(DiagonalOptions::new().offset(1))]),
    ("diag", |x| vec![x[0].diag(-1)]),
    ("diag_above", |x| vec![x[0].diag(2)]),
    ("outer", |x| vec![x[0].outer(&x[1])]),
    ("vecdot", |x| vec![x[0].vecdot(&x[1], -1)]),
    ("tensordot", |x| vec![x[0].tensordot(&x[1], 2)]),
    ("tensordot_axes", |x| vec![x[0].tensordot(&x[1], ([2, 0], [0, 1]))]),
    ("diff", |x| vec![x[0].diff(-1)]),
    ("diff_third", |x| vec![x[0].diff_with(0, DiffOptions::new().n(3).prepend(1).append(&x[1]))]),
    ("gradient", |x| vec![x[0].gradient(-1)]),
    ("gradient_spaced", |x| {
        vec![x[0].gradient_with(1, GradientOptions::new().spacing(0.5).edge_order(2))]
    }),
    ("gradient_uneven", |x| {
        vec![x[0].gradient_with(0, GradientOptions::new().spacing(&x[1]).edge_order(2))]
    }),
    ("interp", |x| vec![x[0].interp(&x[1], &x[2])]),
    ("interp_ends", |x| {
        vec![x[0].interp_with(&x[1], &x[2], InterpOptions::new().left(-7).right(9))]
    }),
    ("isclose", |x| vec![x[0].isclose(&x[1])]),
    ("isclose_loose", |x| {
        vec![x[0].isclose_with(&x[1], IscloseOptions::new().rtol(0.0).atol(0.5).equal_nan(true))]
    }),
    ("nan_to_num", |x| vec![x[0].nan_to_num()]),
    ("nan_to_num_given", |x| {
        vec![x[0].nan_to_num_with(NanToNumOptions::new().nan(1.0).posinf(2.0).neginf(3.0))]
    }),
    ("ptp", |x| vec![x[0].ptp(-1)]),
    ("can_cast", |_| vec![table(&dtypes(), &dtypes(), can_cast)]),
    ("isdtype", |_| {
        use DTypeKind::*;
        let kinds = [
            Bool,
            SignedInteger,
            UnsignedInteger,
            Integral,
            RealFloating,
            ComplexFloating,
            Numeric,
        ];
        vec![table(&dtypes(), &kinds, isdtype)]
    }),
    ("result_type", |_| {
        vec![table(&dtypes()[1..8], &dtypes()[1..8], |a, b| {
            dtypes().iter().position(|&it| it == result_type([a, b]).unwrap()).unwrap() as i32
        })]
    }),
    ("broadcast_shapes", |_| {
        let shape = Tensor::broadcast_shapes([&[4, 1][..], &[3], &[0, 1, 1]]).unwrap();
        vec![Vec::from_iter(shape.iter().map(|&length| length as i32)).into()]
    }),
];

on_every_device!(
    fn agrees_with_numpy() {
        check_cases("array_api", CASES);
    }
);

#[test]
fn the_limits_of_types_are_those_of_their_values() {
    Target::Cpu.run(|| -> Result<()> {
        for &dtype in DType::ALL {
            let number = |value: f64| Tensor::full_with([], value, dtype);
            if isdtype(dtype, DTypeKind::RealFloating) {
                let info = finfo(dtype)?;
                let step = (number(1.0).nextafter(2) - 1).astype(DType::F64);
                assert_eq!(step.item::<f64>()?, info.eps, "{dtype}");
                assert!(number(f64::INFINITY).nextafter(0).equal(info.max).item::<bool>()?);
                let least = number(0.0).nextafter(1).astype(DType::F64).item::<f64>()?;
                assert_eq!(least, info.smallest_normal * info.eps, "{dtype}");
            } else if isdtype(dtype, DTypeKind::Integral) {
                let info = iinfo(dtype)?;
                assert_eq!(number(1e30).astype(DType::U64).item::<u64>()?, info.max, "{dtype}");
                assert_eq!(number(-1e30).astype(DType::I64).item::<i64>()?, info.min, "{dtype}");
            }
        }
        assert_eq!(finfo(DType::Complex64)?, finfo(DType::F32)?);
        assert_eq!(result_type([DType::U64, DType::I8, DType::F16])?, DType::F16);
        Ok(())
    });
}

#[test]
fn bad_arguments_are_refused() {
    let (x, line) = (Tensor::ones([2, 3]), Tensor::ones([3]));
    let failure = |tensor: Tensor| tensor.shape().err();
    let repeated =
        |counts: Tensor| with_device(&Device::cpu(), || line.repeat_by(counts, 0).wait());
    let rows = [
        (x.unstack(2).err(), "unstack: axis 2 is out of range"),
        (Tensor::ones([1 << 30]).unstack(0).err(), "unstack: got the shape [1073741824]"),
        (x.split(2, 1).err(), "split: got the shape [2, 3], but needs a multiple of 2"),
        (x.split(0, 1).err(), "split: `sections` is 0"),
        (x.split_at([1], -3).err(), "split_at: axis -3"),
        (Tensor::broadcast_shapes([[2], [3]]).err(), "broadcast_shapes: cannot broadcast [2]"),
        (Tensor::broadcast_arrays([&x, &x.transpose()]).err(), "broadcast_arrays: cannot"),
        (Tensor::meshgrid([&line, &x]).err(), "meshgrid: got the shape [2, 3], but needs one axis"),
        (repeated([1, -1, 1].into()).err(), "repeat: `counts` is negative"),
        (repeated([u64::MAX, 1, 1].into()).err(), "repeat: `counts` is too large"),
        (repeated([i32::MAX; 3].into()).err(), "repeat: `counts` is too large"),
        (repeated([1, 1].into()).err(), "repeat: got the shape [2], but needs one count"),
        (repeated(line.clone()).err(), "repeat: got f32, but needs integer counts"),
        (failure(line.diagonal()), "diagonal: got the shape [3]"),
        (failure(x.trace_with(DiagonalOptions::new().axes([1, -1]))), "trace: axis 1 is given"),
        (failure(line.diag(isize::MIN)), "diag: the shape"),
        (failure(x.expand_dims(0).diag(0)), "diag: got the shape [1, 2, 3]"),
        (failure(x.vecdot([1.0f32], -1)), "vecdot: cannot multiply [2, 3] by [1]"),
        (
            failure(x.vecdot(Tensor::ones([4, 3]), -1)),
            "vecdot: cannot broadcast [2, 3] with [4, 3]",
        ),
        (failure(x.tensordot(&x, 1)), "tensordot: got the shape [2, 3], but needs the lengths [3]"),
        (failure(x.tensordot(&line, 2)), "tensordot: `axes` is 2"),
        (failure(x.diff_with(0, DiffOptions::new().n(usize::MAX))), "diff: `n` is"),
        (failure(x.diff_with(0, DiffOptions::new().append(&line))), "diff: cannot join [2, 3]"),
        (
            failure(Tensor::ones([1]).gradient(0)),
            "gradient: got the shape [1], but needs at least 2",
        ),
        (failure(x.gradient_with(0, GradientOptions::new().spacing(&line))), "gradient: got"),
        (
            failure(x.gradient_with(1, GradientOptions::new().edge_order(3))),
            "gradient: `edge_order`",
        ),
        (failure(x.interp(Tensor::ones([0]), Tensor::ones([0]))), "interp: got the shape [0]"),
        (failure(x.interp(&line, [1, 2])), "interp: got the shape [2], but needs [3]"),
        (failure(x.isclose_with(1, IscloseOptions::new().rtol(-1.0))), "isclose: `rtol` is -1.0"),
        (failure(Tensor::ones([0]).ptp(..)), "ptp: got the shape [0]"),
        (result_type([]).err(), "result_type: `dtypes` is empty"),
        (finfo(DType::I8).err(), "finfo: got i8"),
        (iinfo(DType::Bool).err(), "iinfo: got bool"),
    ];
    check_all(rows, |(error, start)| {
        let message = error.expect(start).to_string();
        assert!(message.starts_with(start), "{message}");
    });
}

on_every_device!(
    fn large_integers_keep_their_gaps() -> Result<()> {
        // As `f32` these times are all the same number.
        let times = Tensor::from([0, 2, 4]) + 1_700_000_000;
        let heights = Tensor::from([0.0f32, 8.0, 16.0]);
        let slopes = |times| heights.gradient_with(0, GradientOptions::new().spacing(times));
        let rows = [
            ("coordinates", slopes(times.clone()), [4.0f32; 3]),
            ("falling coordinates", slopes(times.astype(DType::U32).flip(0)), [-4.0; 3]),
            ("values", times.gradient(0), [2.0; 3]),
            ("interp", (times.astype(DType::I64) + 1).interp(&times, &heights), [4.0, 12.0, 16.0]),
        ];
        for (name, found, wanted) in rows {
            let error = (found - Tensor::from(wanted)).abs().max(..).item::<f32>()?;
            assert!(error < 1e-5, "{name} is out by {error}");
        }
        Ok(())
    }
);
