//! Draws a tensor as a PNG file.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use warpweft::{DType, Tensor};

use crate::{Failure, Result};

/// Black through violet and orange to white, as evenly spaced colours.
const PALETTE: [[f32; 3]; 6] = [
    [0.0, 0.0, 0.03],
    [0.16, 0.07, 0.38],
    [0.55, 0.16, 0.50],
    [0.90, 0.36, 0.33],
    [1.0, 0.72, 0.36],
    [1.0, 1.0, 0.92],
];

/// Stretches the finite values to span 0 to 1. NaN becomes 0.
fn normalise(values: &Tensor) -> Tensor {
    let finite = values.isfinite();
    let (least, greatest) = (
        finite.where_(values, f64::INFINITY).min(..),
        finite.where_(values, f64::NEG_INFINITY).max(..),
    );
    let stretched = ((values - &least) / (greatest - least)).clip(0, 1);
    stretched.isnan().where_(0, stretched)
}

fn apply_palette(levels: &Tensor) -> Tensor {
    let distances = levels.expand_dims(-1) * (PALETTE.len() - 1) - Tensor::arange(PALETTE.len());
    (1 - distances.abs()).maximum(0).matmul(PALETTE)
}

/// The tensor's height, width and channels, and its samples.
fn samples(tensor: &Tensor, path: &Path) -> Result<([usize; 3], Vec<u8>)> {
    let shape = tensor.shape()?;
    let mut dims = if shape.size() == 0 { &[] } else { &shape[..] };
    while let [1, rest @ ..] = dims
        && !matches!(dims, [_, _] | [_, _, 3 | 4] | [_])
    {
        dims = rest;
    }
    let values = tensor.astype(DType::F32);
    let (size, levels) = match *dims {
        [height, width] | [height, width, 1] => {
            ([height, width, 3], apply_palette(&normalise(&values)))
        }
        [height, width, channels @ (3 | 4)] => {
            let is_float = tensor.dtype()?.is_float();
            ([height, width, channels], if is_float { values } else { values / 255 })
        }
        _ => {
            return Err(Failure::file(
                path,
                format_args!(
                    "cannot draw the shape {shape}; it needs [height, width] or [height, width, 3 or 4]"
                ),
            ));
        }
    };
    Ok((size, (levels * 255).round().astype(DType::U8).to_vec()?))
}

fn encode([height, width, channels]: [usize; 3], samples: &[u8]) -> std::io::Result<Vec<u8>> {
    let side = |length| u32::try_from(length).map_err(std::io::Error::other);
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, side(width)?, side(height)?);
    encoder.set_color(if channels == 4 { png::ColorType::Rgba } else { png::ColorType::Rgb });
    let mut writer = encoder.write_header()?;
    writer.write_image_data(samples)?;
    writer.finish()?;
    Ok(bytes)
}

/// Draws one channel through the palette, from its least value to its greatest.
/// Colour channels run from 0 to 1 as floats, and from 0 to 255 as integers.
pub fn save(tensor: &Tensor, path: &Path) -> Result {
    let (size, samples) = samples(tensor, path)?;
    let write = || -> std::io::Result<()> {
        let folder = std::path::absolute(path)?.with_file_name("");
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all(&encode(size, &samples)?)?;
        Ok(file.persist(path).map(drop)?)
    };
    write().map_err(|error| Failure::file(path, error))
}
