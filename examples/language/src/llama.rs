//! A language model of the Llama kind, such as SmolLM2, in the tensor API.
//!
//! The weights stay as their file has them. A product reads `bf16` in place, and sums in `f32`.
//! One compiled function runs all the layers on some tokens. It is given the only handles to the
//! caches of keys and values, so it updates them in place.

use std::collections::HashMap;

use serde_json::Value;
use warpweft::nn::{self, AttentionOptions, NormOptions};
use warpweft::{Compiled, DType, Tensor, s};

use crate::{Result, hub};

/// The model that `generate` runs by default.
pub const SMOLLM2: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

/// A prompt is read this many tokens at a time, so that prompts of every length share their plans.
const CHUNK: usize = 32;
/// Attention covers the context rounded up to a multiple of this. Each such length is traced once.
const BUCKET: usize = 128;

/// The sizes in `config.json`.
#[derive(Clone, Copy)]
struct Config {
    layers: usize,
    heads: usize,
    shared_heads: usize,
    head_size: usize,
    max_length: usize,
    epsilon: f64,
    rope_base: f64,
}

impl Config {
    fn new(json: &Value) -> Result<Config> {
        let is_off = |key: &str| json[key].is_null() || json[key] == false;
        let extras = ["attention_bias", "mlp_bias", "rope_scaling", "rope_interleaved"];
        if json["model_type"] != "llama" || json["hidden_act"] != "silu" {
            return Err("config.json is not of a Llama model".into());
        } else if let Some(extra) = extras.into_iter().find(|key| !is_off(key)) {
            return Err(format!("config.json asks for {extra}, which this example lacks").into());
        }
        let number = |key: &str| {
            let found = json[key].as_f64().filter(|number| (1e-12..1e9).contains(number));
            found.ok_or(format!("config.json has no usable {key}"))
        };
        let size = |key| number(key).map(|number| number.ceil() as usize);
        Ok(Config {
            layers: size("num_hidden_layers")?,
            heads: size("num_attention_heads")?,
            shared_heads: size("num_key_value_heads")?,
            head_size: size("hidden_size")? / size("num_attention_heads")?,
            max_length: size("max_position_embeddings")?,
            epsilon: number("rms_norm_eps")?,
            rope_base: number("rope_theta")?,
        })
    }
}

struct Network {
    config: Config,
    embedding: Tensor,
    layers: Vec<Layer>,
    final_norm: Tensor,
    unembedding: Tensor,
}

struct Layer {
    attention_norm: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    output: Tensor,
    mlp_norm: Tensor,
    gate: Tensor,
    up: Tensor,
    down: Tensor,
}

fn linear(x: &Tensor, weight: &Tensor) -> Tensor {
    x.matmul(weight.transpose())
}

impl Network {
    fn new(config: Config, weights: &HashMap<String, Tensor>) -> Result<Network> {
        let weight = |name: &str| {
            let name = format!("{name}.weight");
            weights.get(&name).cloned().ok_or(format!("the model has no {name}"))
        };
        let layer = |number| {
            let part = |name| weight(&format!("model.layers.{number}.{name}"));
            Ok(Layer {
                attention_norm: part("input_layernorm")?,
                query: part("self_attn.q_proj")?,
                key: part("self_attn.k_proj")?,
                value: part("self_attn.v_proj")?,
                output: part("self_attn.o_proj")?,
                mlp_norm: part("post_attention_layernorm")?,
                gate: part("mlp.gate_proj")?,
                up: part("mlp.up_proj")?,
                down: part("mlp.down_proj")?,
            })
        };
        Ok(Network {
            config,
            embedding: weight("model.embed_tokens")?,
            layers: (0..config.layers).map(layer).collect::<Result<_>>()?,
            final_norm: weight("model.norm")?,
            unembedding: weight("lm_head").or_else(|_| weight("model.embed_tokens"))?,
        })
    }

    /// Takes tokens, their positions, the place of the one to predict from, the positions to attend
    /// over, and two caches for each layer. Gives the caches, and then the logits.
    fn forward(&self, arguments: &[Tensor]) -> warpweft::Result<Vec<Tensor>> {
        let [tokens, positions, last, window, caches @ ..] = arguments else {
            unreachable!("`Context::step` gives these")
        };
        let Config { heads, shared_heads, head_size, epsilon, rope_base, .. } = self.config;
        let (count, visible) = (tokens.shape()?[0], window.shape()?[0]);
        let norm = |x: &Tensor, weight: &Tensor| {
            nn::rms_norm_with(x, -1, NormOptions::new().weight(weight).epsilon(epsilon))
        };
        let split = |x: Tensor, heads| x.reshape([count, heads, head_size]).swapaxes(0, 1);

        // Rotary positions: features `i` and `i + half` turn together, by an angle of their own.
        let half = head_size / 2;
        let speeds = (0..half).map(|i| rope_base.powf(-(i as f64) / half as f64) as f32);
        let angles = positions.reshape([count, 1, 1]) * Tensor::from(Vec::from_iter(speeds));
        let (cos, sin) = (angles.cos(), angles.sin() * Tensor::from([[-1.0f32], [1.0]]));
        let rotate = |x: Tensor, heads| {
            let pairs = split(x, heads).reshape([heads, count, 2, half]);
            (&pairs * &cos + pairs.flip(2) * &sin).reshape([heads, count, head_size])
        };
        let causal = AttentionOptions::new().mask(window.less_equal(positions.expand_dims(1)));

        let mut results = Vec::new();
        let mut x = self.embedding.take(tokens, 0).astype(DType::F32);
        for (layer, cache) in self.layers.iter().zip(caches.chunks(2)) {
            let h = norm(&x, &layer.attention_norm);
            let keys = cache[0].put(positions, rotate(linear(&h, &layer.key), shared_heads), 1);
            let values = cache[1].put(positions, split(linear(&h, &layer.value), shared_heads), 1);
            let attended = nn::scaled_dot_product_attention_with(
                rotate(linear(&h, &layer.query), heads),
                keys.slice(s![.., ..visible]),
                values.slice(s![.., ..visible]),
                causal.clone(),
            );
            x +=
                linear(&attended.swapaxes(0, 1).reshape([count, heads * head_size]), &layer.output);

            let h = norm(&x, &layer.mlp_norm);
            x += linear(&(nn::silu(linear(&h, &layer.gate)) * linear(&h, &layer.up)), &layer.down);
            results.extend([keys, values]);
        }
        results.push(linear(&norm(&x.take(last, 0), &self.final_norm), &self.unembedding));
        Ok(results)
    }
}

/// A model, ready to run on the current device.
pub struct Llama {
    config: Config,
    forward: Compiled,
}

impl Llama {
    /// Loads `config.json` and `model.safetensors` from a [folder or a name](hub::find).
    pub fn load(model: &str) -> Result<Llama> {
        let config = hub::read_json(model, "config.json")?;
        Llama::new(&config, warpweft::safetensors::load(hub::find(model, "model.safetensors")?)?)
    }

    /// The model with this configuration and these named weights.
    pub fn new(config: &Value, weights: Vec<(String, Tensor)>) -> Result<Llama> {
        let config = Config::new(config)?;
        let network = Network::new(config, &weights.into_iter().collect())?;
        Ok(Llama { config, forward: Compiled::new(move |arguments| network.forward(arguments)) })
    }

    /// An empty context with room for `limit` tokens.
    pub fn context(&self, limit: usize) -> Result<Context<'_>> {
        let Config { layers, shared_heads, head_size, max_length, .. } = self.config;
        if limit > max_length {
            return Err(format!("{limit} tokens are over the model's limit of {max_length}").into());
        }
        // The last chunk of a prompt is padded, and its padding needs room too.
        let shape = [shared_heads, (limit + CHUNK).next_multiple_of(BUCKET), head_size];
        let caches = (0..2 * layers).map(|_| Tensor::zeros(shape).eval());
        Ok(Context {
            model: self,
            caches: caches.collect::<warpweft::Result<_>>()?,
            length: 0,
            limit,
        })
    }
}

/// The keys and values of the tokens that a model has read.
pub struct Context<'a> {
    model: &'a Llama,
    caches: Vec<Tensor>,
    length: usize,
    limit: usize,
}

impl Context<'_> {
    /// Reads more tokens, and returns the logits of the one that follows them.
    pub fn read(&mut self, tokens: &[u32]) -> Result<Tensor> {
        if self.caches.is_empty() {
            return Err("an earlier failure spoiled this context".into());
        } else if self.length + tokens.len() > self.limit {
            return Err(format!("the context has room for only {} tokens", self.limit).into());
        }
        let mut logits = None;
        for chunk in tokens.chunks(CHUNK) {
            logits = self.step(chunk)?;
        }
        logits.ok_or_else(|| "there are no tokens to read".into())
    }

    fn step(&mut self, tokens: &[u32]) -> warpweft::Result<Option<Tensor>> {
        // No real token attends to the padding, and later ones overwrite it.
        let mut padded = tokens.to_vec();
        padded.resize(if tokens.len() == 1 { 1 } else { CHUNK }, 0);
        let end = self.length + padded.len();
        let numbers = |range: std::ops::Range<usize>| Vec::from_iter(range.map(|it| it as i32));
        let arguments: [Tensor; 4] = [
            padded.into(),
            numbers(self.length..end).into(),
            numbers(tokens.len() - 1..tokens.len()).into(),
            numbers(0..end.next_multiple_of(BUCKET)).into(),
        ];
        self.caches =
            self.model.forward.try_call(arguments.into_iter().chain(self.caches.drain(..)))?;
        self.length += tokens.len();
        Ok(self.caches.pop().map(|logits| logits.flatten()))
    }
}
