//! The `warpweft` command.
//!
//! Results go to stdout, and progress and errors to stderr. The exit status is
//! 0 for success, 1 for failure and 2 for bad usage.

mod bench;
mod demo;
mod failure;
mod files;
mod galaxy;
mod info;
mod picture;
mod profile;
mod progress;
mod random;
mod report;
mod run;
mod show;
mod timing;
mod verify;

use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use warpweft::{Backend, Device};

use failure::{Failure, Result};

/// NumPy-style array computing that fuses itself, on any GPU or CPU.
#[derive(Parser)]
#[command(name = "warpweft", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// Simulate two galaxies on each backend, and draw them (the default)
    Demo(demo::Options),
    /// List the backends, their limits, and why any is unavailable
    Info,
    /// Run an ONNX model
    Run(run::Options),
    /// Check cases in ONNX's test-data layout
    Verify(verify::Options),
    /// Time the benchmark workloads
    Bench(bench::Options),
    /// Print the tensors of a file, or describe an ONNX model
    Show(show::Options),
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
struct Common {
    /// auto, cpu, wgpu or cuda [default: $WARPWEFT_BACKEND, or else auto]
    #[arg(long, global = true, value_name = "NAME")]
    backend: Option<Backend>,
    /// Fail rather than run a step on the CPU that the backend declines
    #[arg(long, global = true)]
    strict: bool,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

impl Common {
    /// Opens `backend`, or else the default one, and makes it current.
    fn switch_to(&self, backend: Option<Backend>) -> Result<Device> {
        let device = backend.map_or_else(warpweft::current_device, Device::open)?;
        let device = if self.strict { device.strict() } else { device };
        warpweft::set_device(&device);
        Ok(device)
    }

    /// Makes the device that the flags ask for current.
    fn device(&self) -> Result<Device> {
        self.switch_to(self.backend)
    }
}

fn main() -> ExitCode {
    let Cli { command, common } = Cli::parse();
    let outcome = match command.unwrap_or_else(|| Command::Demo(demo::Options::default())) {
        Command::Demo(options) => demo::run(&options, &common),
        Command::Info => info::run(&common),
        Command::Run(options) => run::run(&options, &common),
        Command::Verify(options) => verify::run(&options, &common),
        Command::Bench(options) => bench::run(&options, &common),
        Command::Show(options) => show::run(&options, &common),
    };
    match outcome {
        // The reader has all that it wanted, as with `| head`.
        Ok(()) | Err(Failure::StdoutClosed) => ExitCode::SUCCESS,
        Err(failure) => {
            report::note(format_args!("error: {failure}"));
            ExitCode::FAILURE
        }
    }
}
