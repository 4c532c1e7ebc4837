//! Softmax attention and rotary embeddings, on `[batch, heads, positions, features]`.

use super::call::{bad_node, to_length};
use super::convolution::count;
use super::normalization::{at_least, wide};
use super::recurrent::{lengths, shaped};
use super::{Call, Lowered, Operator, operator};
use crate::nn::{grouped_product, softmax_or_zeros};
use crate::{DType, Number, PadOptions, Result, Tensor, s};

pub const OPERATORS: &[Operator] = &[
    operator("Attention", 7, attention)
        .attributes(&[
            "is_causal",
            "kv_num_heads",
            "left_window_size",
            "q_num_heads",
            "qk_matmul_output_mode",
            "right_window_size",
            "scale",
            "softcap",
            "softmax_precision",
        ])
        .type_attributes(&["softmax_precision"]),
    operator("RotaryEmbedding", 4, rotary_embedding).attributes(&[
        "interleaved",
        "num_heads",
        "rotary_embedding_dim",
    ]),
];

/// Gives the heads of `[batch, positions, heads × features]` the second axis.
pub fn split_heads(x: &Tensor, heads: usize) -> Result<Tensor> {
    match lengths(x)? {
        [batch, positions, width] if width.is_multiple_of(heads) => {
            Ok(x.reshape([batch, positions, heads, width / heads]).swapaxes(1, 2))
        }
        shape => Err(bad_node(format!("the last axis of {shape:?} is not {heads} heads"))),
    }
}

/// Undoes [`split_heads`].
pub fn join_heads(x: &Tensor) -> Result<Tensor> {
    let [batch, heads, positions, features] = lengths(x)?.map(|length| length as u64);
    Ok(x.swapaxes(1, 2).reshape([batch, positions, heads * features]))
}

/// An input with an axis of heads. If it has none, the attribute `name` counts them.
fn by_heads(call: &Call, position: usize, name: &'static str) -> Result<Tensor> {
    let x = call.input(position)?;
    if x.ndim()? == 3 { split_heads(x, count(call, name, None)?) } else { Ok(x.clone()) }
}

/// A result in the first input's layout and type.
fn like_input(call: &Call, y: Tensor) -> Result<Tensor> {
    let x = call.input(0)?;
    Ok(if x.ndim()? == 3 { join_heads(&y)? } else { y }.astype(x.dtype()?))
}

fn attention(call: &Call) -> Lowered {
    let with_past = |position: usize| -> Result<Tensor> {
        let new = by_heads(call, position, "kv_num_heads")?;
        let past = call.optional_input(position + 3);
        Ok(past.map(|past| Tensor::concat([past, &new], 2)).unwrap_or(new))
    };
    let (query, key, value) = (by_heads(call, 0, "q_num_heads")?, with_past(1)?, with_past(2)?);
    let shapes = [lengths(&query)?, lengths(&key)?, lengths(&value)?];
    let [[batch, heads, _, features], [_, groups, keys, _], [.., width]] = shapes;
    let fitting = [[batch, groups, keys, features], [batch, groups, keys, width]];
    if shapes[1..] != fitting || !heads.is_multiple_of(groups) {
        return Err(bad_node(format!("queries, keys and values of {shapes:?} do not fit")));
    }
    let scale = call.float("scale")?.map_or((features.max(1) as f64).sqrt().recip(), f64::from);
    let scores = grouped_product(&wide(&query)?, &wide(&key)?.matrix_transpose())? * scale;
    let capped = match call.float("softcap")? {
        Some(cap) if cap != 0.0 => (&scores / cap).tanh() * cap,
        _ => scores.clone(),
    };
    let masked = within_reach(call, masked(call, &capped)?)?;
    let weights = match keys {
        0 => masked.clone(),
        _ => softmax_or_zeros(&at_least(call, "softmax_precision", &masked)?),
    };
    let y = grouped_product(&weights.astype(scores.dtype()?), &wide(&value)?)?;
    let (stages, mode) = ([scores, capped, masked, weights], call.int("qk_matmul_output_mode")?);
    let Some(stage) = stages.get(to_length("qk_matmul_output_mode", mode.unwrap_or(0))?) else {
        return Err(bad_node("`qk_matmul_output_mode` is over 3"));
    };
    Ok(vec![like_input(call, y)?, key, value, stage.astype(query.dtype()?)])
}

/// Applies `attn_mask`, which hides the keys that it is too short for.
fn masked(call: &Call, scores: &Tensor) -> Result<Tensor> {
    let Some(mask) = call.optional_input(3) else { return Ok(scores.clone()) };
    let shape = scores.shape()?;
    let spread = |mask: &Tensor, hidden: Number| -> Result<Tensor> {
        let own = mask.shape()?;
        let mut widths = vec![(0, 0); own.len()];
        // Before opset 24 it must broadcast, so a single column stands for every key.
        if let (Some(width), Some(&length), 24..) = (widths.last_mut(), own.last(), call.opset) {
            width.1 = shape[3].saturating_sub(length);
        }
        Ok(mask.pad_with(widths, PadOptions::new().constant_value(hidden)).broadcast_to(&shape))
    };
    Ok(match mask.dtype()? {
        DType::Bool => spread(mask, false.into())?.where_(scores, f64::NEG_INFINITY),
        _ => scores + spread(&mask.astype(scores.dtype()?), f64::NEG_INFINITY.into())?,
    })
}

/// Hides the keys that are padding, in a query's future or outside its window.
fn within_reach(call: &Call, scores: Tensor) -> Result<Tensor> {
    let [batch, _, queries, keys] = lengths(&scores)?;
    let valid = shaped(call, 6, &[batch])?;
    let valid =
        valid.map(|counts| counts.clip(0, i32::MAX).astype(DType::I32).reshape([batch, 1, 1, 1]));
    let (rows, key) = (Tensor::arange(queries).expand_dims(1), Tensor::arange(keys));
    let position = match (call.optional_input(4), &valid) {
        (Some(past), _) => rows + lengths::<4>(past)?[2],
        (None, Some(valid)) => rows + (valid - queries),
        (None, None) => rows,
    };
    let window = |name| -> Result<Option<i64>> {
        match call.int(name)?.unwrap_or(-1) {
            -1 => Ok(None),
            size @ 0.. => Ok(Some(size.min(i32::MAX.into()))),
            size => Err(bad_node(format!("`{name}` is {size}"))),
        }
    };
    let ahead = if call.flag("is_causal", false)? { Some(0) } else { window("right_window_size")? };
    let conditions = [
        valid.map(|valid| key.less(valid)),
        ahead.map(|most| (&key - &position).less_equal(most)),
        window("left_window_size")?.map(|most| (&position - &key).less_equal(most)),
    ];
    Ok(conditions
        .iter()
        .flatten()
        .fold(scores, |it, is_seen| is_seen.where_(it, f64::NEG_INFINITY)))
}

fn rotary_embedding(call: &Call) -> Lowered {
    let x = wide(&by_heads(call, 0, "num_heads")?)?;
    let [batch, heads, positions, features] = lengths(&x)?;
    let rotated = match call.int("rotary_embedding_dim")? {
        None | Some(0) => features,
        Some(count) => to_length("rotary_embedding_dim", count)?,
    };
    let half = rotated / 2;
    if rotated > features || rotated != 2 * half {
        return Err(bad_node(format!("it cannot pair {rotated} of {features} features")));
    }
    let table = |position: usize| -> Result<Tensor> {
        let cache = wide(call.input(position)?)?;
        let rows = call.optional_input(3).map(|ids| cache.take(ids, 0)).unwrap_or(cache);
        match lengths(&rows)? {
            [_, _, own] if own == half => {
                Ok(rows.broadcast_to([batch, positions, half]).expand_dims(1))
            }
            [_, _, own] => Err(bad_node(format!("input {position} has {own} angles, not {half}"))),
        }
    };
    let (cos, sin) = (table(1)?, table(2)?);
    let (first, second, pair_axis) = match call.flag("interleaved", false)? {
        true => (x.slice(s![..., ..rotated; 2]), x.slice(s![..., 1..rotated; 2]), -1),
        false => (x.slice(s![..., ..half]), x.slice(s![..., half..rotated]), -2),
    };
    let pairs = [&cos * &first - &sin * &second, sin * first + cos * second];
    let turned = Tensor::stack(pairs, pair_axis).reshape([batch, heads, positions, rotated]);
    Ok(vec![like_input(call, Tensor::concat([turned, x.slice(s![..., rotated..])], -1))?])
}
