//! Turns a tensor into RGBA pixels. It is all tensor ops, so it fuses with the
//! work that made the tensor and runs on any backend.

mod tables;

use std::fmt;
use std::str::FromStr;

use crate::scope::try_op;
use crate::{DType, Error, ErrorKind, IndexMode, Result, SliceItem, Tensor};

/// The colours in a colormap.
const LEVELS: usize = 256;

/// The colours that stand for values from least to greatest.
///
/// All but `Gray` are matplotlib's tables of 256 colours, which Nathaniel J. Smith,
/// Stéfan van der Walt and Eric Firing designed and released under CC0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Colormap {
    /// Violet through teal to yellow.
    #[default]
    Viridis,
    /// Black through purple and salmon to cream.
    Magma,
    /// Black through purple and orange to yellow.
    Inferno,
    /// Black to white.
    Gray,
}

impl Colormap {
    const ALL: [Colormap; 4] = [Self::Viridis, Self::Magma, Self::Inferno, Self::Gray];

    /// Its name in matplotlib, which `parse` takes.
    pub fn name(self) -> &'static str {
        match self {
            Colormap::Viridis => "viridis",
            Colormap::Magma => "magma",
            Colormap::Inferno => "inferno",
            Colormap::Gray => "gray",
        }
    }

    /// Its colours as packed pixels.
    fn table(self) -> Vec<u32> {
        let colours = match self {
            Colormap::Viridis => tables::VIRIDIS,
            Colormap::Magma => tables::MAGMA,
            Colormap::Inferno => tables::INFERNO,
            Colormap::Gray => std::array::from_fn(|level| level as u32 * 0x01_01_01),
        };
        colours.map(|rgb| (rgb << 8 | 0xFF).swap_bytes()).into()
    }
}

impl FromStr for Colormap {
    type Err = Error;

    fn from_str(name: &str) -> Result<Colormap> {
        Colormap::ALL.into_iter().find(|colormap| colormap.name() == name).ok_or_else(|| {
            let (value, needed) = (format!("{name:?}"), "viridis, magma, inferno or gray");
            ErrorKind::Argument { name: "colormap", value, needed }.into()
        })
    }
}

impl fmt::Display for Colormap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// How `[height, width]` values become colours. A [`Colormap`] converts to it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ColorOptions {
    colormap: Colormap,
    min: Option<f64>,
    max: Option<f64>,
}

impl ColorOptions {
    /// Viridis, from the least finite value to the greatest.
    pub fn new() -> Self {
        Self::default()
    }

    /// The colours to use.
    pub fn colormap(self, colormap: Colormap) -> Self {
        Self { colormap, ..self }
    }

    /// The value that gets the first colour, as do all below it.
    pub fn min(self, min: f64) -> Self {
        Self { min: Some(min), ..self }
    }

    /// The value that gets the last colour, as do all above it.
    pub fn max(self, max: f64) -> Self {
        Self { max: Some(max), ..self }
    }

    fn check(&self, dtype: DType) -> Result<()> {
        let largest = if dtype == DType::F64 { f64::MAX } else { f32::MAX.into() };
        let refuse = |name, value: f64, needed| {
            Err(ErrorKind::Argument { name, value: format!("{value:?}"), needed }.into())
        };
        for (name, bound) in [("min", self.min), ("max", self.max)] {
            if let Some(bound) = bound.filter(|bound| !(-largest..=largest).contains(bound)) {
                return refuse(name, bound, "finite in the tensor's type");
            }
        }
        match (self.min, self.max) {
            (Some(min), Some(max)) if min > max => refuse("min", min, "at most `max`"),
            _ => Ok(()),
        }
    }
}

impl From<Colormap> for ColorOptions {
    fn from(colormap: Colormap) -> Self {
        Self::new().colormap(colormap)
    }
}

/// The values that get the first and the last colour.
fn range_of(values: &Tensor, options: &ColorOptions, dtype: DType) -> (Tensor, Tensor) {
    let given = |bound: f64| Tensor::full_with([], bound, dtype);
    let least = || values.isfinite().where_(values, f64::INFINITY).min(..);
    let greatest = || values.isfinite().where_(values, f64::NEG_INFINITY).max(..);
    match (options.min, options.max) {
        (Some(min), Some(max)) => (given(min), given(max)),
        (Some(min), None) => (given(min), greatest()),
        (None, Some(max)) => (least().minimum(max), given(max)),
        (None, None) => (least(), greatest()),
    }
}

fn through_colormap(values: &Tensor, options: &ColorOptions) -> Result<Tensor> {
    let dtype = if values.dtype()? == DType::F64 { DType::F64 } else { DType::F32 };
    options.check(dtype)?;
    let values = values.astype(dtype);
    let (low, high) = range_of(&values, options, dtype);
    // The difference of two finite numbers can overflow, but that of their halves cannot.
    let fraction = (&values * 0.5 - &low * 0.5) / (&high * 0.5 - &low * 0.5);
    let level = values.greater(low).where_(values.less(high).where_(fraction, 1), 0) * LEVELS;
    let table = Tensor::from(options.colormap.table());
    Ok(values.isnan().where_(0, table.take_with(level.astype(DType::I32), 0, IndexMode::Clip)))
}

fn from_channels(colours: &Tensor, channels: usize) -> Result<Tensor> {
    let scale = if colours.dtype()?.is_integer() { 1 } else { u8::MAX };
    let opaque = if channels == 3 { 0xFF00_0000u32 } else { 0 };
    Ok((0..channels).fold(Tensor::from(opaque), |pixels, channel| {
        let values = colours.slice([SliceItem::Ellipsis, channel.into()]).astype(DType::F32);
        let byte = (values * scale).round().astype(DType::U8).astype(DType::U32);
        pixels.bitwise_or(byte.bitwise_left_shift(8 * channel))
    }))
}

/// `[height, width]` words, each a pixel with red in its lowest byte and alpha in its highest.
pub(crate) fn packed_pixels(tensor: &Tensor, options: &ColorOptions) -> Result<Tensor> {
    let shape = tensor.shape()?;
    let has_pixels = shape.size() > 0;
    match shape[..] {
        [_, _] if has_pixels => through_colormap(tensor, options),
        [_, _, 1] if has_pixels => through_colormap(&tensor.squeeze(-1), options),
        [_, _, channels @ (3 | 4)] if has_pixels => from_channels(tensor, channels),
        _ => {
            let needed = "[height, width] or [height, width, 1, 3 or 4], with at least one pixel";
            Err(ErrorKind::Shape { shape, needed: needed.into() }.into())
        }
    }
}

impl Tensor {
    /// The tensor as a picture: `[height, width, 4]` bytes of red, green, blue and alpha.
    ///
    /// `[height, width]` values go through a colormap, from the least finite value to the
    /// greatest unless `options` give a range. NaN is transparent, and a constant picture has
    /// the first colour. `[height, width, 3 or 4]` are colours already, from 0 to 1 as floats
    /// and from 0 to 255 as integers, and `options` do not apply.
    ///
    /// ```
    /// # use warpweft::*;
    /// let pixels = Tensor::from([[2.0, 4.0, f32::NAN]]).to_rgba(Colormap::Gray);
    /// assert_eq!(pixels.to_vec::<u8>()?, [0, 0, 0, 255, 255, 255, 255, 255, 0, 0, 0, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "colormap")]
    pub fn to_rgba(&self, options: impl Into<ColorOptions>) -> Tensor {
        try_op("to_rgba", || {
            let pixels = packed_pixels(self, &options.into())?.expand_dims(-1);
            let shifts = Tensor::arange(4).astype(DType::U32) * 8;
            pixels.bitwise_right_shift(shifts).astype(DType::U8).into_node()
        })
    }
}
