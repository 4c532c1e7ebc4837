//! Classification losses. The classes are on axis 1.

use super::call::bad_node;
use super::normalization::{in_floats, wide};
use super::{Call, Lowered, Operator, operator};
use crate::ops::indexing::take_labels;
use crate::scope::try_op;
use crate::{DType, Result, Tensor, nn};

const ATTRIBUTES: &[&str] = &["ignore_index", "reduction"];
const REDUCTIONS: &[(&str, &[&str])] = &[("reduction", &["mean", "none", "sum"])];

pub const OPERATORS: &[Operator] = &[
    operator("NegativeLogLikelihoodLoss", 3, |call| in_floats(call, |x| loss(call, x)))
        .attributes(ATTRIBUTES)
        .choices(REDUCTIONS),
    operator("SoftmaxCrossEntropyLoss", 3, cross_entropy)
        .attributes(ATTRIBUTES)
        .choices(REDUCTIONS),
];

fn cross_entropy(call: &Call) -> Lowered {
    let (scores, dtype) = (call.input(0)?, call.input(0)?.dtype()?);
    let logs = nn::log_softmax(wide(scores)?, 1);
    Ok(vec![loss(call, &logs)?.astype(dtype), logs.astype(dtype)])
}

/// The reduced loss, from the logarithms of the classes' probabilities.
fn loss(call: &Call, logs: &Tensor) -> Result<Tensor> {
    let (labels, shape) = (call.input(1)?, logs.shape()?);
    let own = labels.shape()?;
    if shape.len() < 2 || own[..] != [&shape[..1], &shape[2..]].concat() || shape[1] == 0 {
        return Err(bad_node(format!("labels of {own} do not fit scores of {shape}")));
    }
    let is_ignored = match call.int("ignore_index")? {
        Some(index) => labels.astype(DType::I64).equal(index),
        None => Tensor::full(&own, false),
    };
    let labels = is_ignored.where_(0, labels);
    let weights = match call.optional_input(2) {
        Some(weights) if weights.shape()? != [shape[1]] => {
            return Err(bad_node(format!("it needs a weight for each of {} classes", shape[1])));
        }
        Some(weights) => weights.astype(logs.dtype()?).take(&labels, 0),
        None => Tensor::ones_with(&own, logs.dtype()?),
    };
    let picked = try_op("loss", || take_labels(logs, 1, &labels.expand_dims(1))).squeeze(1);
    let losses = is_ignored.where_(0, -picked * &weights);
    Ok(match call.string("reduction")? {
        Some("none") => losses,
        Some("sum") => losses.sum(..),
        _ => losses.sum(..) / is_ignored.where_(0, weights).sum(..),
    })
}
