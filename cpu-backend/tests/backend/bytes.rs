//! Work on bytes, which stays in 8 bits where it can, against the same work in 32.

use BinaryOp::*;

use super::*;

const COMPARISONS: [BinaryOp; 3] = [Eq, Lt, Le];

fn in_32_bits(op: BinaryOp, a: i32, b: i32) -> i32 {
    match op {
        Add => a + b,
        Sub => a - b,
        Min => a.min(b),
        Max => a.max(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Eq => (a == b).into(),
        Lt => (a < b).into(),
        _ => (a <= b).into(),
    }
}

/// Every byte, as an `i32`, along one axis of a grid.
fn every_byte(sketch: &mut Sketch, dtype: DType, strides: &[i64]) -> ValueId {
    let input = sketch.input(dtype, &Vec::from_iter(0..=u8::MAX));
    let x = sketch.load(input, 0, strides);
    if dtype == DType::U8 { sketch.push(Instr::Cast(x), Register::I32, Level::Row) } else { x }
}

fn value_of(dtype: DType, byte: usize) -> i32 {
    if dtype == DType::U8 { byte as i32 } else { (byte as i8).into() }
}

/// The operation's result, as an `i32`.
fn apply(sketch: &mut Sketch, op: BinaryOp, a: ValueId, b: ValueId) -> ValueId {
    if !op.is_comparison() {
        return sketch.binary(op, a, b);
    }
    let holds = sketch.push(Instr::Binary(op, a, b), Register::Bool, Level::Row);
    sketch.push(Instr::Cast(holds), Register::I32, Level::Row)
}

#[test]
fn each_pair_of_bytes() {
    for (dtype, op) in [DType::U8, DType::I8]
        .into_iter()
        .flat_map(|dtype| [Add, Sub, Min, Max, And, Or, Xor, Eq, Lt, Le].map(|op| (dtype, op)))
    {
        let mut sketch = Sketch::new(&[256, 256], &[]);
        let (a, b) =
            (every_byte(&mut sketch, dtype, &[1, 0]), every_byte(&mut sketch, DType::U8, &[0, 1]));
        let result = apply(&mut sketch, op, a, b);
        // A result that has left the range of a byte must not be compared as one.
        let condition = sketch.push(Instr::Binary(Lt, result, b), Register::Bool, Level::Row);
        let select = Instr::Select { condition, on_true: result, on_false: a };
        let chosen = sketch.push(select, Register::I32, Level::Row);
        let wrapped = sketch.push(Instr::Narrow(DType::I8, chosen), Register::I32, Level::Row);
        sketch.store_as(DType::I8, wrapped, &[256, 1]);
        let expected = table(256, 256, |a, b| {
            let (a, b) = (value_of(dtype, a), b as i32);
            (if in_32_bits(op, a, b) < b { in_32_bits(op, a, b) } else { a }) as i8
        });
        assert!(sketch.run::<i8>().iter().all(|got| *got == expected), "{dtype} {op:?}");
    }
}

#[test]
fn bytes_compared_with_a_number_of_any_size() {
    for (op, number) in COMPARISONS
        .into_iter()
        .flat_map(|op| [-256, -1, 0, 3, 255, 256, 259].map(|number: i32| (op, number)))
    {
        for is_first in [false, true] {
            let mut sketch = Sketch::new(&[256], &[]);
            let x = every_byte(&mut sketch, DType::U8, &[1]);
            let constant = Instr::Constant { bits: number.cast_unsigned().into() };
            let constant = sketch.push(constant, Register::I32, Level::Uniform);
            let (a, b) = if is_first { (constant, x) } else { (x, constant) };
            let result = apply(&mut sketch, op, a, b);
            sketch.store(result);
            let expected = Vec::from_iter((0..256).map(|x| match is_first {
                true => in_32_bits(op, number, x),
                false => in_32_bits(op, x, number),
            }));
            assert!(sketch.run::<i32>().iter().all(|got| *got == expected), "{op:?} {number}");
        }
    }
}

/// Each comparison has the running value on either side, and the lines leave gaps between them.
#[test]
fn a_chain_on_bytes_at_every_line_length() {
    let values = Vec::from_iter(noise(4000, 1).iter().map(|x| (x * 4.0) as i8 as u8));
    for columns in (1..70).chain([127, 255, 256, 300, 511, 512, 577, 700, 1021]) {
        let mut sketch = Sketch::new(&[3, columns], &[]);
        let input = sketch.input(DType::U8, &values);
        let [a, b, c] = [0, 1, 9].map(|offset| sketch.load(input, offset, &[1100, 1]));
        let mut total = c;
        for (op, is_first) in COMPARISONS.into_iter().flat_map(|op| [(op, false), (op, true)]) {
            let gap = sketch.binary(Sub, a, total);
            let gap = sketch.push(Instr::Narrow(DType::U8, gap), Register::U32, Level::Row);
            let (x, y) = if is_first { (gap, b) } else { (b, gap) };
            let holds = sketch.push(Instr::Binary(op, x, y), Register::Bool, Level::Row);
            let holds = sketch.push(Instr::Cast(holds), Register::U32, Level::Row);
            total = sketch.binary(Add, total, holds);
        }
        sketch.store_as(DType::U8, total, &[columns as i64, 1]);
        let expected = table(3, columns, |i, j| {
            let [a, b, c] = [0, 1, 9].map(|offset| i32::from(values[1100 * i + j + offset]));
            let step = |total: i32, op, is_first| match (a - total) & 255 {
                gap if is_first => total + in_32_bits(op, gap, b),
                gap => total + in_32_bits(op, b, gap),
            };
            COMPARISONS.into_iter().fold(c, |total, op| step(step(total, op, false), op, true))
                as u8
        });
        assert!(sketch.run::<u8>().iter().all(|got| *got == expected), "{columns}");
    }
}
