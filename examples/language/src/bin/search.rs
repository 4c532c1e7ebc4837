//! Finds the lines of a file that are nearest in meaning to some queries.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use warpweft::Backend;
use warpweft_language::minilm::{Index, MINILM};
use warpweft_language::{Result, run_on};

/// Finds the lines of a file that are nearest in meaning to each query.
#[derive(Parser)]
struct Arguments {
    /// A text file, with a passage on each line
    file: PathBuf,
    /// What to look for
    #[arg(required = true)]
    queries: Vec<String>,
    /// The number of lines to show for each query
    #[arg(long, default_value = "3")]
    top: NonZeroUsize,
    /// A folder, or a name on huggingface.co
    #[arg(long, default_value = MINILM)]
    model: String,
    /// auto, cpu, wgpu or cuda
    #[arg(long)]
    backend: Option<Backend>,
}

fn search(Arguments { file, queries, top, model, .. }: &Arguments) -> Result<()> {
    let text = std::fs::read_to_string(file)
        .map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    let mut passages = Vec::from_iter(text.lines().map(str::trim).filter(|it| !it.is_empty()));
    // A batch of like lengths has little padding.
    passages.sort_by_key(|passage| passage.len());

    let (index, mut out) = (Index::new(model, &passages, top.get())?, std::io::stdout());
    for query in queries {
        writeln!(out, "{query}")?;
        for (place, cosine) in index.search(query)? {
            writeln!(out, "  {cosine:.3}  {}", passages[place])?;
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    run_on(arguments.backend, || search(&arguments))
}
