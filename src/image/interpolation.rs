//! How a value between pixels is made from those around it.

use super::picture::Picture;
use crate::{Result, Tensor};

/// How a value between pixels is made from those around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// The nearest pixel. It takes any real type, and masks.
    Nearest,
    /// Straight lines between 2 × 2 pixels.
    #[default]
    Bilinear,
    /// Catmull-Rom cubics through 4 × 4 pixels. It is sharper, and may overshoot.
    Bicubic,
}

impl Interpolation {
    pub(super) fn accept(self, image: &Tensor) -> Result<Picture> {
        if self == Interpolation::Nearest {
            Picture::of_any_type(image)
        } else {
            Picture::new(image)
        }
    }

    /// The weight at each whole distance and beyond, as a polynomial in the distance with its
    /// highest power first. `Nearest` has no weights.
    pub(super) fn pieces(self) -> &'static [&'static [f64]] {
        match self {
            Interpolation::Nearest => &[],
            Interpolation::Bilinear => &[&[-1.0, 1.0]],
            Interpolation::Bicubic => &[&[1.5, -2.5, 0.0, 1.0], &[-0.5, 2.5, -4.0, 2.0]],
        }
    }

    pub(super) fn weight(self, distance: f64) -> f64 {
        let piece = self.pieces().get(distance as usize).copied().unwrap_or_default();
        piece.iter().fold(0.0, |sum, coefficient| sum * distance + coefficient)
    }

    /// Each neighbour's offset and weight, for points that are `fraction` past a pixel.
    pub(super) fn taps(self, fraction: &Tensor) -> Vec<(i32, Tensor)> {
        let pieces = self.pieces().iter().zip(0..);
        let taps = pieces.flat_map(|(piece, whole)| {
            let weight = |distance: Tensor| {
                let highest = &distance * piece[0] + piece[1];
                piece[2..].iter().fold(highest, |sum, &coefficient| sum * &distance + coefficient)
            };
            [(-whole, weight(fraction + whole)), (whole + 1, weight((whole + 1) - fraction))]
        });
        taps.collect()
    }
}
