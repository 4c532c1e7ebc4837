//! Draws a tensor as a PNG file.

use std::io::Write;
use std::path::Path;

use warpweft::{Colormap, Tensor};

use crate::{Failure, Result};

/// The tensor's height and width, and its RGBA samples. Leading axes of length 1 are ignored.
fn samples(tensor: &Tensor, path: &Path) -> Result<([usize; 2], Vec<u8>)> {
    let shape = tensor.shape()?;
    let mut dims = &shape[..];
    while let [1, rest @ ..] = dims
        && !matches!(dims, [_, _] | [_, _, 3 | 4] | [_])
    {
        dims = rest;
    }
    let pixels = tensor.reshape(dims).to_rgba(Colormap::Magma);
    let Ok(size) = pixels.shape() else {
        let needed = "[height, width] or [height, width, 3 or 4]";
        return Err(Failure::file(
            path,
            format_args!("cannot draw the shape {shape}; it needs {needed}"),
        ));
    };
    Ok(([size[0], size[1]], pixels.to_vec()?))
}

fn encode([height, width]: [usize; 2], samples: &[u8], file: impl Write) -> std::io::Result<()> {
    let side = |length| u32::try_from(length).map_err(std::io::Error::other);
    let mut encoder = png::Encoder::new(file, side(width)?, side(height)?);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(samples)?;
    Ok(writer.finish()?)
}

/// Saves the pixels of [`Tensor::to_rgba`], with the magma colormap.
pub fn save(tensor: &Tensor, path: &Path) -> Result {
    let (size, samples) = samples(tensor, path)?;
    warpweft_core::disk::replace(path, |file| encode(size, &samples, file))
        .map_err(|error| Failure::file(path, error))
}
