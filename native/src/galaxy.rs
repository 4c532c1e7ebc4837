//! The demo's simulation: two disc galaxies that pass close by each other.

use std::f64::consts::TAU;

use warpweft::{Compiled, Tensor, compile, s};

use crate::random::uniform;

pub const BODIES: usize = 3072;
const TIME_STEP: f64 = 0.03;
/// Added to each squared distance, so that close pairs stay finite.
const SOFTENING: f64 = 0.01;
/// The mass of a galaxy's stars together. Its core has mass 1.
const DISC_MASS: f64 = 0.05;

/// Each body's `[x, y, vx, vy, mass]`.
pub type State = [Tensor; 5];

/// A core at `side * (x, y)` with stars in circular orbits about it.
fn galaxy(seed: u64, side: f64) -> State {
    let count = BODIES / 2;
    let is_core = Tensor::arange(count).equal(0);
    let radius = is_core.where_(0, Tensor::from(uniform(seed, count, 0.15..1.0)));
    let angle = Tensor::from(uniform(seed + 1, count, 0.0..1.0)) * TAU;
    let speed = &radius * (radius.square() + SOFTENING).pow(-0.75);
    [
        &radius * angle.cos() - 2.0 * side,
        &radius * angle.sin() - 0.3 * side,
        -&speed * angle.sin() + 0.33 * side,
        speed * angle.cos() - 0.27 * side,
        is_core.where_(1, DISC_MASS / count as f64),
    ]
}

pub fn initial_state() -> State {
    let (first, second) = (galaxy(1, 1.0), galaxy(3, -1.0));
    std::array::from_fn(|part| Tensor::concat([&first[part], &second[part]], 0))
}

/// Advances a [`State`] by one time step. No pair of bodies is ever stored.
pub fn step() -> Compiled {
    compile(|[x, y, vx, vy, mass]| {
        let (dx, dy) = (&x - x.slice(s![.., None]), &y - y.slice(s![.., None]));
        let squared = dx.square() + dy.square() + SOFTENING;
        let pull = &mass / (&squared * squared.sqrt());
        let vx = vx + (dx * &pull).sum(1) * TIME_STEP;
        let vy = vy + (dy * pull).sum(1) * TIME_STEP;
        [x + &vx * TIME_STEP, y + &vy * TIME_STEP, vx, vy, mass]
    })
}

/// A `[height, width]` picture of the bodies. A Gaussian spot is the product of a
/// row's weight and a column's, so summing all the spots is one matrix product.
pub fn brightness([x, y, ..]: &State, height: usize, width: usize) -> Tensor {
    let pixels_per_unit = width as f64 / 9.0;
    let spots = |spread: f64| {
        let weights = |positions: &Tensor, pixels: usize| {
            let gaps =
                Tensor::arange(pixels).expand_dims(1) - (positions * pixels_per_unit + pixels / 2);
            (gaps / spread).square().minimum(30).negative().exp()
        };
        weights(y, height).matmul(weights(x, width).transpose())
    };
    (spots(1.0) * 3 + spots(12.0) * 0.25).log1p()
}
