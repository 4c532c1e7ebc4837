//! Matrix products by each method, against a plain `f64` loop.

use super::*;

/// Batch, m, k, n.
const SHAPES: &[[u64; 4]] = &[
    [1, 1, 70_000, 1],
    [1, 300, 65, 1],
    [1, 1, 65, 300],
    [3001, 2, 2, 2],
    [1, 9, 8, 7],
    [41, 16, 30, 18],
    [2, 67, 300, 130],
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum View {
    Dense,
    Transposed,
    Reversed,
    /// One row for the whole batch.
    Broadcast,
}

impl View {
    fn access(self, [batch, rows, columns]: [u64; 3]) -> Access {
        let [batch, rows, columns] = [batch, rows, columns].map(|length| length as i64);
        let (offset, strides) = match self {
            View::Dense => (0, [rows * columns, columns, 1]),
            View::Transposed => (0, [rows * columns, 1, rows]),
            View::Reversed => (batch * rows * columns - 1, [-rows * columns, -columns, -1]),
            View::Broadcast => (0, [0, 0, 1]),
        };
        Access { offset, strides: strides[..].into() }
    }
}

/// A product of small integers, which every type computes exactly, and its elements.
fn product(dtype: DType, shape: [u64; 4], views: [View; 2], kept: &[u64]) -> (Sketch, Vec<f64>) {
    let [batch, m, k, n] = shape;
    let mut sketch = Sketch::new(kept, &[]);
    let [(lhs, a), (rhs, b)] = [(0, [batch, m, k]), (1, [batch, k, n])].map(|(side, lengths)| {
        let values: Vec<f32> = noise(lengths.iter().product(), side as u64)
            .iter()
            .map(|x| (x * 4.0).round())
            .collect();
        let each = values.iter().copied();
        let input = match dtype {
            DType::F16 => sketch.input(dtype, &Vec::from_iter(each.map(half::f16::from_f32))),
            DType::F64 => sketch.input(dtype, &Vec::from_iter(each.map(f64::from))),
            DType::I8 => sketch.input(dtype, &Vec::from_iter(each.map(|x| x as i8))),
            _ => sketch.input(dtype, &values),
        };
        (
            Operand {
                input,
                access: views[side].access(lengths),
                conjugate: false,
                constant: false,
                band: warpweft_core::Band::FULL,
            },
            values,
        )
    });
    let at = |operand: &Operand, values: &[f32], [x, y, z]: [usize; 3]| {
        let Access { offset, strides } = &operand.access;
        let position =
            offset + strides[0] * x as i64 + strides[1] * y as i64 + strides[2] * z as i64;
        f64::from(values[position as usize])
    };
    let expected = table(batch * m, n, |row, j| {
        let (matrix, i) = (row / m as usize, row % m as usize);
        (0..k as usize).map(|p| at(&lhs, &a, [matrix, i, p]) * at(&rhs, &b, [matrix, p, j])).sum()
    });
    sketch.step.matmul = Some(Matmul {
        dtype: Register::of(dtype).dtype(),
        batch: vec![batch],
        m,
        k,
        n,
        lhs,
        rhs,
        convolution: None,
        wanted: warpweft_core::Band::FULL,
    });
    sketch.push(Instr::Product { part: 0 }, Register::of(dtype), Level::Row);
    (sketch, expected)
}

#[test]
fn operands_may_have_any_strides_and_type() {
    use View::*;
    let cases = [
        (DType::F32, [Dense, Dense]),
        (DType::F32, [Transposed, Transposed]),
        (DType::F32, [Reversed, Broadcast]),
        (DType::F32, [Broadcast, Reversed]),
        (DType::F16, [Transposed, Broadcast]),
        (DType::F64, [Reversed, Transposed]),
        (DType::F64, [Broadcast, Broadcast]),
        (DType::I8, [Dense, Transposed]),
    ];
    for &shape @ [batch, m, _, n] in SHAPES {
        for (dtype, views) in cases {
            let (mut sketch, expected) = product(dtype, shape, views, &[batch * m * n]);
            let result = match sketch.register(0) {
                Register::F32 => 0,
                _ => sketch.push(Instr::Cast(0), Register::F32, Level::Row),
            };
            sketch.store(result);
            for got in sketch.run() {
                assert_close(&format!("{dtype} {shape:?} {views:?}"), &got, &expected, 0.0);
            }
        }
    }
}

#[test]
fn an_epilogue_may_divide_the_product_into_other_axes() {
    // The first two refine the product's axes, and the others cut across them.
    for [rows, columns] in [[2 * 70, 132], [2 * 70 * 4, 33], [2 * 132, 70], [3, 6160]] {
        let (mut sketch, plain) =
            product(DType::F32, [2, 70, 40, 132], [View::Dense; 2], &[rows, columns]);
        let bias = table(1, columns, |_, j| j as f32);
        let loaded = sketch.load_f32(&bias, &[0, 1]);
        let sum = sketch.binary(BinaryOp::Add, 0, loaded);
        sketch.store_as(DType::F32, sum, &[1, rows as i64]);
        let expected = table(columns, rows, |j, i| plain[i * columns as usize + j] + j as f64);
        sketch.assert_gives(&expected, 0.0);
    }
}

#[test]
fn a_constant_operand_gives_the_same_product_once_packed() {
    for (dtype, view) in [(DType::F32, View::Transposed), (DType::F16, View::Dense)] {
        let (mut sketch, expected) =
            product(dtype, [2, 67, 300, 130], [View::Dense, view], &[17_420]);
        sketch.step.matmul.as_mut().unwrap().rhs.constant = true;
        sketch.store(0);
        let loaded = sketch.upload(&BACKENDS[0][1]);
        for _ in 0..2 {
            loaded.launch();
            assert_close(
                "packed",
                &read(loaded.backend, &loaded.outputs[0], 17_420),
                &expected,
                0.0,
            );
        }
        assert!(!crate::memory::CpuBuffer::of(&loaded.inputs[1]).unwrap().packed.is_empty());
    }
}

#[test]
fn workers_of_another_pool_may_dispatch_at_once() {
    use rayon::prelude::*;
    let (mut sketch, expected) =
        product(DType::F32, [1, 200, 64, 200], [View::Dense; 2], &[40_000]);
    sketch.store(0);
    let callers = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    callers.install(|| (0..8).into_par_iter().for_each(|_| sketch.assert_gives(&expected, 0.0)));
}
