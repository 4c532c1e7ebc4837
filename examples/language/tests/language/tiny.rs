//! A seeded model of two small layers: what its caches cost, and what it refuses.

use serde_json::{Value, json};
use warpweft::random::{Key, normal};
use warpweft::{Backend, DType, Device, DeviceOptions, Tensor};
use warpweft_language::llama::Llama;
use warpweft_language::{Result, hub};

use crate::{on, on_with};

const LIMIT: usize = 20_000;
/// The least that the four caches hold together.
const CACHE_BYTES: u64 = 4 * (2 * LIMIT as u64 * 8) * 4;

fn config() -> Value {
    json!({
        "model_type": "llama", "hidden_act": "silu", "hidden_size": 32, "num_hidden_layers": 2,
        "num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": LIMIT,
        "rms_norm_eps": 1e-5, "rope_theta": 10_000,
    })
}

fn weights() -> Result<Vec<(String, Tensor)>> {
    let parts: [(&str, &[usize]); 9] = [
        ("input_layernorm", &[32]),
        ("self_attn.q_proj", &[32, 32]),
        ("self_attn.k_proj", &[16, 32]),
        ("self_attn.v_proj", &[16, 32]),
        ("self_attn.o_proj", &[32, 32]),
        ("post_attention_layernorm", &[32]),
        ("mlp.gate_proj", &[48, 32]),
        ("mlp.up_proj", &[48, 32]),
        ("mlp.down_proj", &[32, 48]),
    ];
    let layer = |number| parts.map(|(name, shape)| (format!("layers.{number}.{name}"), shape));
    let ends = [("embed_tokens".into(), &[100, 32][..]), ("norm".into(), &[32])];
    let weight = |((name, shape), seed): ((String, &[usize]), u64)| {
        let values = (normal(&Key::new(seed), shape) / 2).astype(DType::BF16);
        Ok((
            format!("model.{name}.weight"),
            values.to_device(&Device::cpu()).to_bytes()?,
            shape.to_vec(),
        ))
    };
    let all =
        (0..2).flat_map(layer).chain(ends).zip(0..).map(weight).collect::<Result<Vec<_>>>()?;
    let stored = |(name, bytes, shape): (_, Vec<u8>, Vec<usize>)| {
        (name, Tensor::from_bytes(&bytes, shape, DType::BF16))
    };
    Ok(all.into_iter().map(stored).collect())
}

fn grows_in_place(device: &Device) -> Result<()> {
    let model = Llama::new(&config(), weights()?)?;
    let tokens = Vec::from_iter((0..135).map(|at| at * at % 100));
    let mut context = model.context(LIMIT)?;
    let empty = device.counters();
    assert!(empty.bytes_created >= CACHE_BYTES);

    let _ = context.read(&tokens[..120])?;
    let mut logits = context.read(&tokens[120..121])?;
    let pipelines = device.counters().pipelines_compiled;
    // These cross into the second bucket.
    for &token in &tokens[121..] {
        logits = context.read(&[token])?;
    }
    assert_eq!(device.counters().pipelines_compiled, pipelines);
    let created = device.counters().bytes_created - empty.bytes_created;
    assert!(created < CACHE_BYTES / 4, "{created} bytes would hold a copy of a cache");

    let at_once = model.context(tokens.len())?.read(&tokens)?.to_vec::<f32>()?;
    for (stepped, whole) in logits.to_vec::<f32>()?.iter().zip(at_once) {
        assert!((stepped - whole).abs() < 1e-3, "{stepped} and {whole}");
    }
    Ok(())
}

#[test]
fn a_growing_context_copies_no_cache_on_the_cpu() -> Result<()> {
    on(Backend::Cpu, grows_in_place)
}

#[test]
fn a_growing_context_copies_no_cache_and_compiles_no_pipeline_on_wgpu() -> Result<()> {
    on(Backend::Wgpu, grows_in_place)
}

/// With a real GPU's shaders. A software adapter's own have a second form for long sums.
#[test]
fn a_long_context_compiles_no_pipeline_on_wgpu() -> Result<()> {
    on_with(Backend::Wgpu, DeviceOptions::new().baseline(true), |device| {
        let model = Llama::new(&config(), weights()?)?;
        let (mut context, mut pipelines) = (model.context(2048)?, Vec::new());
        // Each turn reads a prompt and a token, and fills a bucket.
        for _ in 0..10 {
            let _ = context.read(&[7; 127])?;
            context.read(&[8])?.to_vec::<f32>()?;
            pipelines.push(device.counters().pipelines_compiled);
        }
        assert!(pipelines.iter().all(|&count| count == pipelines[0]), "{pipelines:?}");
        Ok(())
    })
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, expected: &str) {
    let message = result.err().map(|error| error.to_string()).unwrap_or_default();
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}

#[test]
fn bad_input_is_refused_by_name() -> Result<()> {
    on(Backend::Cpu, |_| {
        let cases = [
            ("model_type", json!("bert"), "not of a Llama"),
            ("rope_scaling", json!({ "factor": 8 }), "rope_scaling"),
            ("num_attention_heads", json!(0), "num_attention_heads"),
            ("num_hidden_layers", json!(900_000_000), "model.layers.2.input_layernorm.weight"),
        ];
        for (key, value, expected) in cases {
            let mut config = config();
            config[key] = value;
            assert_refused(Llama::new(&config, weights()?), expected);
        }
        let model = Llama::new(&config(), weights()?)?;
        assert_refused(model.context(LIMIT + 1), "limit of 20000");
        assert_refused(model.context(2)?.read(&[1, 2, 3]), "room for only 2");
        assert_refused(model.context(2)?.read(&[]), "no tokens");
        for name in ["../absent", "owner/name/more", "absent"] {
            assert_refused(hub::find(name, "config.json"), "neither a folder nor a name");
        }
        Ok(())
    })
}
