//! `warpweft show`: lists, prints and draws the tensors of a file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use warpweft::{Backend, Tensor, npz};

use crate::{Common, Failure, Result, picture, report};

#[derive(Args)]
pub struct Options {
    /// An .npy or .npz file
    file: PathBuf,
    /// Only the tensor of this name
    #[arg(long)]
    name: Option<String>,
    /// Draw the tensor: [height, width] through a colour map, or [height, width, 3 or 4] as RGB or RGBA
    #[arg(long, value_name = "OUT")]
    png: Option<PathBuf>,
}

fn load(path: &Path) -> Result<Vec<(String, Tensor)>> {
    let mut start = [0; 2];
    let is_zip = File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"PK";
    if is_zip {
        return Ok(npz::load(path)?);
    }
    Ok(vec![(path.file_stem().unwrap_or_default().to_string_lossy().into(), Tensor::load(path)?)])
}

pub fn run(options: &Options, common: &Common) -> Result {
    // Printing a file is not worth starting a GPU for.
    common.switch_to(common.backend.or(Some(Backend::Cpu)))?;
    let mut tensors = load(&options.file)?;
    let names = format!("{:?}", tensors.iter().map(|(name, _)| name).collect::<Vec<_>>());
    if let Some(wanted) = &options.name {
        tensors.retain(|(name, _)| name == wanted);
        if tensors.is_empty() {
            return Err(Failure::file(
                &options.file,
                format_args!("has no tensor {wanted:?}, only {names}"),
            ));
        }
    }
    if let Some(path) = &options.png {
        let [(_, tensor)] = &tensors[..] else {
            return Err(Failure::file(
                &options.file,
                format_args!("holds {names}; choose one to draw with --name"),
            ));
        };
        picture::save(tensor, path)?;
    }
    if common.json {
        return report::line(json!({"tensors": report::listing(&tensors)?}));
    }
    tensors.iter().try_for_each(|(name, tensor)| {
        report::line(format_args!("{}\n{tensor}", report::heading(name, tensor)?))
    })
}
