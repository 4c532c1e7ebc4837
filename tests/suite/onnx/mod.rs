//! The ONNX importer, on the tiny models that `tests/fixtures/generate.py` writes.

mod operators;
mod refusals;
mod running;

use std::path::{Path, PathBuf};

use warpweft::onnx::Model;
use warpweft::{Result, Tensor};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/models").join(name)
}

fn load(name: &str) -> Result<Model> {
    Model::load(fixture(&format!("{name}.onnx")))
}

/// The first output for `inputs`, which are in the model's order.
fn run(model: &Model, inputs: &[Tensor]) -> Result<Tensor> {
    let names = model.inputs().iter().map(|port| &port.name);
    Ok(model.run(names.zip(inputs))?.swap_remove(0).1)
}
