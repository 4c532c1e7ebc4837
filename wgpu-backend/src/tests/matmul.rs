//! Matrix products in each variant, on small whole numbers so that results are exact.

use warpweft_core::BinaryOp;
use warpweft_core::DType::{self, *};
use warpweft_core::kernel::{Access, Instr, Level, Matmul, Operand, Register};

use super::numbers::*;
use super::sketch::{Sketch, row_major, validated};

#[derive(Clone, Copy, Debug)]
enum Layout {
    Plain,
    Transposed,
    /// Backwards along every axis, and shared by the first batch axis.
    Reversed,
}
use Layout::*;

fn access(layout: Layout, batch: &[u64], rows: u64, columns: u64) -> Access {
    let lengths = [batch, &[rows, columns]].concat();
    let (mut offset, mut strides) = (0, row_major(&lengths));
    match layout {
        Plain => {}
        Transposed => strides[batch.len()..].copy_from_slice(&[1, rows as i64]),
        Reversed => {
            offset = lengths.iter().product::<u64>() as i64 - 1;
            strides.iter_mut().for_each(|stride| *stride = -*stride);
            strides[..batch.len().min(1)].fill(0);
        }
    }
    Access { offset, strides: strides.into() }
}

/// Checks `lhs @ rhs + bias`. Returns the first line of the shader, and the dispatches.
fn check(
    dtype: DType,
    batch: &[u64],
    [m, k, n]: [u64; 3],
    layouts: [Layout; 2],
) -> (String, usize) {
    let count: u64 = batch.iter().product();
    let register = Register::of(dtype);
    let wide = register.dtype();
    let (a, b) = (small(dtype, 1, count * m * k), small(dtype, 2, count * k * n));
    let (a_access, b_access) = (access(layouts[0], batch, m, k), access(layouts[1], batch, k, n));
    let bias = small(wide, 3, n);

    let mut sketch = Sketch::new(&[count * m, n], &[]);
    let [lhs, rhs] = [(&a, &a_access), (&b, &b_access)].map(|(values, access)| Operand {
        band: warpweft_core::Band::FULL,
        input: sketch.input(dtype, values),
        access: access.clone(),
        conjugate: false,
        constant: false,
    });
    sketch.step.matmul = Some(Matmul {
        dtype: register.dtype(),
        batch: batch.to_vec(),
        m,
        k,
        n,
        lhs,
        rhs,
        convolution: None,
        wanted: warpweft_core::Band::FULL,
    });
    let product = sketch.push(Instr::Product { part: 0 }, register, Level::Row);
    let added = sketch.load(wide, &bias, 0, &[0, 1]);
    let sum = sketch.binary(BinaryOp::Add, product, added);
    sketch.store(sum);

    let element = |values: &[u64], access: &Access, mut matrix: u64, row: u64, column: u64| {
        let strides = &access.strides;
        let mut at = access.offset
            + row as i64 * strides[batch.len()]
            + column as i64 * strides[batch.len() + 1];
        for (axis, length) in batch.iter().enumerate().rev() {
            at += (matrix % length) as i64 * strides[axis];
            matrix /= length;
        }
        float(dtype, values[at as usize])
    };
    let expected = (0..count * m * n).map(|at| {
        let (matrix, i, j) = (at / (m * n), at / n % m, at % n);
        let term = |p| element(&a, &a_access, matrix, i, p) * element(&b, &b_access, matrix, p, j);
        from_float(wide, (0..k).map(term).sum::<f64>() + float(wide, bias[j as usize]))
    });
    sketch.expect(&format!("{batch:?} of {m} x {k} x {n}, {layouts:?}"), &[expected.collect()]);
    let shader = validated(&sketch.step);
    (shader.source().lines().next().unwrap().to_owned(), shader.dispatches.len())
}

#[test]
fn every_variant_in_every_layout() {
    // batch, [m, k, n], a phrase of the variant's title, dispatches
    let cases: [(&[u64], [u64; 3], &str, usize); 13] = [
        (&[], [64, 16, 64], "tiles of 64", 1),
        (&[], [650, 37, 70], "tiles of 64", 1),
        (&[2, 3], [17, 1, 65], "tiles of 64", 1),
        (&[], [20, 1100, 70], "tiles of 64", 2),
        (&[2], [5, 70_001, 17], "tiles of 64", 2),
        (&[], [1150, 19, 1020], "tiles of 128", 1),
        (&[], [300, 64, 1], "reduction", 1),
        (&[], [1, 65, 300], "reduction", 1),
        (&[], [1, 70_000, 40], "reduction", 2),
        (&[], [1, 200_000, 1], "reduction", 2),
        (&[], [1, 1, 1], "reduction", 1),
        (&[3], [100, 7, 3], "reduction", 1),
        (&[70_001], [2, 2, 2], "reduction", 1),
    ];
    for (batch, sizes, variant, dispatches) in cases {
        for layouts in [[Plain, Plain], [Transposed, Reversed], [Reversed, Transposed]] {
            let (title, made) = check(F32, batch, sizes, layouts);
            assert!(title.contains(variant), "{sizes:?}: {title}");
            assert_eq!(made, dispatches, "{sizes:?}, {layouts:?}");
        }
    }
}

#[test]
fn every_type_tiled_and_as_dot_products() {
    for &dtype in DType::ALL.iter().filter(|&&dtype| dtype != Bool && !dtype.is_complex()) {
        check(dtype, &[], [19, 1030, 21], [Plain, Transposed]);
        check(dtype, &[], [19, 36, 1], [Plain, Plain]);
    }
}
