//! Answers a prompt with SmolLM2, a token at a time.

use std::io::Write;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use warpweft::random::{Key, uniform};
use warpweft::{Backend, Tensor, current_device};
use warpweft_language::llama::{Llama, SMOLLM2};
use warpweft_language::tokenizers::{BytePairs, SYSTEM_PROMPT};
use warpweft_language::{Result, run_on};

/// Answers a prompt with SmolLM2.
#[derive(Parser)]
struct Arguments {
    /// What to ask
    prompt: String,
    /// What the model is told first
    #[arg(long, default_value = SYSTEM_PROMPT)]
    system: String,
    /// The longest answer
    #[arg(long, default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: u32,
    /// 0 always takes the likeliest token, and more takes others more often
    #[arg(long, default_value_t = 0.0)]
    temperature: f32,
    /// The seed of those choices
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// A folder, or a name on huggingface.co
    #[arg(long, default_value = SMOLLM2)]
    model: String,
    /// auto, cpu, wgpu or cuda
    #[arg(long)]
    backend: Option<Backend>,
    /// Time each step of one more token
    #[arg(long)]
    profile: bool,
}

/// Draws from the softmax of `logits / temperature`, by adding Gumbel noise.
fn choose(logits: &Tensor, temperature: f32, key: &Key) -> Result<u32> {
    let scores = match temperature > 0.0 {
        true => logits - (-uniform(key, logits.shape()?).log()).log() * temperature,
        false => logits.clone(),
    };
    Ok(scores.argmax(0).item::<i32>()? as u32)
}

fn generate(arguments: &Arguments) -> Result<()> {
    let &Arguments { max_tokens, temperature, .. } = arguments;
    if !(0.0..f32::INFINITY).contains(&temperature) {
        return Err("the temperature must be finite and not negative".into());
    }
    let tokenizer = BytePairs::load(&arguments.model)?;
    let model = Llama::load(&arguments.model)?;
    let prompt = tokenizer.chat(&arguments.system, &arguments.prompt)?;
    let mut context = model.context(prompt.len() + max_tokens as usize)?;
    let key = Key::new(arguments.seed);

    let start = Instant::now();
    let mut token = choose(&context.read(&prompt)?, temperature, &key.fold_in(0))?;
    let reading = start.elapsed();

    let (mut out, mut steps) = (std::io::stdout(), 0);
    while token != tokenizer.end_of_turn()? {
        out.write_all(&tokenizer.decode(token))?;
        out.flush()?;
        if steps + 1 == max_tokens {
            break;
        }
        steps += 1;
        token = choose(&context.read(&[token])?, temperature, &key.fold_in(steps))?;
    }
    writeln!(out)?;
    eprintln!(
        "On {}: read {} tokens at {:.0} a second, then {steps} at {:.1} a second",
        current_device()?.backend(),
        prompt.len(),
        prompt.len() as f64 / reading.as_secs_f64(),
        f64::from(steps) / (start.elapsed() - reading).as_secs_f64(),
    );
    if arguments.profile {
        let (outcome, profile) = warpweft::profile(|| context.read(&[token]).map(drop));
        outcome?;
        eprintln!("{profile}");
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    run_on(arguments.backend, || generate(&arguments))
}
