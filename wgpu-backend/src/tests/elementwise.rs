//! Loads, stores, positions and gathers, in each elementwise variant.

use warpweft_core::DType::{self, *};
use warpweft_core::kernel::{Binding, GatherAxis, Instr, Level, Register, ValueId};
use warpweft_core::{BinaryOp, ReduceOp};

use super::numbers::*;
use super::sketch::{Sketch, UNTOUCHED, row_major, validated};

#[test]
fn every_type_moves_through_every_layout() {
    // name, grid, whether it takes quads, offset and strides to read and to write, output length
    type Case = (&'static str, [u64; 2], bool, (i64, [i64; 2]), (i64, [i64; 2]), u64);
    let cases: [Case; 4] = [
        ("aligned piece", [3, 8], true, (4, [12, 1]), (8, [16, 1]), 53),
        ("broadcast", [5, 4], true, (1, [3, 0]), (0, [4, 1]), 20),
        ("reversed into a ragged piece", [3, 7], false, (40, [-9, -1]), (3, [10, 1]), 33),
        ("transposed", [5, 9], false, (0, [1, 5]), (0, [9, 1]), 45),
    ];
    let real = DType::ALL.iter().filter(|dtype| !dtype.is_complex());
    for (&dtype, case) in real.flat_map(|dtype| cases.map(|case| (dtype, case))) {
        let (name, grid, quads, from, to, len) = case;
        let values: Vec<u64> = (0..47).map(|n| from_integer(dtype, n % 7 * (23 - n))).collect();
        let mut sketch = Sketch::new(&grid, &[]);
        let value = sketch.load(dtype, &values, from.0, &from.1);
        sketch.store_at(value, Binding { dtype, len }, to.0, &to.1);
        assert_eq!(validated(&sketch.step).source().contains("four points"), quads, "{name}");

        let blank = u64::from_le_bytes([UNTOUCHED; 8]) >> (64 - 8 * dtype.size());
        let mut expected = vec![blank; len as usize];
        for (i, j) in (0..grid[0] as i64).flat_map(|i| (0..grid[1] as i64).map(move |j| (i, j))) {
            let at = |(offset, [a, b]): (i64, [i64; 2])| (offset + i * a + j * b) as usize;
            expected[at(to)] = values[at(from)];
        }
        sketch.expect(name, &[expected]);
    }
}

#[test]
fn large_grids_take_several_points_at_once_or_transposed_squares() {
    // a phrase of the variant's title, type, grid, strides to read
    let cases = [
        ("loads in flight", I32, [3, 701, 499], [400_000, 501, 1]),
        ("loads in flight", I32, [30_011, 7, 5], [37, 5, 1]),
        ("transposed squares", I32, [3, 333, 70], [30_000, 1, 335]),
        ("transposed squares", U8, [47, 45, 33], [1, -50, 2500]),
        ("transposed squares", Bool, [2, 16, 2050], [0, 1, 16]),
    ];
    for (variant, dtype, grid, strides) in cases {
        let (len, offset) = (grid.iter().product::<u64>(), 2501);
        let position = |n: u64| {
            let point = [n / grid[2] / grid[1], n / grid[2] % grid[1], n % grid[2]];
            (offset + (0..3).map(|axis| point[axis] as i64 * strides[axis]).sum::<i64>()) as usize
        };
        let stored = random(1).take(1 + (0..len).map(position).max().unwrap());
        let values = Vec::from_iter(stored.map(|n| from_integer(dtype, (n % 3 * (n % 80)).into())));
        let mut sketch = Sketch::new(&grid, &[]);
        let [x, y] = [0, 1].map(|back| sketch.load(dtype, &values, offset - back, &strides));
        let either = sketch.binary(BinaryOp::Xor, x, y);
        sketch.store_at(either, Binding { dtype, len: len + 5 }, 0, &row_major(&grid));
        assert!(validated(&sketch.step).source().contains(variant), "{grid:?}");

        let blank = u64::from_le_bytes([UNTOUCHED; 8]) >> (64 - 8 * dtype.size());
        let written = (0..len).map(position).map(|at| values[at] ^ values[at - 1]);
        sketch.expect(variant, &[written.chain([blank; 5]).collect()]);
    }
}

#[test]
fn a_grid_may_pass_65535_workgroups() {
    // A workgroup takes 1,024 points. They all store one value, to keep the output small.
    let len = 65_536 + 3;
    let mut sketch = Sketch::new(&[len - 1, 1024], &[]);
    let (access, level) = sketch.access(1, &[1, 0]);
    let position = sketch.push(Instr::Position { access }, Register::I32, level);
    sketch.store_at(position, Binding { dtype: I32, len }, 1, &[1, 0]);
    assert_eq!(validated(&sketch.step).dispatches[0].groups[1], 2);
    for outputs in sketch.run() {
        assert!(outputs[0].iter().copied().skip(1).eq(1..len));
    }
}

#[test]
fn positions_may_need_64_bits() {
    for columns in [3, 4] {
        let mut sketch = Sketch::new(&[2, columns], &[]);
        let (access, level) = sketch.access(-5, &[1 << 40, -3_000_000_000]);
        let position = sketch.push(Instr::Position { access }, Register::I64, level);
        sketch.store(position);
        let at = |n: i128| {
            -5 + ((n / i128::from(columns)) << 40) - n % i128::from(columns) * 3_000_000_000
        };
        let expected = (0..2 * i128::from(columns)).map(|n| from_integer(I64, at(n))).collect();
        sketch.expect("positions", &[expected]);
    }
}

const SITE: u64 = 7;

/// Picks rows of a table that has three rows of four bytes, numbered from 10.
fn gather(sketch: &mut Sketch, index: ValueId, strides: &[i64]) -> ValueId {
    let input = sketch.input(U8, &Vec::from_iter(10..22));
    let site = sketch.scalar(Register::U32, SITE);
    let (access, level) = sketch.access(0, strides);
    sketch.step.kernel.gather_axes.push(GatherAxis { length: 3, stride: 4 });
    sketch.push(Instr::Gather { input, access, axis: 0, index, site }, Register::U32, level)
}

#[test]
fn gathers_clamp_and_record_a_bad_index() {
    // type, indices, the rows that they give, status
    type Case = (DType, [i128; 3], [u64; 3], [u64; 4]);
    let cases: [Case; 4] = [
        (I32, [2, -3, -1], [2, 0, 2], [0; 4]),
        (I32, [0, 3, 1], [0, 2, 1], [SITE, 3, 0, 3]),
        (I32, [1, 1, -4], [1, 1, 0], [SITE, 0xffff_fffc, 0xffff_ffff, 3]),
        (I64, [1 << 32, -2, 0], [2, 1, 0], [SITE, 0, 1, 3]),
    ];
    for (dtype, indices, rows, status) in cases {
        let mut sketch = Sketch::new(&[3, 4], &[]);
        let index = sketch.load(dtype, &indices.map(|n| from_integer(dtype, n)), 0, &[1, 0]);
        let value = gather(&mut sketch, index, &[0, 1]);
        sketch.store_as(value, U8);
        let expected = rows.iter().flat_map(|row| 10 + 4 * row..14 + 4 * row).collect();
        sketch.expect("gather", &[expected, status.to_vec()]);
    }
}

#[test]
fn idle_lanes_record_no_fault() {
    // Lanes past the last row fold nothing, so their index is -1 - 3, which is out of range.
    let mut sketch = Sketch::new(&[1], &[4]);
    let x = sketch.load(U32, &[1, 2, 3, 9], 0, &[0, 1]);
    let best = sketch.reduce(ReduceOp::ArgMax, x);
    let three = sketch.push(Instr::Constant { bits: 3 }, Register::I32, Level::Uniform);
    let index = sketch.binary(BinaryOp::Sub, best, three);
    let picked = gather(&mut sketch, index, &[0, 0]);
    let sum = sketch.binary(BinaryOp::Add, x, picked);
    sketch.store(sum);
    sketch.expect("gather after argmax", &[vec![11, 12, 13, 19], vec![0; 4]]);
}
