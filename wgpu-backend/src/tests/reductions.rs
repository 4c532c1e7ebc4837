//! Reductions in each way that lanes and parts share them out.

use warpweft_core::DType::{self, *};
use warpweft_core::backend::Backend;
use warpweft_core::kernel::Instr;
use warpweft_core::kernel::Register;
use warpweft_core::{BinaryOp, ReduceOp, UnaryOp};

use super::numbers::*;
use super::sketch::{Sketch, open, row_major, validated};

fn fold(op: ReduceOp, dtype: DType, row: &[u64]) -> u64 {
    let first_best = |wanted: std::cmp::Ordering| {
        let order = |a: u64, b: u64| match dtype.is_float() {
            true => float(dtype, a).partial_cmp(&float(dtype, b)),
            false => integer(dtype, a).partial_cmp(&integer(dtype, b)),
        };
        let better =
            |best: usize, at| if order(row[at], row[best]) == Some(wanted) { at } else { best };
        let first_nan = row.iter().position(|&x| float(dtype, x).is_nan());
        first_nan.unwrap_or_else(|| (0..row.len()).fold(0, better))
    };
    let (least, greatest) = (std::cmp::Ordering::Less, std::cmp::Ordering::Greater);
    let floats = row.iter().map(|&x| float(dtype, x));
    let integers = row.iter().map(|&x| integer(dtype, x));
    match op {
        ReduceOp::Sum if dtype.is_float() => from_float(dtype, floats.sum()),
        ReduceOp::Prod if dtype.is_float() => from_float(dtype, floats.product()),
        ReduceOp::Sum => from_integer(dtype, integers.sum()),
        ReduceOp::Prod => from_integer(dtype, integers.fold(1, i128::wrapping_mul)),
        ReduceOp::Min => row[first_best(least)],
        ReduceOp::Max => row[first_best(greatest)],
        ReduceOp::ArgMin => first_best(least) as u64,
        ReduceOp::ArgMax => first_best(greatest) as u64,
    }
}

/// Checks `ops` on each row of `values`, which is stored transposed if `columns` is set.
fn check(ops: &[ReduceOp], dtype: DType, values: &[u64], rows: u64, columns: bool) -> usize {
    let length = values.len() as u64 / rows;
    let mut sketch = Sketch::new(&[rows], &[length]);
    let x = if columns {
        let stored = (0..rows * length).map(|at| values[(at % rows * length + at / rows) as usize]);
        sketch.load(dtype, &Vec::from_iter(stored), 0, &[1, rows as i64])
    } else {
        sketch.load(dtype, values, 0, &row_major(&[rows, length]))
    };
    let mut expected = Vec::new();
    for &op in ops {
        let value = sketch.reduce(op, x);
        sketch.store(value);
        expected.push(values.chunks(length as usize).map(|row| fold(op, dtype, row)).collect());
    }
    sketch.expect(&format!("{ops:?} of [{rows}, {length}], columns: {columns}"), &expected);
    validated(&sketch.step).dispatches.len()
}

#[test]
fn every_fold_of_every_type_whole_and_split() {
    use ReduceOp::*;
    for dtype in [I32, U32, I64, U64, F32, F64] {
        for (length, dispatches) in [(701, 1), (40_001, 2)] {
            let mut values: Vec<u64> = match dtype.is_float() {
                true => random(1)
                    .take(4 * length)
                    .map(|n| from_integer(dtype, 1 - 2 * i128::from(n % 2)))
                    .collect(),
                false => random(1)
                    .take(4 * length)
                    .map(|n| from_integer(dtype, (n | 1).into()))
                    .collect(),
            };
            // A row with NaNs, and rows of the least and the greatest value alone.
            for at in [300, 650] {
                values[length + at] = from_float(dtype, f64::NAN);
            }
            values[2 * length..3 * length].fill(from_float(dtype, f64::NEG_INFINITY));
            values[3 * length..].fill(from_float(dtype, f64::INFINITY));
            let ops = [Sum, Prod, Min, Max, ArgMin, ArgMax];
            assert_eq!(check(&ops, dtype, &values, 4, false), dispatches);
        }
    }
}

#[test]
fn every_shape_of_rows_and_columns() {
    let shapes =
        [(1, 2), (3, 259), (1000, 3), (257, 4), (5, 1024), (70, 70), (33, 20_000), (1, 300_000)];
    for (rows, length) in shapes {
        let values = Vec::from_iter(random(rows).take((rows * length) as usize).map(|n| n % 5000));
        for columns in [false, true] {
            check(&[ReduceOp::Sum, ReduceOp::ArgMax], U32, &values, rows, columns);
        }
    }
}

#[test]
fn several_reduced_axes_count_in_row_major_order() {
    for last in [3, 4] {
        // An array of [5, 2, 3, last], reduced over its first and last axes.
        let values = Vec::from_iter(random(last).take(30 * last as usize).map(|n| n % 100));
        let mut sketch = Sketch::new(&[2, 3], &[5, last]);
        let x = sketch.load(U8, &values, 0, &[3 * last as i64, last as i64, 6 * last as i64, 1]);
        let position = sketch.reduce(ReduceOp::ArgMin, x);
        sketch.store(position);
        let row = |r: u64| {
            (0..5 * last)
                .map(|at| values[((at / last * 6 + r) * last + at % last) as usize])
                .collect::<Vec<_>>()
        };
        sketch.expect("argmin", &[(0..6).map(|r| fold(ReduceOp::ArgMin, U8, &row(r))).collect()]);
    }
}

#[test]
fn a_long_sum_does_not_drift() {
    let (length, value) = (3_000_000, from_float(F32, 0.7));
    let mut sketch = Sketch::new(&[2], &[length]);
    let x = sketch.load(F32, &vec![value; 2 * length as usize], 0, &[1, 2]);
    let sum = sketch.reduce(ReduceOp::Sum, x);
    sketch.store(sum);
    for &sum in sketch.run().iter().flat_map(|outputs| &outputs[0]) {
        assert!((float(F32, sum) / length as f64 / float(F32, value) - 1.0).abs() < 1e-6);
    }
}

#[test]
fn softmax_is_one_dispatch_at_any_length() {
    for (rows, length, strides) in [
        (9, 5, [5, 1]),
        (300, 64, [64, 1]),
        (2, 65_535, [65_535, 1]),
        (40, 3000, [1, 40]),
        (1050, 1000, [1000, 1]),
    ] {
        let values: Vec<u64> = uniform(length, -9.0, 9.0)
            .take((rows * length) as usize)
            .map(|x| from_float(F32, x))
            .collect();
        let mut sketch = Sketch::new(&[rows], &[length]);
        let x = sketch.load(F32, &values, 0, &strides);
        let peak = sketch.reduce(ReduceOp::Max, x);
        let shifted = sketch.binary(BinaryOp::Sub, x, peak);
        let weight = sketch.unary(UnaryOp::Exp, shifted);
        let total = sketch.reduce(ReduceOp::Sum, weight);
        let share = sketch.binary(BinaryOp::Div, weight, total);
        sketch.store(share);
        assert_eq!(validated(&sketch.step).dispatches.len(), 1);

        for outputs in sketch.run() {
            for (row, got) in (0..).zip(outputs[0].chunks(length as usize)) {
                let weight = |at: i64| {
                    float(F32, values[(row * strides[0] + at * strides[1]) as usize]).exp()
                };
                let total: f64 = (0..length as i64).map(weight).sum();
                let close =
                    |(at, &bits)| (float(F32, bits) * total / weight(at) - 1.0).abs() < 3e-6;
                assert!((0..).zip(got).all(close), "row {row} of [{rows}, {length}]");
            }
        }
    }
}

#[test]
fn a_large_grid_holds_one_value_of_its_rows_between_passes() {
    // rows, length, whether the last pass needs a second value, whether rows are held
    let cases = [
        (1031, 1024, false, true),
        (37_501, 28, false, true),
        (131, 8188, false, true),
        (129, 8196, false, false),
        (1031, 1024, true, false),
    ];
    for (rows, length, needs_two, is_held) in cases {
        let values = Vec::from_iter(random(length).take((rows * length) as usize).map(|n| n % 900));
        let mut sketch = Sketch::new(&[rows], &[length]);
        let x = sketch.load(U32, &values, 0, &row_major(&[rows, length]));
        let peak = sketch.reduce(ReduceOp::Max, x);
        let gap = sketch.binary(BinaryOp::Sub, peak, x);
        let [total, widest] = [ReduceOp::Sum, ReduceOp::ArgMax].map(|op| sketch.reduce(op, gap));
        let rest = sketch.binary(BinaryOp::Sub, total, gap);
        let result = if needs_two { sketch.binary(BinaryOp::Add, rest, x) } else { rest };
        sketch.store(result);
        sketch.store(widest);
        let name = format!("[{rows}, {length}], needs two: {needs_two}");
        assert_eq!(validated(&sketch.step).source().contains("held in"), is_held, "{name}");

        let mut expected = [Vec::new(), Vec::new()];
        for row in values.chunks(length as usize) {
            let peak = fold(ReduceOp::Max, U32, row);
            let total = peak * length - row.iter().sum::<u64>();
            expected[0].extend(row.iter().map(|x| total - (peak - x) + x * u64::from(needs_two)));
            expected[1].push(fold(ReduceOp::ArgMin, U32, row));
        }
        sketch.expect(&name, &expected);
    }
}

#[test]
fn subgroups_give_the_bits_that_workgroup_memory_does() {
    let (Some(portable), Some(mut shuffling)) = (open(true), open(false)) else { return };
    shuffling.target.software = false;
    // From two lanes a row to more than any subgroup has, and neighbouring rows side by side.
    let shapes = [
        ([301, 7], [7, 1]),
        ([301, 29], [29, 1]),
        ([99, 101], [101, 1]),
        ([3, 5001], [5001, 1]),
        ([2, 7], [1, 2]),
    ];
    for ([rows, length], strides) in shapes {
        let values = uniform(length, -9.0, 9.0).take((rows * length) as usize);
        let mut sketch = Sketch::new(&[rows], &[length]);
        let x = sketch.load(F32, &Vec::from_iter(values.map(|x| from_float(F32, x))), 0, &strides);
        let [sum, position] = [ReduceOp::Sum, ReduceOp::ArgMax].map(|op| sketch.reduce(op, x));
        let rest = sketch.binary(BinaryOp::Sub, sum, x);
        sketch.store(rest);
        sketch.store(position);
        let step = sketch.step.clone().into();
        let shuffles = shuffling.source(&step).unwrap().contains("subgroupShuffle");
        assert_eq!(shuffles, shuffling.device().features().contains(wgpu::Features::SUBGROUP));
        let [wanted, got] = [&portable, &shuffling]
            .map(|backend| sketch.run_on(backend, &*backend.prepare(&step).unwrap()).unwrap());
        assert!(got == wanted, "[{rows}, {length}]");
    }
}

#[test]
fn a_split_row_stores_its_elements_and_bounds_its_loops() {
    // Each division takes some 60 turns, so lavapipe would cut a careless split short.
    let length = 400_000;
    let mut sketch = Sketch::new(&[1], &[length]);
    let (access, level) = sketch.access(1, &[0, 1]);
    let divisor = sketch.push(Instr::Position { access }, Register::I64, level);
    let dividend = sketch.scalar(Register::I64, i64::MAX as u64);
    let rest = sketch.binary(BinaryOp::Rem, dividend, divisor);
    let total = sketch.reduce(ReduceOp::Sum, rest);
    sketch.store(rest);
    sketch.store(total);
    let rests: Vec<u64> = (1..=length).map(|n| i64::MAX as u64 % n).collect();
    sketch.expect("remainders", &[rests.clone(), vec![rests.iter().sum()]]);
}
