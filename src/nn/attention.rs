//! Scaled dot-product attention: two matrix products with a softmax between them.

use super::FloatType;
use crate::ops::{bad_argument, bad_shape};
use crate::scope::try_op;
use crate::{DType, ErrorKind, Result, Shape, Tensor, keep};

/// Settings for [`scaled_dot_product_attention_with`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct AttentionOptions {
    mask: Option<Tensor>,
    is_causal: bool,
    scale: Option<f64>,
}

impl AttentionOptions {
    /// Every query sees every key.
    pub fn new() -> Self {
        Self::default()
    }

    /// Booleans that are true where a query may see a key, or floats to add to the scores. It
    /// broadcasts to `[.., heads, queries, keys]`.
    #[doc(alias = "attn_mask")]
    pub fn mask(self, mask: impl Into<Tensor>) -> Self {
        Self { mask: Some(mask.into()), ..self }
    }

    /// Lets query `i` see only the keys up to `i`. A mask may hide more.
    pub fn is_causal(self, is_causal: bool) -> Self {
        Self { is_causal, ..self }
    }

    /// What to multiply the dot products by. The default is 1 over the root of their length.
    pub fn scale(self, scale: f64) -> Self {
        Self { scale: Some(scale), ..self }
    }
}

/// For each query, the mean of the values, weighted by the softmax of its dot products with the keys.
///
/// The shapes are `[.., heads, queries, features]`, `[.., heads, keys, features]` and
/// `[.., heads, keys, outputs]`, whose leading axes broadcast. With fewer heads of keys than of
/// queries, each serves a group of neighbouring query heads.
///
/// ```
/// # use warpweft::*;
/// let (keys, values) = ([[500.0f32], [-500.0]], [[7.0f32], [9.0]]);
/// let found = nn::scaled_dot_product_attention([[-1.0f32]], keys, values);
/// assert_eq!(found.to_vec::<f32>()?, [9.0]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
#[doc(alias = "attention", alias = "dot_product_attention", alias = "sdpa")]
pub fn scaled_dot_product_attention(
    query: impl Into<Tensor>,
    key: impl Into<Tensor>,
    value: impl Into<Tensor>,
) -> Tensor {
    scaled_dot_product_attention_with(query, key, value, AttentionOptions::new())
}

/// [`scaled_dot_product_attention`] with a mask or a scale. A query that sees no key gives zeros.
///
/// ```
/// # use warpweft::{*, nn::*};
/// let (x, values) = (Tensor::ones([2, 4]), [[7.0f32], [9.0]]);
/// let causal = AttentionOptions::new().is_causal(true);
/// assert_eq!(scaled_dot_product_attention_with(&x, &x, values, causal).to_vec::<f32>()?, [7.0, 8.0]);
/// # Ok::<(), Error>(())
/// ```
#[track_caller]
pub fn scaled_dot_product_attention_with(
    query: impl Into<Tensor>,
    key: impl Into<Tensor>,
    value: impl Into<Tensor>,
    options: AttentionOptions,
) -> Tensor {
    let operands = [query.into(), key.into(), value.into()];
    try_op("scaled_dot_product_attention", || {
        let float = FloatType::of(&operands)?;
        let [query, key, value] = operands.each_ref().map(|operand| float.widen(operand));
        let [features, keys] = check_shapes(&query.shape()?, &key.shape()?, &value.shape()?)?;
        let scale = options.scale.unwrap_or((features.max(1) as f64).sqrt().recip());
        if !scale.is_finite() {
            return Err(bad_argument("scale", scale, "finite"));
        }
        let mut scores = grouped_product(&query, &key.matrix_transpose())? * scale;
        let shape = scores.shape()?;
        if let Some(mask) = &options.mask {
            scores = match mask.dtype()? {
                DType::Bool => mask.broadcast_to(&shape).where_(scores, f64::NEG_INFINITY),
                dtype if dtype.is_float() => scores + float.widen(mask).broadcast_to(&shape),
                dtype => {
                    return Err(
                        ErrorKind::DType { dtype, needed: "a mask of booleans or floats" }.into()
                    );
                }
            };
        }
        if options.is_causal {
            let matrix = &shape[shape.len() - 2..];
            let is_seen = Tensor::col_index(matrix).less_equal(Tensor::row_index(matrix));
            scores = is_seen.where_(scores, f64::NEG_INFINITY);
        }
        let weights = if keys == 0 { scores } else { softmax_or_zeros(&scores) };
        float.round(&grouped_product(&weights, &value)?)
    })
}

/// The numbers of features and of keys.
fn check_shapes(query: &Shape, key: &Shape, value: &Shape) -> Result<[usize; 2]> {
    let matrix = |shape: &Shape| {
        let matrix = shape.last_chunk::<2>().copied();
        matrix.ok_or_else(|| bad_shape(shape, "an axis of positions and one of features"))
    };
    let ([_, features], [keys, key_features], [values, _]) =
        (matrix(query)?, matrix(key)?, matrix(value)?);
    if key_features != features {
        return Err(bad_shape(key, format!("keys with the queries' {features} features")));
    }
    if values != keys {
        return Err(bad_shape(value, format!("a value for each of the {keys} keys")));
    }
    let mut leading = Shape::new(&query[..query.len() - 2])?;
    for shape in [key, value] {
        let mut own = shape[..shape.len() - 2].to_vec();
        if let (Some(shared), Some(&heads)) = (own.last_mut(), leading.last())
            && is_grouped(heads, *shared)
        {
            *shared = heads;
        }
        let needed = || {
            format!(
                "leading axes that broadcast with {leading}, or heads that divide the last of them"
            )
        };
        leading = leading.broadcast(&Shape::new(&own)?).map_err(|_| bad_shape(shape, needed()))?;
    }
    Ok([features, keys])
}

fn is_grouped(heads: usize, shared: usize) -> bool {
    heads > shared && heads.is_multiple_of(shared)
}

/// A matrix product in which each head of `shared` serves a group of those of `own`. A group's
/// rows are stacked, so that its matrix is read once.
pub(crate) fn grouped_product(own: &Tensor, shared: &Tensor) -> Result<Tensor> {
    match (&own.shape()?[..], &shared.shape()?[..]) {
        (&[ref batch @ .., heads, rows, inner], &[.., groups, _, columns])
            if is_grouped(heads, groups) =>
        {
            let stacked = Vec::from_iter(batch.iter().map(|&length| length as u64).chain([
                groups as u64,
                (heads / groups) as u64 * rows as u64,
                inner as u64,
            ]));
            let product = own.reshape(stacked).matmul(shared);
            let shape = product.shape()?;
            Ok(product.reshape([&shape[..shape.len() - 3], &[heads, rows, columns]].concat()))
        }
        _ => Ok(own.matmul(shared)),
    }
}

/// The softmax of each row, or zeros for a row that is all -∞.
pub(crate) fn softmax_or_zeros(scores: &Tensor) -> Tensor {
    let peak = scores.max(keep(-1)).stop_gradient();
    let weights = (scores - peak.equal(f64::NEG_INFINITY).where_(0, &peak)).exp();
    // The peak's own weight is 1, so only such a row has a smaller sum.
    let total = weights.sum(keep(-1));
    &weights * total.less(1).where_(1, &total).reciprocal()
}
