//! Semantic search with an ONNX model of the MiniLM kind.
//!
//! The model runs inside a compiled function. So its layers, the pooling, the normalisation and, for
//! a query, the scores and the top k are one plan, and only the k results leave the device.

use std::sync::Arc;

use warpweft::linalg::vector_norm;
use warpweft::onnx::Model;
use warpweft::{Compiled, DType, Tensor, keep};

use crate::tokenizers::WordPieces;
use crate::{Result, hub};

/// The model that `search` runs by default.
pub const MINILM: &str = "Xenova/all-MiniLM-L6-v2";

/// The passages that run together.
const BATCH: usize = 16;
/// Texts are padded to a multiple of this many tokens, so that few shapes are traced.
const BUCKET: usize = 16;

/// A unit vector for each row of `ids`, which are padded with -1.
fn embed(model: &Model, ids: &Tensor) -> warpweft::Result<Tensor> {
    let mask = ids.greater_equal(0);
    let inputs = [
        ("input_ids", ids.maximum(0)),
        ("attention_mask", mask.astype(DType::I64)),
        ("token_type_ids", ids.zeros_like()),
    ];
    let (_, states) = &model.run(inputs)?[0];
    // The mean over the tokens has the direction of their sum.
    let sum = mask.expand_dims(-1).where_(states, 0).sum(1);
    Ok(&sum / vector_norm(&sum, keep(-1)))
}

/// Passages, ready to be searched by their meaning.
pub struct Index {
    tokenizer: WordPieces,
    rank: Compiled,
}

impl Index {
    /// Embeds `passages` with the model of a [folder or a name](hub::find). A search will give the
    /// best `count` of them.
    pub fn new(model: &str, passages: &[&str], count: usize) -> Result<Index> {
        if passages.is_empty() {
            return Err("there are no passages to search".into());
        }
        let tokenizer = WordPieces::load(model)?;
        let model = Arc::new(Model::load(hub::find(model, "onnx/model.onnx")?)?);

        let shared = model.clone();
        let embed_batch = Compiled::new(move |ids| Ok(vec![embed(&shared, &ids[0])?]));
        let mut batches = Vec::new();
        for batch in passages.chunks(BATCH) {
            batches.extend(embed_batch.try_call([padded_ids(&tokenizer, batch)?])?);
        }
        let vectors = Tensor::concat(batches, 0).eval()?;

        let count = count.min(passages.len());
        let rank = Compiled::new(move |ids| {
            let cosines = vectors.matmul(embed(&model, &ids[0])?.flatten());
            let (best, places) = cosines.topk(count, 0);
            Ok(vec![places, best])
        });
        Ok(Index { tokenizer, rank })
    }

    /// The places of the passages nearest to `query`, with their cosines, best first.
    pub fn search(&self, query: &str) -> Result<Vec<(usize, f32)>> {
        let [places, cosines] = self.rank.call([padded_ids(&self.tokenizer, &[query])?]);
        let places = places.to_vec::<i32>()?.into_iter().map(|place| place as usize);
        Ok(places.zip(cosines.to_vec()?).collect())
    }
}

fn padded_ids(tokenizer: &WordPieces, texts: &[&str]) -> Result<Tensor> {
    let rows = texts.iter().map(|text| tokenizer.encode(text)).collect::<Result<Vec<_>>>()?;
    let length = rows.iter().map(Vec::len).max().unwrap_or(0).next_multiple_of(BUCKET);
    let padded = |row: Vec<u32>| row.into_iter().map(i64::from).chain(std::iter::repeat(-1));
    let ids = rows.into_iter().flat_map(|row| padded(row).take(length));
    Ok(Tensor::from_vec(ids.collect(), [texts.len(), length]))
}
