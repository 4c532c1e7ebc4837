//! Layers that take the state which the tokens before left, and return the next.

use super::attention::{join_heads, split_heads};
use super::call::{bad_node, to_length};
use super::convolution::count;
use super::normalization::wide;
use super::recurrent::{check_steps, lengths, shaped, stack_steps};
use super::{Call, Lowered, Operator, operator};
use crate::nn::{self, ConvOptions};
use crate::{Result, Tensor, s};

pub const OPERATORS: &[Operator] = &[
    operator("CausalConvWithState", 4, causal_conv)
        .attributes(&["activation", "dilation"])
        .choices(&[("activation", &["none", "silu", "swish"])]),
    operator("LinearAttention", 6, linear_attention)
        .attributes(&[
            "chunk_size",
            "kv_num_heads",
            "q_num_heads",
            "scale",
            "update_rule",
            "v_num_heads",
        ])
        .choices(&[("update_rule", &["delta", "gated", "gated_delta", "linear"])]),
];

fn causal_conv(call: &Call) -> Lowered {
    let (x, weights) = call.pair()?;
    let ([batch, channels, length], [_, _, taps]) = (lengths(x)?, lengths(weights)?);
    shaped(call, 1, &[channels, 1, taps.max(1)])?;
    let (dilation, dtype) = (count(call, "dilation", Some(1))?, x.dtype()?);
    let shape = [batch, channels, (taps - 1).saturating_mul(dilation)];
    let zeros = Tensor::zeros_with(shape, dtype);
    let history = Tensor::concat([shaped(call, 3, &shape)?.unwrap_or(&zeros), x], 2);
    let state = history.slice(s![..., length..]);
    if x.size()? == 0 {
        return Ok(vec![x.clone(), state]);
    }
    let options = ConvOptions::new().dilation(dilation).groups(channels);
    let options = call.optional_input(2).into_iter().fold(options, ConvOptions::bias);
    let sums = nn::conv_with(wide(&history)?, weights, options);
    let is_plain = matches!(call.string("activation")?, None | Some("none"));
    Ok(vec![if is_plain { sums } else { nn::silu(sums) }.astype(dtype), state])
}

/// The queries, keys and values, with a key head for each value head.
fn heads(call: &Call) -> Result<[Tensor; 3]> {
    let (queries, keys) = (count(call, "q_num_heads", None)?, count(call, "kv_num_heads", None)?);
    let declared = to_length("v_num_heads", call.int("v_num_heads")?.unwrap_or(0))?;
    let (values, fits) = match declared {
        0 => (keys, queries.is_multiple_of(keys)),
        values => (values, queries == keys && values.is_multiple_of(keys)),
    };
    if !fits {
        return Err(bad_node(format!("{queries}, {keys} and {values} heads do not fit together")));
    }
    let input = |position, heads| split_heads(&wide(call.input(position)?)?, heads);
    let shared = |position, heads| input(position, heads).map(|it| it.repeat(values / keys, 1));
    Ok([shared(0, queries)?, shared(1, keys)?, input(2, values)?])
}

/// The recurrence is unrolled, one token at a time.
fn linear_attention(call: &Call) -> Lowered {
    let ([query, key, value], dtype) = (heads(call)?, call.input(0)?.dtype()?);
    let shapes = [lengths(&query)?, lengths(&key)?, lengths(&value)?];
    let [[batch, readers, steps, features], _, [_, heads, _, width]] = shapes;
    if shapes[1..] != [[batch, heads, steps, features], [batch, heads, steps, width]] {
        return Err(bad_node(format!("queries, keys and values of {shapes:?} do not fit")));
    }
    check_steps(steps)?;
    let rule = call.string("update_rule")?.unwrap_or("gated_delta");
    let gate = |position, word| match (call.optional_input(position), rule.contains(word)) {
        (Some(gate), true) => wide(gate).map(Some),
        (None, false) => Ok(None),
        _ => Err(bad_node(format!("input {position} goes with a {word} rule, and this is {rule}"))),
    };
    let decay = gate(4, "gated")?.map(|logs| split_heads(&logs.exp(), heads)).transpose()?;
    let decay = decay.map(|decay| decay.broadcast_to(shapes[1]));
    let rate = gate(5, "delta")?.map(|rate| rate.broadcast_to([batch, steps, heads]));

    let shape = [batch, heads, features, width];
    let zeros = Tensor::zeros_with(shape, dtype);
    let past = shaped(call, 3, &shape)?.unwrap_or(&zeros);
    let (mut state, mut states, mut outputs) = (wide(past)?, Vec::new(), Vec::new());
    for step in 0..steps {
        let row = |x: &Tensor| x.slice(s![.., .., step, None]);
        if let Some(decay) = &decay {
            state *= row(decay).matrix_transpose();
        }
        let mut update = row(&value);
        if let Some(rate) = &rate {
            update = (update - row(&key).matmul(&state)) * rate.slice(s![.., step, .., None, None]);
        }
        state += row(&key).matrix_transpose() * update;
        let grouped = row(&query).reshape([batch, heads, readers / heads, features]);
        outputs.push(grouped.matmul(&state).reshape([batch, readers, width]));
        states.extend((call.outputs > 2).then(|| state.clone()));
    }
    let scale = call.float("scale")?.filter(|&scale| scale != 0.0);
    let scale = scale.map_or((features as f64).sqrt().recip(), f64::from);
    let output = stack_steps(outputs, &Tensor::zeros([batch, readers, width]), 2)? * scale;
    let states = stack_steps(states, &state, 1)?;
    let kept = past.dtype()?;
    Ok(vec![join_heads(&output)?.astype(dtype), state.astype(kept), states.astype(kept)])
}
