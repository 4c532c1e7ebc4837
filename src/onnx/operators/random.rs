//! Operators that draw random numbers. Each node has a stream of its own, or that of its `seed`,
//! and each run of its graph takes the next key of that stream.

use super::call::{bad_node, required, to_length};
use super::{Attribute, Call, Lowered, Operator, operator};
use crate::operand::widened;
use crate::random::{Key, NormalOptions, UniformOptions, normal_with, uniform, uniform_with};
use crate::{DType, Result, Tensor};

pub const OPERATORS: &[Operator] = &[
    drawing("Bernoulli", 1, bernoulli).attributes(&["dtype", "seed"]),
    // Without `training_mode` it draws nothing.
    operator("Dropout", 3, dropout).attributes(&["ratio", "seed"]).shape_operands(&[2]).draws(),
    drawing("Multinomial", 1, multinomial).attributes(&["dtype", "sample_size", "seed"]),
    drawing("RandomNormal", 0, normal).attributes(&["dtype", "mean", "scale", "seed", "shape"]),
    drawing("RandomNormalLike", 1, normal).attributes(&["dtype", "mean", "scale", "seed"]),
    drawing("RandomUniform", 0, even).attributes(&["dtype", "high", "low", "seed", "shape"]),
    drawing("RandomUniformLike", 1, even).attributes(&["dtype", "high", "low", "seed"]),
];

const fn drawing(name: &'static str, inputs: usize, lower: fn(&Call) -> Lowered) -> Operator {
    operator(name, inputs, lower).type_attributes(&["dtype"]).draws()
}

/// Two inputs follow the node's own: the number of the run, and the number of the node.
fn key(call: &Call) -> Result<Key> {
    let [.., Some(run), Some(node)] = call.inputs[..] else {
        return Err(bad_node("an input is missing"));
    };
    let stream = match call.attributes.get("seed") {
        Some(&Attribute::Int(seed)) => Key::new(seed as u64),
        Some(&Attribute::Float(seed)) => Key::new(seed.to_bits().into()),
        Some(_) => return Err(bad_node("`seed` is not a number")),
        None => Key::new(u64::MAX).fold_in(&node.tensor),
    };
    Ok(stream.fold_in(&run.tensor))
}

/// The shape and type of a draw: those of the input, if the node has one of its own.
fn outline(call: &Call) -> Result<(Vec<usize>, DType)> {
    let (shape, dtype) = match call.inputs[..] {
        [Some(like), _, _] => (like.tensor.shape()?.to_vec(), like.tensor.dtype()?),
        _ => (required("shape", call.lengths("shape", usize::MAX)?)?, DType::F32),
    };
    Ok((shape, call.element_type("dtype")?.unwrap_or(dtype)))
}

fn normal(call: &Call) -> Lowered {
    let (shape, dtype) = outline(call)?;
    let draws = normal_with(&key(call)?, shape, NormalOptions::new().dtype(widened(dtype)));
    let (scale, mean) = (call.float("scale")?.unwrap_or(1.0), call.float("mean")?.unwrap_or(0.0));
    Ok(vec![(draws * scale + mean).astype(dtype)])
}

fn even(call: &Call) -> Lowered {
    let (shape, dtype) = outline(call)?;
    let (low, high) = (call.float("low")?.unwrap_or(0.0), call.float("high")?.unwrap_or(1.0));
    let options = UniformOptions::new().low(low.into()).high(high.into()).dtype(dtype);
    Ok(vec![uniform_with(&key(call)?, shape, options)])
}

fn bernoulli(call: &Call) -> Lowered {
    let (shape, dtype) = outline(call)?;
    Ok(vec![uniform(&key(call)?, shape).less(call.input(0)?).astype(dtype)])
}

/// A sample is the number of running totals of the probabilities that a uniform draw reaches.
fn multinomial(call: &Call) -> Lowered {
    let (logits, shape) = (call.input(0)?, call.input(0)?.shape()?);
    let [batch, (1..)] = *shape else {
        return Err(bad_node(format!("{shape} is not a batch of classes")));
    };
    let count = to_length("sample_size", call.int("sample_size")?.unwrap_or(1))?;
    let totals = logits.astype(widened(logits.dtype()?)).softmax(1).cumsum(1).expand_dims(1);
    let draws = uniform(&key(call)?, [batch, count, 1]) * totals.max(crate::keep(2));
    let dtype = call.element_type("dtype")?.unwrap_or(DType::I32);
    Ok(vec![totals.less_equal(draws).sum(2).astype(dtype)])
}

/// Before opset 10 the mask has the data's type.
fn dropout(call: &Call) -> Lowered {
    let x = call.input(0)?;
    let (shape, dtype) = (x.shape()?, x.dtype()?);
    if !call.truth(2)?.unwrap_or(false) {
        let mask = Tensor::ones_with(shape, if call.opset < 10 { dtype } else { DType::Bool });
        return Ok(vec![x.clone(), mask]);
    }
    let ratio = call.optional_input(1).map_or(0.5f32.into(), |ratio| ratio.reshape([0; 0]));
    let ratio = ratio.astype(widened(dtype));
    let is_kept = uniform(&key(call)?, shape).greater_equal(&ratio);
    Ok(vec![(x * &is_kept / (1 - ratio)).astype(dtype), is_kept])
}
