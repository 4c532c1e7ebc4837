//! Each way of laying tiles over a grid, against plain `f64` loops.

use BinaryOp::{Add, Div, Mul, Sub};

use super::*;

/// Rows and their length: short, long, many, few, and around the vector and tile sizes.
const SHAPES: &[(u64, u64)] = &[
    (1, 1),
    (1, 64),
    (3, 259),
    (5000, 3),
    (700, 17),
    (130, 130),
    (203, 801),
    (37, 1025),
    (2, 40_001),
];

/// The strides of a matrix stored by rows and by columns.
fn orders(rows: u64, columns: u64) -> [[i64; 2]; 2] {
    [[columns as i64, 1], [1, rows as i64]]
}

/// Calls `check` with each shape in each order, its values, and a way to index them.
fn each_matrix(check: impl Fn([u64; 2], [i64; 2], &[f32], &dyn Fn(usize, usize) -> f64)) {
    for &(rows, columns) in SHAPES {
        let values = noise(rows * columns, rows);
        for strides in orders(rows, columns) {
            let at = |i: usize, j: usize| {
                f64::from(values[i * strides[0] as usize + j * strides[1] as usize])
            };
            check([rows, columns], strides, &values, &at);
        }
    }
}

#[test]
fn arithmetic_on_broadcast_and_reversed_operands_rounds_like_single_ops() {
    each_matrix(|[rows, columns], strides, values, at| {
        let mut sketch = Sketch::new(&[rows, columns], &[]);
        let (x, column) = (sketch.load_f32(values, &strides), sketch.load(0, 0, &[1, 0]));
        let (reversed, three) = (sketch.load(0, columns as i64 - 1, &[0, -1]), sketch.number(3.0));
        let shifted = sketch.binary(Add, column, three);
        let gap = sketch.binary(Sub, reversed, x);
        let square = sketch.binary(Mul, gap, gap);
        let ratio = sketch.binary(Div, square, shifted);
        let clipped = sketch.binary(BinaryOp::Max, ratio, column);
        let result = sketch.binary(Sub, gap, clipped);
        sketch.store(result);
        let expected = table(rows, columns, |i, j| {
            let gap = values[columns as usize - 1 - j] - at(i, j) as f32;
            f64::from(gap - (gap * gap / (values[i] + 3.0)).max(values[i]))
        });
        sketch.assert_gives(&expected, 0.0);
    });
}

#[test]
fn sums_of_products() {
    each_matrix(|[rows, columns], strides, values, at| {
        let mut sketch = Sketch::new(&[rows], &[columns]);
        let (x, weight) = (sketch.load_f32(values, &strides), sketch.load(0, 0, &[0, 1]));
        let product = sketch.binary(Mul, x, weight);
        let sum = sketch.reduce(ReduceOp::Sum, product);
        sketch.store(sum);
        let dot = |i, _| (0..columns as usize).map(|j| at(i, j) * f64::from(values[j])).sum();
        sketch.assert_gives(&table(rows, 1, dot), 1e-7 * (columns + 8) as f64);
    });
}

#[test]
fn softmax_over_either_axis() {
    each_matrix(|[rows, columns], strides, values, at| {
        let mut sketch = Sketch::new(&[rows], &[columns]);
        let x = sketch.load_f32(values, &strides);
        let greatest = sketch.reduce(ReduceOp::Max, x);
        let shifted = sketch.binary(Sub, x, greatest);
        let weight = sketch.unary(UnaryOp::Exp, shifted);
        let total = sketch.reduce(ReduceOp::Sum, weight);
        let share = sketch.binary(Div, weight, total);
        sketch.store_as(DType::F32, share, &[columns as i64, 1]);
        let totals =
            table(rows, 1, |i, _| (0..columns as usize).map(|j| at(i, j).exp()).sum::<f64>());
        let expected = table(rows, columns, |i, j| at(i, j).exp() / totals[i]);
        sketch.assert_gives(&expected, 2e-6 / columns as f64);
    });
}

#[test]
fn a_search_finds_the_first_nan_or_else_the_first_extreme() {
    each_matrix(|[rows, columns], strides, values, at| {
        // Rounding makes ties, and a few values become NaN.
        let coarse = |x: f64| if x > 0.998 { f64::NAN } else { (x * 8.0).round() };
        let values: Vec<f32> = values.iter().map(|&x| coarse(x.into()) as f32).collect();
        let mut sketch = Sketch::new(&[rows], &[columns]);
        let x = sketch.load_f32(&values, &strides);
        let position = sketch.reduce(ReduceOp::ArgMin, x);
        sketch.store(position);
        let expected = table(rows, 1, |i, _| {
            let key = |&j: &usize| Some(coarse(at(i, j))).filter(|x| !x.is_nan()).map(|x| x as i32);
            (0..columns as usize).min_by_key(key).unwrap() as i32
        });
        assert!(sketch.run::<i32>().iter().all(|got| *got == expected), "{rows} x {columns}");
    });
}

#[test]
fn a_long_sum_does_not_drift() {
    let mut sketch = Sketch::new(&[2], &[3_000_000]);
    let x = sketch.load_f32(&vec![0.7; 6_000_000], &[1, 2]);
    let sum = sketch.reduce(ReduceOp::Sum, x);
    sketch.store(sum);
    sketch.assert_gives(&[2_100_000.0; 2], 2.0);
}

#[test]
fn positions_sum_over_several_axes() {
    let mut sketch = Sketch::new(&[2, 3], &[5000, 7]);
    let (access, level) = sketch.access(-9, &[1 << 33, 100, 3, -2]);
    let position = sketch.push(Instr::Position { access }, Register::I64, level);
    let sum = sketch.reduce(ReduceOp::Sum, position);
    sketch.store(sum);
    let expected = table(2, 3, |a, b| {
        let start = -9 + ((a as i64) << 33) + 100 * b as i64;
        table(5000, 7, |c, d| start + 3 * c as i64 - 2 * d as i64).iter().sum::<i64>()
    });
    assert!(sketch.run::<i64>().iter().all(|got| *got == expected));
}

#[test]
fn a_gather_wraps_negative_indices_and_reports_the_first_bad_one() {
    let mut sketch = Sketch::new(&[4, 20], &[]);
    let input = sketch.input(DType::I8, &table(3, 20, |i, j| j as i8 - 40 * i as i8));
    let indices = sketch.input(DType::I64, &[-1i64, -4, 1, 7]);
    let index = sketch.load(indices, 0, &[1, 0]);
    let site = sketch.push(Instr::Constant { bits: 5 }, Register::U32, Level::Uniform);
    let (access, level) = sketch.access(0, &[0, 1]);
    sketch.step.kernel.gather_axes.push(GatherAxis { length: 3, stride: 20 });
    let gather = Instr::Gather { input, access, axis: 0, index, site };
    let taken = sketch.push(gather, Register::I32, level);
    sketch.store(taken);
    let backend = &BACKENDS[0][0];
    let loaded = sketch.upload(backend);
    loaded.launch();
    let expected = table(4, 20, |i, j| j as i32 - 40 * [2, 0, 1, 2][i]);
    assert_eq!(read::<i32>(backend, &loaded.outputs[0], 80), expected);
    assert_eq!(read::<i32>(backend, &loaded.status, 4), [5, -4, -1, 3]);
}
