//! Draws the ripples from some drops of water, on WebGPU or else on the CPU.

#![cfg(target_arch = "wasm32")]

use warpweft::{Backend, ColorOptions, Colormap, DType, Device, Tensor, draw, set_device};
use wasm_bindgen::prelude::*;
use web_sys::HtmlCanvasElement;

const SHAPE: [usize; 2] = [320, 480];
/// In pixels.
const WAVELENGTH: f32 = 24.0;

/// Opens the backend of this name, and describes its device.
#[wasm_bindgen]
pub async fn open(backend: String) -> Result<String, JsError> {
    let device = Device::request(backend.parse::<Backend>()?).await?;
    set_device(&device);
    Ok(device.to_string())
}

/// The water's height, from -1 to 1, around drops at the pixels `(xs[i], ys[i])`.
fn ripples(xs: Vec<f32>, ys: Vec<f32>) -> Tensor {
    let along =
        |index: Tensor, drops| index.astype(DType::F32).expand_dims(-1) - Tensor::from(drops);
    // These are [height, width, drops], and never stored.
    let (dx, dy) = (along(Tensor::col_index(SHAPE), xs), along(Tensor::row_index(SHAPE), ys));
    let distance = (dx.square() + dy.square()).sqrt();
    (distance * (std::f32::consts::TAU / WAVELENGTH)).cos().mean(-1)
}

/// Draws the ripples on `canvas`.
#[wasm_bindgen]
pub async fn show(canvas: HtmlCanvasElement, xs: Vec<f32>, ys: Vec<f32>) -> Result<(), JsError> {
    let colours = ColorOptions::new().colormap(Colormap::Magma).min(-1.0).max(1.0);
    Ok(draw(&ripples(xs, ys), &canvas, colours).await?)
}
