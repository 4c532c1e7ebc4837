//! Transposes, short lines, short reductions and large outputs, each exact against plain loops.

use std::fmt::Debug;

use BinaryOp::{Add, Max, Min, Mul, Sub};

use super::*;

/// Around the sizes of a transposed block, a band and a tile.
const SHAPES: &[(u64, u64)] =
    &[(2, 301), (3, 301), (4, 9), (5, 7), (7, 130), (20, 45), (33, 67), (70, 801)];

#[track_caller]
fn assert_exact<T: Pod + PartialEq + Debug>(sketch: &Sketch, expected: &[T]) {
    for got in sketch.run::<T>() {
        let wrong = got.iter().zip(expected).position(|(got, expected)| got != expected);
        assert_eq!((got.len(), wrong), (expected.len(), None), "{}", sketch.step);
    }
}

/// The greater of two matrices, where any of them and the result may be stored by columns.
fn check_transposes<T: Pod + PartialOrd + Debug + Send + Sync>(dtype: DType, of: fn(f32) -> T) {
    for (rows, columns) in SHAPES.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
        let values =
            [1, 2].map(|seed| Vec::from_iter(noise(rows * columns, seed).into_iter().map(of)));
        let orders = [[columns as i64, 1], [1, rows as i64]];
        for [first, second] in [[orders[0], orders[1]], [orders[1], orders[1]]] {
            let mut sketch = Sketch::new(&[rows, columns], &[]);
            let inputs = values.each_ref().map(|values| sketch.input(dtype, values));
            let (a, b) = (sketch.load(inputs[0], 0, &first), sketch.load(inputs[1], 0, &second));
            let greater = sketch.binary(Max, a, b);
            sketch.store_as(dtype, greater, &orders[0]);
            let expected = table(rows, columns, |i, j| {
                let at = |strides: [i64; 2]| i * strides[0] as usize + j * strides[1] as usize;
                let (a, b) = (values[0][at(first)], values[1][at(second)]);
                if a > b { a } else { b }
            });
            assert_exact(&sketch, &expected);
        }
    }
}

#[test]
fn transposes_of_each_element_size() {
    check_transposes(DType::U8, |x| (x * 127.0 + 128.0) as u8);
    check_transposes(DType::I16, |x| (x * 30_000.0) as i16);
    check_transposes(DType::F32, |x| x);
    check_transposes(DType::F64, f64::from);
}

#[test]
fn terms_of_a_sum_round_like_single_ops_at_every_line_length() {
    for (rows, columns) in (1..=110).map(|columns| (1 + columns % 7, columns)) {
        let values = noise(rows * columns, columns);
        let mut sketch = Sketch::new(&[rows, columns], &[]);
        let x = sketch.load_f32(&values, &[columns as i64, 1]);
        let (column, row) = (sketch.load(0, 0, &[1, 0]), sketch.load(0, 0, &[0, 1]));
        let mut total = sketch.binary(Min, x, column);
        for (a, b) in [(x, row), (column, x), (x, x)] {
            let term = sketch.binary(Mul, a, b);
            total = sketch.binary(Add, term, total);
        }
        let gap = sketch.binary(Sub, column, x);
        let square = sketch.binary(Mul, gap, gap);
        let total = sketch.binary(Add, total, square);
        sketch.store(total);
        let expected = table(rows, columns, |i, j| {
            let (x, column, row) = (values[i * columns as usize + j], values[i], values[j]);
            x.min(column) + x * row + column * x + x * x + (column - x) * (column - x)
        });
        assert_exact(&sketch, &expected);
    }
}

#[test]
fn the_maximum_of_a_small_window_keeps_nan() {
    let mut values = noise(41 * 63, 1);
    values.iter_mut().step_by(97).for_each(|x| *x = f32::NAN);
    let mut sketch = Sketch::new(&[20, 31], &[3, 3]);
    let x = sketch.load_f32(&values, &[2 * 63, 2, 63, 1]);
    let greatest = sketch.reduce(ReduceOp::Max, x);
    sketch.store(greatest);
    // In this order NaN comes last.
    let expected = table(20, 31, |i, j| {
        let window = table(3, 3, |a, b| values[(2 * i + a) * 63 + 2 * j + b]);
        window.into_iter().max_by(f32::total_cmp).unwrap().to_bits()
    });
    assert_exact(&sketch, &expected);
}

#[test]
fn distances_between_points_of_a_few_coordinates() {
    for (count, centres, width) in [(900, 16, 16), (900, 10, 2), (70, 40, 5), (300, 3, 40)] {
        // Quarters, so that the sum is exact in any order.
        let values =
            Vec::from_iter(noise(count * width, 1).iter().map(|x| (x * 16.0).round() / 4.0));
        let mut sketch = Sketch::new(&[count, centres], &[width]);
        let point = sketch.load_f32(&values, &[width as i64, 0, 1]);
        let centre = sketch.load(0, 7, &[0, width as i64, 1]);
        let gap = sketch.binary(Sub, point, centre);
        let square = sketch.binary(Mul, gap, gap);
        let distance = sketch.reduce(ReduceOp::Sum, square);
        sketch.store(distance);
        let expected = table(count, centres, |i, j| {
            let [point, centre] = [i * width as usize, 7 + j * width as usize]
                .map(|at| &values[at..][..width as usize]);
            point.iter().zip(centre).map(|(a, b)| (a - b) * (a - b)).sum::<f32>()
        });
        assert_exact(&sketch, &expected);
    }
}

/// Its lines start at every alignment, or else are whole cache lines.
#[test]
fn an_output_that_is_larger_than_the_caches() {
    for (rows, columns) in [(5400, 701), (80_000, 48)] {
        let values = noise(rows * columns, 1);
        let mut sketch = Sketch::new(&[rows, columns], &[]);
        let (x, row) = (sketch.load_f32(&values, &[columns as i64, 1]), sketch.load(0, 0, &[0, 1]));
        let sum = sketch.binary(Add, x, row);
        sketch.store(sum);
        let expected = table(rows, columns, |i, j| values[i * columns as usize + j] + values[j]);
        let loaded = sketch.upload(&BACKENDS[0][1]);
        loaded.launch();
        assert!(read::<f32>(loaded.backend, &loaded.outputs[0], rows * columns) == expected);
    }
}
