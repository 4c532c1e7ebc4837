//! Dye in an incompressible fluid, by Jos Stam's method of stable fluids.
//!
//! A step stirs the fluid, moves it along itself, and removes its divergence with an FFT. Lengths
//! are in heights of the picture, which wraps around at its edges. Nothing here knows of a window.

use std::f32::consts::TAU;

use warpweft::gpu::{Kernel, KernelOptions};
use warpweft::{ColorOptions, Compiled, DType, Result, Tensor, fft, keep, s};

/// The height and width of the dye, and so of the picture.
pub const PICTURE: [usize; 2] = [512, 1024];
/// The flow is smooth, so a coarser grid holds it.
const FLOW: [usize; 2] = [128, 256];

const VISCOSITY: f32 = 6e-6;
/// The shares of the speed and of the dye that are lost in a second.
const DRAG: f32 = 0.25;
const FADING: f32 = 0.3;
/// How strongly eddies are spun up, to make up for what the grid smooths away.
const SWIRL: f32 = 0.06;
const BRUSH_RADIUS: f32 = 0.03;

/// The path of a brush during one step, as `[x, y]`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stroke {
    /// Where it starts.
    pub from: [f32; 2],
    /// Where it ends. A brush at rest does nothing.
    pub to: [f32; 2],
    /// The red, green and blue of its dye.
    pub colour: [f32; 3],
}

/// The state, which stays on the GPU.
pub struct Fluid {
    /// `[2, height, width]`: along x and along y.
    velocity: Tensor,
    /// `[3, height, width]`: red, green and blue.
    dye: Tensor,
    step: Compiled,
}

impl Fluid {
    /// A clear fluid at rest.
    pub fn new() -> Result<Fluid> {
        let advect = Kernel::builder(include_str!("advect.wgsl"))
            .input("field", DType::F32)
            .input("shift", DType::F32)
            .output("moved", DType::F32)
            .build()?;
        let step = warpweft::compile(move |[velocity, dye, strokes, seconds]| {
            let carried = |field: &Tensor, [height, width]: [usize; 2], velocity: &Tensor| {
                let each_cell = KernelOptions::new().invocations((height * width) as u64);
                let [moved] =
                    advect.call_with([field, &(velocity * &seconds)], each_cell.zeroed(false));
                moved
            };
            let [start, path, colour] =
                [0..2, 2..4, 4..7].map(|part| strokes.slice(s![.., part, None, None]));

            let grip = coverage(FLOW, &start, &path);
            let pushed = (&grip * (&path / &seconds - &velocity)).sum(0) / grip.sum(0).maximum(1.0);
            let velocity = &velocity + pushed + confinement(&velocity) * &seconds;
            let velocity = incompressible(&carried(&velocity, FLOW, &velocity), &seconds);

            let poured = (coverage(PICTURE, &start, &path) * colour).sum(0);
            let dye = carried(&dye, PICTURE, &velocity) * (&seconds * -FADING).exp() + poured;
            let pixels = pixels(&dye);
            [velocity, dye, pixels]
        });
        let zeros =
            |channels, [height, width]: [usize; 2]| Tensor::zeros([channels, height, width]);
        Ok(Fluid { velocity: zeros(2, FLOW), dye: zeros(3, PICTURE), step })
    }

    /// Enqueues a step, and gives its picture as `u8` of shape `[height, width, 4]`.
    pub fn step(&mut self, strokes: &[Stroke], seconds: f32) -> Tensor {
        let row = |&Stroke { from: [x, y], to, colour: [red, green, blue] }: &Stroke| {
            [x, y, to[0] - x, to[1] - y, red, green, blue]
        };
        let strokes = Tensor::from_vec(strokes.iter().flat_map(row).collect(), [strokes.len(), 7]);
        let pixels;
        [self.velocity, self.dye, pixels] =
            self.step.call([&self.velocity, &self.dye, &strokes, &Tensor::from(seconds)]);
        pixels
    }
}

/// How much of each cell each stroke covers, from 0 to 1, as `[strokes, 1, height, width]`.
fn coverage([height, width]: [usize; 2], start: &Tensor, path: &Tensor) -> Tensor {
    let centres = |count: usize| (Tensor::arange(count) + 0.5) / height as f32;
    let part = |pairs: &Tensor, axis: usize| pairs.slice(s![.., axis..axis + 1]);
    let (x, y) = (centres(width) - part(start, 0), centres(height).expand_dims(1) - part(start, 1));
    let length = path.square().sum(keep(1)).sqrt();
    let along = (&x * part(path, 0) + &y * part(path, 1)) / (length.square() + 1e-12);
    let along = along.clip(0.0, 1.0);
    let gap = (x - &along * part(path, 0)).square() + (y - along * part(path, 1)).square();
    (gap / -BRUSH_RADIUS.powi(2)).exp() * (length / BRUSH_RADIUS).minimum(1.0)
}

/// Half the difference between each cell's two neighbours along `axis`.
fn slope(field: &Tensor, axis: isize) -> Tensor {
    (field.roll(-1, axis) - field.roll(1, axis)) * 0.5
}

/// The acceleration that turns the fluid around the centre of each eddy.
fn confinement(velocity: &Tensor) -> Tensor {
    let curl = slope(&velocity.slice(s![1]), -1) - slope(&velocity.slice(s![0]), -2);
    let (along_x, along_y) = (slope(&curl.abs(), -1), slope(&curl.abs(), -2));
    let scale = curl * (SWIRL * FLOW[0] as f32) / (along_x.hypot(&along_y) + 1e-6);
    Tensor::stack([along_y * &scale, -along_x * scale], 0)
}

/// Keeps the part of each wave that is across its direction, which has no divergence, and damps it.
fn incompressible(velocity: &Tensor, seconds: &Tensor) -> Tensor {
    let per_cell = TAU * FLOW[0] as f32;
    let waves = [fft::rfftfreq(FLOW[1]).expand_dims(0), fft::fftfreq(FLOW[0]).expand_dims(1)];
    let waves = waves.map(|wave| (wave * per_cell).broadcast_to([FLOW[0], FLOW[1] / 2 + 1]));
    let waves = Tensor::stack(waves, 0);
    let (squares, spectrum) = (waves.square().sum(0), fft::rfft2(velocity));
    let along = (&spectrum * &waves).sum(0) / squares.maximum(1.0);
    let damping = (-(squares * VISCOSITY + DRAG) * seconds).exp();
    fft::irfft2(&((spectrum - along * waves) * damping))
}

/// Lights the dye from above as if it had a relief, and keeps bright colours from clipping.
fn pixels(dye: &Tensor) -> Tensor {
    let thickness = dye.sum(0).maximum(0.0).sqrt();
    let light = 1.0 + (slope(&thickness, -2) * 9.0).tanh() * 0.5;
    let glow = 1.0 - (dye * light * -1.3).exp();
    let night = Tensor::from([0.002f32, 0.003, 0.008]).reshape([3, 1, 1]);
    (glow + night).sqrt().permute_dims([1, 2, 0]).to_rgba(ColorOptions::new())
}
