//! What stirs the fluid: the pointer, or three brushes of its own while the pointer rests.

use std::f32::consts::TAU;

use warpweft_fluid::Stroke;

/// How long the pointer rests before the other brushes start again.
const PATIENCE_SECONDS: f32 = 4.0;

#[derive(Default)]
pub struct Brushes {
    /// In heights of the picture.
    pub pointer: [f32; 2],
    /// Where the pointer's stroke has got to, while its button is down.
    dragged_to: Option<[f32; 2]>,
    time: f32,
    idle_from: f32,
}

impl Brushes {
    pub fn set_pressed(&mut self, is_pressed: bool) {
        self.dragged_to = is_pressed.then_some(self.pointer);
    }

    /// The strokes of the next `seconds`. There are always three, so one trace serves every step.
    pub fn strokes(&mut self, seconds: f32) -> [Stroke; 3] {
        let (before, now) = (self.time, self.time + seconds);
        self.time = now;
        let mut strokes = [Stroke::default(); 3];
        if let Some(dragged_to) = &mut self.dragged_to {
            let from = std::mem::replace(dragged_to, self.pointer);
            strokes[0] = Stroke { from, to: self.pointer, colour: colour(0.3 * now) };
            self.idle_from = now + PATIENCE_SECONDS;
        } else if now >= self.idle_from {
            strokes = [0.0, 1.0, 2.0].map(|brush| Stroke {
                from: wandering(brush, before),
                to: wandering(brush, now),
                colour: colour(brush / 3.0 + 0.04 * now),
            });
        }
        strokes
    }
}

/// Where a brush is on its Lissajous curve.
fn wandering(brush: f32, time: f32) -> [f32; 2] {
    let phase = brush * TAU / 3.0;
    [
        1.0 + 0.75 * (0.9 * time + phase).sin(),
        0.5 + 0.33 * ((1.7 + 0.3 * brush) * time + 2.0 * phase).sin(),
    ]
}

/// A saturated colour, which goes once around the wheel from 0 to 1.
fn colour(hue: f32) -> [f32; 3] {
    [0.0, 1.0, 2.0].map(|channel| (0.5 + 0.5 * (TAU * (hue - channel / 3.0)).cos()).powi(3))
}
