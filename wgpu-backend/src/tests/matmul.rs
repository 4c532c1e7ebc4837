//! Matrix products in each variant, on small whole numbers so that results are exact.

use warpweft_core::DType::{self, *};
use warpweft_core::kernel::{Access, Binding, Instr, Level, Matmul, Operand, Register, Store};
use warpweft_core::{Band, BinaryOp};

use super::numbers::*;
use super::sketch::{Sketch, UNTOUCHED, assert_same, row_major, validated};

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

#[derive(Clone, Copy, Debug)]
struct Case {
    dtype: DType,
    stored: [DType; 2],
    batch: &'static [u64],
    /// m, k and n.
    sizes: [u64; 3],
    layouts: [Layout; 2],
    conjugate: [bool; 2],
    bands: [Band; 2],
    wanted: Band,
    /// A few entries are infinite or NaN.
    is_poisoned: bool,
}

impl Case {
    fn new(stored: DType, batch: &'static [u64], sizes: [u64; 3], layouts: [Layout; 2]) -> Case {
        Case {
            dtype: if stored.is_complex() { stored } else { Register::of(stored).dtype() },
            stored: [stored.real(); 2],
            batch,
            sizes,
            layouts,
            conjugate: [false; 2],
            bands: [Band::FULL; 2],
            wanted: Band::FULL,
            is_poisoned: false,
        }
    }

    /// Adds an operand, and returns it with its elements in row-major order.
    fn operand(self, side: usize, sketch: &mut Sketch) -> (Operand, Vec<[f64; 2]>) {
        let (rows, columns) = (self.sizes[side], self.sizes[side + 1]);
        let (stored, extent, band) = (self.stored[side], self.dtype.extent(), self.bands[side]);
        let lengths = [self.batch, &[rows, columns]].concat();
        let count: u64 = lengths.iter().product();
        let value = |bits: u64| match bits % 1999 {
            _ if stored.size() == 1 => bits & 0xff,
            rare @ 0..3 if self.is_poisoned => from_float(stored, (rare as f64 - 1.0) / 0.0),
            _ => from_integer(stored, (bits % 4).into()),
        };
        let mut values =
            Vec::from_iter(random(1 + side as u64).take(count as usize * extent).map(value));
        let mut access = access(self.layouts[side], self.batch, rows, columns);
        access.offset *= extent as i64;
        access.strides.iter_mut().for_each(|stride| *stride *= extent as i64);
        let element = |at: u64| {
            let step = |(rest, position): (u64, i64), (length, stride): (&u64, &i64)| {
                (rest / length, position + (rest % length) as i64 * stride)
            };
            let (_, position) =
                lengths.iter().zip(&access.strides).rfold((at, access.offset), step);
            let parts = &mut values[position as usize..][..extent];
            if !band.contains(at / columns % rows, at % columns) {
                parts.fill(0);
            }
            let imaginary = float(stored, parts[extent - 1]);
            [float(stored, parts[0]), if self.conjugate[side] { -imaginary } else { imaginary }]
        };
        let elements = (0..count).map(element).collect();
        let input = sketch.input(stored, &values);
        (
            Operand { input, access, conjugate: self.conjugate[side], constant: false, band },
            elements,
        )
    }

    /// Checks `lhs @ rhs + bias`. Returns the first line of the shader, and the dispatches.
    #[track_caller]
    fn check(self) -> (String, usize) {
        let Case { dtype, sizes: [m, k, n], wanted, .. } = self;
        let (count, wide, extent) =
            (self.batch.iter().product::<u64>(), dtype.real(), dtype.extent());
        let mut sketch = Sketch::new(&[count * m, n], &[]);
        let [(lhs, left), (rhs, right)] = [0, 1].map(|side| self.operand(side, &mut sketch));
        let bias = small(wide, 3, n);
        let added = sketch.load(wide, &bias, 0, &[0, 1]);
        sketch
            .step
            .kernel
            .outputs
            .push(Binding { dtype: wide, len: count * m * n * extent as u64 });
        for part in 0..extent {
            let product = sketch.push(Instr::Product { part }, Register::of(dtype), Level::Row);
            let value = sketch.binary(BinaryOp::Add, product, added);
            let (access, level) =
                sketch.access(part as i64, &[n, 1].map(|it| it as i64 * extent as i64));
            sketch.step.kernel.program.stores.push(Store { value, output: 0, access, level });
        }
        let result = |at: u64, part: usize| {
            let (matrix, i, j) = (at / (m * n), at / n % m, at % n);
            let terms = (0..k).filter(|&p| lhs.band.contains(i, p) && rhs.band.contains(p, j));
            let term = |p: u64| {
                let [a, b] = left[((matrix * m + i) * k + p) as usize];
                let [c, d] = right[((matrix * k + p) * n + j) as usize];
                if dtype.is_complex() { [a * c - b * d, a * d + b * c][part] } else { a * c }
            };
            terms.map(term).fold(float(wide, bias[j as usize]), |sum, term| sum + term)
        };
        let places = (0..count * m * n).flat_map(|at| (0..extent).map(move |part| (at, part)));
        let expected = Vec::from_iter(places.map(|(at, part)| from_float(wide, result(at, part))));

        let batch = self.batch.to_vec();
        sketch.step.matmul =
            Some(Matmul { dtype, batch, m, k, n, lhs, rhs, convolution: None, wanted });
        let shader = validated(&sketch.step);
        let title = shader.source().lines().next().unwrap().to_owned();
        let mut runs = sketch.run();
        if title.contains("tiles of 128") {
            runs.extend(sketch.run_without_subgroups());
        }
        for mut outputs in runs {
            for (at, got) in outputs[0].iter_mut().enumerate() {
                let element = (at / extent) as u64;
                if !wanted.contains(element / n % m, element % n) {
                    assert_ne!(
                        *got as u32,
                        u32::from_le_bytes([UNTOUCHED; 4]),
                        "{self:?}: no epilogue ran at {at}"
                    );
                    *got = expected[at];
                }
            }
            assert_same(&format!("{self:?}"), wide, &outputs[0], &expected);
        }
        (title, shader.dispatches.len())
    }
}

#[test]
fn every_variant_in_every_layout() {
    // batch, [m, k, n], a phrase of the variant's title, dispatches
    let cases: [(&'static [u64], [u64; 3], &str, usize); 13] = [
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
            let (title, made) = Case::new(F32, batch, sizes, layouts).check();
            assert!(title.contains(variant), "{sizes:?}: {title}");
            assert_eq!(made, dispatches, "{sizes:?}, {layouts:?}");
        }
    }
}

#[test]
fn every_type_tiled_and_as_dot_products() {
    let alike = DType::ALL.iter().filter(|&&dtype| dtype != Bool).map(|&it| (it, [it.real(); 2]));
    for (dtype, stored) in alike.chain([(I32, [U8, I8]), (F32, [BF16, F16])]) {
        Case { stored, ..Case::new(dtype, &[], [19, 1030, 21], [Plain, Transposed]) }.check();
        Case { stored, ..Case::new(dtype, &[], [19, 36, 1], [Plain, Plain]) }.check();
    }
}

#[test]
fn either_complex_operand_may_be_conjugated_in_every_variant() {
    let cases: [(&'static [u64], _, _); 4] = [
        (&[2], [70, 19, 37], "tiles of 64"),
        (&[2], [20, 700, 35], "tiles of 64"),
        (&[], [1020, 3, 510], "tiles of 128"),
        (&[], [1, 70_000, 3], "reduction"),
    ];
    for (batch, sizes, variant) in cases {
        for conjugate in [[true, false], [false, true], [true, true]] {
            let case = Case::new(Complex64, batch, sizes, [Transposed, Reversed]);
            let (title, _) = Case { conjugate, ..case }.check();
            assert!(title.contains(variant), "{sizes:?}: {title}");
        }
    }
}

#[test]
fn what_is_outside_a_band_adds_nothing_even_against_an_infinity() {
    let band = |lowest, highest| Band { lowest, highest };
    let (full, lower, upper) = (Band::FULL, Band::LOWER, Band::LOWER.mirrored());
    let structures = [
        ([lower, full], full),
        ([full, upper], full),
        ([lower, lower], full),
        ([band(-3, 101), band(-90, -7)], full),
        ([band(0, 0), band(1, 2)], full),
        ([Band::EMPTY, full], full),
        ([upper, full], band(5, 40)),
    ];
    for (bands, wanted) in structures {
        let case = |stored, batch, sizes| Case {
            bands,
            wanted,
            is_poisoned: true,
            ..Case::new(stored, batch, sizes, [Plain, Transposed])
        };
        case(F32, &[2], [131, 141, 137]).check();
        Case { is_poisoned: false, ..case(F32, &[2], [131, 141, 137]) }.check();
        assert_eq!(case(F32, &[], [20, 1100, 70]).check().1, 2, "k is split");
        Case { conjugate: [true, false], ..case(Complex64, &[], [131, 141, 75]) }.check();
        case(I8, &[], [131, 141, 75]).check();
        case(F32, &[], [300, 300, 1]).check();
        case(Complex64, &[900], [3, 4, 3]).check();
    }
    Case { wanted: lower, ..Case::new(F32, &[], [200, 9, 200], [Plain, Transposed]) }.check();
    for (dtype, n) in [(F32, 250), (Complex64, 125)] {
        let case = Case::new(dtype, &[16], [250, 70, n], [Plain; 2]);
        let (title, _) = Case { bands: [band(-130, 3), upper], is_poisoned: true, ..case }.check();
        assert!(title.contains("tiles of 128"), "{title}");
    }
}

#[test]
fn bands_are_parameters() {
    let source = |bands| {
        let mut sketch = Sketch::new(&[70 * 70], &[]);
        let case = Case { bands, ..Case::new(F32, &[], [70; 3], [Plain; 2]) };
        let [lhs, rhs] = [0, 1].map(|side| case.operand(side, &mut sketch).0);
        let (batch, [m, k, n], wanted) = (vec![], case.sizes, case.wanted);
        sketch.step.matmul =
            Some(Matmul { dtype: F32, batch, m, k, n, lhs, rhs, convolution: None, wanted });
        let product = sketch.push(Instr::Product { part: 0 }, Register::F32, Level::Row);
        sketch.store(product);
        validated(&sketch.step).source()
    };
    let narrow = Band { lowest: -2, highest: 5 };
    assert_eq!(source([Band::LOWER, Band::FULL]), source([narrow, Band::LOWER.mirrored()]));
}
