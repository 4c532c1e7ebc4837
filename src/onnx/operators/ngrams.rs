//! Counts of the n-grams in rows of integer tokens.

use super::call::{bad_node, required, to_length};
use super::recurrent::check_steps;
use super::{Call, Lowered, Operator, operator};
use crate::{Combine, DType, Result, Tensor, s};

pub const OPERATORS: &[Operator] = &[operator("TfIdfVectorizer", 1, vectorize)
    .attributes(&[
        "max_gram_length",
        "max_skip_count",
        "min_gram_length",
        "mode",
        "ngram_counts",
        "ngram_indexes",
        "pool_int64s",
        "weights",
    ])
    .choices(&[("mode", &["IDF", "TF", "TFIDF"])])];

fn setting(call: &Call, name: &'static str) -> Result<usize> {
    to_length(name, required(name, call.int(name)?)?)
}

/// How often each n-gram of `size` tokens in `pool` occurs along the last axis.
fn occurrences(call: &Call, pool: &[i64], size: usize) -> Result<Tensor> {
    let tokens = call.input(0)?.astype(DType::I64);
    let shape = tokens.shape()?;
    let Some((&length, rows)) = shape.split_last() else {
        return Err(bad_node("its input has no axis of tokens"));
    };
    let mut counts = Tensor::zeros([rows, &[pool.len() / size]].concat());
    let sizes = setting(call, "min_gram_length")?..=setting(call, "max_gram_length")?;
    if pool.is_empty() || size > length || !sizes.contains(&size) {
        return Ok(counts);
    }
    // A single token has no gaps, and is counted once.
    let fitting = (length - 1).checked_div(size - 1).unwrap_or(1);
    let longest_step = fitting.min(setting(call, "max_skip_count")?.saturating_add(1));
    check_steps(longest_step * size)?;
    let grams = Tensor::from_slice(pool, [pool.len() / size, size]);
    for step in 1..=longest_step {
        let places = length - (size - 1) * step;
        let agrees = |at: usize| {
            let first = at * step;
            tokens
                .slice(s![..., first..first + places])
                .expand_dims(-1)
                .equal(grams.slice(s![.., at]))
        };
        counts += (1..size).fold(agrees(0), |all, at| all & agrees(at)).astype(DType::F32).sum(-2);
    }
    Ok(counts)
}

fn vectorize(call: &Call) -> Lowered {
    let list = |name| required(name, call.ints(name)?);
    let (pool, starts, places) =
        (list("pool_int64s")?, list("ngram_counts")?, list("ngram_indexes")?);
    let mut pieces = Vec::new();
    for (at, &start) in starts.iter().enumerate() {
        let (size, end) = (at + 1, starts.get(at + 1).copied().unwrap_or(pool.len() as i64));
        let part = pool.get(to_length("ngram_counts", start)?..to_length("ngram_counts", end)?);
        let Some(part) = part.filter(|part| part.len().is_multiple_of(size)) else {
            return Err(bad_node(format!("{start} to {end} of its pool are not {size}-grams")));
        };
        pieces.push(occurrences(call, part, size)?);
    }
    let counts = Tensor::concat(&pieces, -1);
    let mut shape = counts.shape()?.to_vec();
    let weights = call.floats("weights")?.unwrap_or_else(|| vec![1.0; places.len()]);
    if shape.pop() != Some(places.len()) || weights.len() != places.len() {
        return Err(bad_node("it needs an index and a weight for each n-gram of its pool"));
    }
    let scores = match required("mode", call.string("mode")?)? {
        "TF" => counts,
        "IDF" => counts.minimum(1) * Tensor::from(weights),
        _ => counts * Tensor::from(weights),
    };
    let width = |width: usize, &place: &i64| -> Result<usize> {
        Ok(width.max(to_length("ngram_indexes", place)?.saturating_add(1)))
    };
    shape.push(places.iter().try_fold(0, width)?);
    Ok(vec![Tensor::zeros(shape).put_with(Tensor::from(places), scores, -1, Combine::Add)])
}
