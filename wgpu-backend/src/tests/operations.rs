//! Every exact operation on every type, against Rust's.

use warpweft_core::DType::{self, *};
use warpweft_core::kernel::{Instr, Level, Register};
use warpweft_core::{BinaryOp, UnaryOp};

use super::numbers::*;
use super::sketch::Sketch;

const REGISTERS: [DType; 7] = [Bool, I32, U32, I64, U64, F32, F64];

fn integer_binary(op: BinaryOp, dtype: DType, a: i128, b: i128) -> Option<i128> {
    use BinaryOp::*;
    let shift = (0..8 * dtype.size() as i128).contains(&b).then_some(b as u32);
    let square_and_multiply = |power: i128, bit: u32| {
        power.wrapping_mul(power).wrapping_mul(if b.unsigned_abs() >> bit & 1 == 1 { a } else { 1 })
    };
    Some(match op {
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        _ if dtype == Bool => return None,
        Add => a + b,
        Sub => a - b,
        Mul => a.wrapping_mul(b),
        Div => a.checked_div(b).unwrap_or(0),
        Rem => a.checked_rem(b).unwrap_or(0),
        Pow if b < 0 && a.abs() != 1 => 0,
        Pow => (0..64).rev().fold(1, square_and_multiply),
        Min => a.min(b),
        Max => a.max(b),
        Shl => shift.map_or(0, |count| a << count),
        Shr => a >> shift.unwrap_or(127),
        Philox => return None,
        Eq => (a == b).into(),
        Lt => (a < b).into(),
        Le => (a <= b).into(),
    })
}

fn float_binary(op: BinaryOp, dtype: DType, a: f64, b: f64) -> Option<f64> {
    use BinaryOp::*;
    Some(match op {
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        Div if dtype == F64 => a / b,
        Rem if dtype == F32 => a % b,
        Min | Max if a.is_nan() || b.is_nan() => f64::NAN,
        Min => a.min(b),
        Max => a.max(b),
        Eq => (a == b).into(),
        Lt => (a < b).into(),
        Le => (a <= b).into(),
        _ => return None,
    })
}

#[test]
fn binary_operations_are_exact() {
    use BinaryOp::*;
    let ops = [Add, Sub, Mul, Div, Rem, Pow, Min, Max, And, Or, Xor, Shl, Shr, Eq, Lt, Le];
    for (dtype, op) in REGISTERS.into_iter().flat_map(|dtype| ops.map(|op| (dtype, op))) {
        let result = if op.is_comparison() { Bool } else { dtype };
        let reference = |(&a, &b): (&u64, &u64)| match dtype.is_float() {
            true => {
                Some(from_float(result, float_binary(op, dtype, float(dtype, a), float(dtype, b))?))
            }
            false => Some(from_integer(
                result,
                integer_binary(op, dtype, integer(dtype, a), integer(dtype, b))?,
            )),
        };
        let mut values = awkward(dtype);
        // Which of two zeros is the lesser is left open, as in NumPy.
        values.retain(|&bits| !matches!(op, Min | Max) || bits == 0 || float(dtype, bits) != 0.0);
        let (a, b) = pairs(&values);
        let Some(expected) = a.iter().zip(&b).map(reference).collect() else { continue };
        let mut sketch = Sketch::new(&[a.len() as u64], &[]);
        let (a, b) = (sketch.load(dtype, &a, 0, &[1]), sketch.load(dtype, &b, 0, &[1]));
        let value = sketch.binary(op, a, b);
        sketch.store(value);
        sketch.expect(&format!("{op:?} of {dtype}"), &[expected]);
    }
}

#[test]
fn float_remainder_is_exact_at_any_exponents() {
    let [a, b] =
        [3, 4].map(|seed| Vec::from_iter(random(seed).take(20_000).map(|bits| bits >> 32)));
    let expected = a.iter().zip(&b).map(|(&a, &b)| from_float(F32, float(F32, a) % float(F32, b)));
    let mut sketch = Sketch::new(&[a.len() as u64], &[]);
    let operands = [&a, &b].map(|values| sketch.load(F32, values, 0, &[1]));
    let value = sketch.binary(BinaryOp::Rem, operands[0], operands[1]);
    sketch.store(value);
    sketch.expect("fmod", &[expected.collect()]);
}

fn unary(op: UnaryOp, dtype: DType, bits: u64) -> Option<u64> {
    use UnaryOp::*;
    let (whole, real) = (integer(dtype, bits), float(dtype, bits));
    Some(match (op, dtype.is_float()) {
        (Not, false) if dtype == Bool => 1 - bits,
        (Not, false) => from_integer(dtype, !whole),
        (Neg, false) if dtype != Bool => from_integer(dtype, -whole),
        (Abs, false) if dtype.is_signed_integer() => from_integer(dtype, whole.abs()),
        (IsNan, true) => real.is_nan().into(),
        (Neg, true) => from_float(dtype, -real),
        (Abs, true) => from_float(dtype, real.abs()),
        (Floor, true) => from_float(dtype, real.floor()),
        (Ceil, true) => from_float(dtype, real.ceil()),
        (Trunc, true) => from_float(dtype, real.trunc()),
        (Round, true) => from_float(dtype, real.round_ties_even()),
        (Sqrt, true) if dtype == F64 => from_float(dtype, real.sqrt()),
        _ => return None,
    })
}

#[test]
fn unary_operations_are_exact() {
    use UnaryOp::*;
    let ops = [Neg, Abs, Not, IsNan, Floor, Ceil, Trunc, Round, Sqrt];
    for (dtype, op) in REGISTERS.into_iter().flat_map(|dtype| ops.map(|op| (dtype, op))) {
        let values = awkward(dtype);
        let Some(expected) = values.iter().map(|&x| unary(op, dtype, x)).collect() else {
            continue;
        };
        let mut sketch = Sketch::new(&[values.len() as u64], &[]);
        let x = sketch.load(dtype, &values, 0, &[1]);
        let value = sketch.unary(op, x);
        sketch.store(value);
        sketch.expect(&format!("{op:?} of {dtype}"), &[expected]);
    }
}

fn converted(from: DType, to: DType, values: &[u64]) -> Vec<u64> {
    let convert = |&bits: &u64| match from.is_float() {
        true => from_float(to, float(from, bits)),
        false => from_integer(to, integer(from, bits)),
    };
    values.iter().map(convert).collect()
}

/// Runs one instruction on `values`, which are its operand 0, and stores it as `to`.
fn convert(instr: Instr, from: DType, to: DType, values: &[u64], expected: Vec<u64>) {
    let mut sketch = Sketch::new(&[values.len() as u64], &[]);
    sketch.load(from, values, 0, &[1]);
    let value = sketch.push(instr, Register::of(to), Level::Row);
    sketch.store_as(value, to);
    sketch.expect(&format!("{instr:?} of {from}"), &[expected]);
}

#[test]
fn casts_match_rust() {
    for (from, to) in REGISTERS.into_iter().flat_map(|from| REGISTERS.map(|to| (from, to))) {
        if from != to {
            let values = awkward(from);
            convert(Instr::Cast(0), from, to, &values, converted(from, to, &values));
        }
    }
}

#[test]
fn narrowing_wraps_and_rounds_to_even() {
    for narrow in [I8, U8, I16, U16, F16, BF16] {
        let wide = Register::of(narrow).dtype();
        // Every leading half, with low bits on and around the ties of both float types.
        let lows = [0, 0x0fff, 0x1000, 0x1001, 0x3000, 0x7fff, 0x8000, 0x8001, 0xf000];
        let values: Vec<u64> =
            (0..1 << 16).flat_map(|high| lows.map(|low| high << 16 | low)).collect();
        let expected = converted(narrow, wide, &converted(wide, narrow, &values));
        convert(Instr::Narrow(narrow, 0), wide, wide, &values, expected);
    }
}

#[test]
fn narrowing_an_f64_rounds_once() {
    let tie = 1.0 + 2f64.powi(-11);
    let values = [tie - 1e-12, tie, tie + 1e-12, 1e300, f64::NAN].map(f64::to_bits);
    let expected = [1.0, 1.0, 1.0 + 2f64.powi(-10), f64::INFINITY, f64::NAN].map(f64::to_bits);
    convert(Instr::Narrow(F16, 0), F64, F64, &values, expected.to_vec());
}

#[test]
fn bitcasts_keep_every_bit() {
    let casts = [(U16, F16), (F16, I16), (I16, BF16), (BF16, U16), (F32, I32), (U32, F32)];
    for (from, to) in casts.into_iter().chain([(I64, U64), (U64, F64), (F64, I64)]) {
        let values = if from.size() == 2 { Vec::from_iter(0..1 << 16) } else { awkward(from) };
        convert(Instr::Bitcast { from, to, value: 0 }, from, to, &values, values.clone());
    }
}

#[test]
fn scalars_and_constants_arrive_whole() {
    for dtype in REGISTERS {
        let (register, values) = (Register::of(dtype), awkward(dtype));
        let (first, second) = (values[values.len() - 1], values[values.len() / 2]);
        let mut sketch = Sketch::new(&[3], &[]);
        let condition = sketch.load(Bool, &[1, 0, 1], 0, &[1]);
        let on_true = sketch.scalar(register, first);
        let on_false = sketch.push(Instr::Constant { bits: second }, register, Level::Uniform);
        let value =
            sketch.push(Instr::Select { condition, on_true, on_false }, register, Level::Row);
        sketch.store(value);
        sketch.expect("select", &[vec![first, second, first]]);
    }
}

#[test]
fn a_value_does_not_cancel_itself() {
    let values = [f64::INFINITY, 0.0, 0.25].map(|x| from_float(F32, x));
    let mut sketch = Sketch::new(&[3], &[]);
    let x = sketch.load(F32, &values, 0, &[1]);
    let large = sketch.scalar(Register::F32, from_float(F32, 1e9));
    let sum = sketch.binary(BinaryOp::Add, x, large);
    for (op, a, b) in [(BinaryOp::Sub, x, x), (BinaryOp::Div, x, x), (BinaryOp::Sub, sum, large)] {
        let value = sketch.binary(op, a, b);
        sketch.store(value);
    }
    let expected = [[f64::NAN, 0.0, 0.0], [f64::NAN, f64::NAN, 1.0], [f64::INFINITY, 0.0, 0.0]];
    sketch.expect("cancelling", &expected.map(|row| row.map(|x| from_float(F32, x)).to_vec()));
}
