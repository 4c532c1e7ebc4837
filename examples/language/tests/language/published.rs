//! The published models, against what `expected.py` got from PyTorch, transformers and tokenizers.
//!
//! These run if `WARPWEFT_MODELS` names the folder that the models are downloaded to.

use serde_json::{Value, from_value};
use warpweft::Backend;
use warpweft_language::Result;
use warpweft_language::llama::{Llama, SMOLLM2};
use warpweft_language::minilm::{Index, MINILM};
use warpweft_language::tokenizers::{BytePairs, SYSTEM_PROMPT, WordPieces};

use crate::{on, skip};

/// Runs `test` on the expected results.
fn with_models(backend: Backend, test: fn(&Value) -> Result<()>) -> Result<()> {
    if std::env::var_os("WARPWEFT_MODELS").is_none() {
        return skip("WARPWEFT_MODELS is not set");
    } else if backend != Backend::Cpu && !std::env::var("WARPWEFT_LARGE").is_ok_and(|it| it == "1")
    {
        return skip("WARPWEFT_LARGE is not 1");
    }
    on(backend, |_| test(&serde_json::from_str(include_str!("expected.json"))?))
}

#[test]
fn the_tokenizers_agree() -> Result<()> {
    with_models(Backend::Cpu, |expected| {
        let (pairs, pieces) = (BytePairs::load(SMOLLM2)?, WordPieces::load(MINILM)?);
        let cases: Vec<(String, Vec<u32>, Vec<u32>)> = from_value(expected["tokens"].clone())?;
        for (text, smollm2, minilm) in cases {
            assert_eq!(pairs.encode(&text)?, smollm2, "SmolLM2: {text:?}");
            assert_eq!(pieces.encode(&text)?, minilm, "MiniLM: {text:?}");
        }
        let text = "naïve 日本 🙂\n";
        let bytes = pairs.encode(text)?.into_iter().flat_map(|token| pairs.decode(token));
        assert_eq!(String::from_utf8(bytes.collect())?, text);
        Ok(())
    })
}

fn greedy_tokens_agree(expected: &Value) -> Result<()> {
    let (question, prompt, answer): (String, Vec<u32>, Vec<(u32, f32)>) =
        from_value(expected["chat"].clone())?;
    assert_eq!(BytePairs::load(SMOLLM2)?.chat(SYSTEM_PROMPT, &question)?, prompt);
    assert_eq!(answer.len(), 32);

    let model = Llama::load(SMOLLM2)?;
    let (mut context, mut unread) = (model.context(prompt.len() + answer.len())?, prompt);
    for (step, (token, logit)) in answer.into_iter().enumerate() {
        let logits = context.read(&unread)?;
        assert_eq!(logits.argmax(0).item::<i32>()? as u32, token, "step {step}");
        let best = logits.max(0).item::<f32>()?;
        assert!((best - logit).abs() < 1e-3, "step {step}: {best}, not {logit}");
        unread = vec![token];
    }
    Ok(())
}

#[test]
fn greedy_tokens_agree_on_the_cpu() -> Result<()> {
    with_models(Backend::Cpu, greedy_tokens_agree)
}

#[test]
fn greedy_tokens_agree_on_wgpu() -> Result<()> {
    with_models(Backend::Wgpu, greedy_tokens_agree)
}

fn rankings_agree(expected: &Value) -> Result<()> {
    let (passages, query, ranking): (Vec<String>, String, Vec<(usize, f32)>) =
        from_value(expected["search"].clone())?;
    let passages = Vec::from_iter(passages.iter().map(String::as_str));
    let found = Index::new(MINILM, &passages, ranking.len())?.search(&query)?;
    assert_eq!(found.len(), ranking.len());
    for (got, wanted) in found.iter().zip(ranking) {
        assert!(got.0 == wanted.0 && (got.1 - wanted.1).abs() < 1e-4, "{got:?}, not {wanted:?}");
    }
    Ok(())
}

#[test]
fn rankings_agree_on_the_cpu() -> Result<()> {
    with_models(Backend::Cpu, rankings_agree)
}

#[test]
fn rankings_agree_on_wgpu() -> Result<()> {
    with_models(Backend::Wgpu, rankings_agree)
}
