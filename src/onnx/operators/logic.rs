//! Comparisons, and operators on truth values and bits.

use super::call::required;
use super::elementwise::{binary, unary};
use super::{Call, Lowered, Operator, operator};
use crate::Tensor;

pub const OPERATORS: &[Operator] = &[
    operator("And", 2, |call| binary(call, |a, b| a.logical_and(b))),
    operator("BitShift", 2, bit_shift)
        .attributes(&["direction"])
        .choices(&[("direction", &["LEFT", "RIGHT"])]),
    operator("BitwiseAnd", 2, |call| binary(call, |a, b| a & b)),
    operator("BitwiseNot", 1, |call| unary(call, Tensor::bitwise_invert)),
    operator("BitwiseOr", 2, |call| binary(call, |a, b| a | b)),
    operator("BitwiseXor", 2, |call| binary(call, |a, b| a ^ b)),
    operator("Equal", 2, |call| binary(call, |a, b| a.equal(b))),
    operator("Greater", 2, |call| binary(call, |a, b| a.greater(b))),
    operator("GreaterOrEqual", 2, |call| binary(call, |a, b| a.greater_equal(b))),
    operator("IsInf", 1, is_inf).attributes(&["detect_negative", "detect_positive"]),
    operator("IsNaN", 1, |call| Ok(vec![call.input(0)?.isnan()])),
    operator("Less", 2, |call| binary(call, |a, b| a.less(b))),
    operator("LessOrEqual", 2, |call| binary(call, |a, b| a.less_equal(b))),
    operator("Not", 1, |call| unary(call, Tensor::logical_not)),
    operator("Or", 2, |call| binary(call, |a, b| a.logical_or(b))),
    operator("Where", 3, select),
    operator("Xor", 2, |call| binary(call, |a, b| a.logical_xor(b))),
];

fn bit_shift(call: &Call) -> Lowered {
    match required("direction", call.string("direction")?)? {
        "LEFT" => binary(call, |a, b| a.bitwise_left_shift(b)),
        _ => binary(call, |a, b| a.bitwise_right_shift(b)),
    }
}

fn is_inf(call: &Call) -> Lowered {
    let x = call.input(0)?;
    let negative = call.flag("detect_negative", true)?;
    let positive = call.flag("detect_positive", true)?;
    Ok(vec![x.isinf() & x.signbit().where_(negative, positive)])
}

fn select(call: &Call) -> Lowered {
    let (on_true, on_false) = call.alike(1, 2)?;
    Ok(vec![call.input(0)?.where_(on_true, on_false)])
}
