//! The few calls that drawing makes on a canvas. web-sys gives each kind of canvas
//! its own types, though their methods are the same.

use wasm_bindgen::Clamped;
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
extern "C" {
    /// An `HTMLCanvasElement` or an `OffscreenCanvas`.
    pub type AnyCanvas;
    #[wasm_bindgen(method, getter)]
    pub fn width(this: &AnyCanvas) -> u32;
    #[wasm_bindgen(method, getter)]
    pub fn height(this: &AnyCanvas) -> u32;
    #[wasm_bindgen(method, setter, catch)]
    pub fn set_width(this: &AnyCanvas, width: u32) -> Result<(), js_sys::Error>;
    #[wasm_bindgen(method, setter, catch)]
    pub fn set_height(this: &AnyCanvas, height: u32) -> Result<(), js_sys::Error>;
    #[wasm_bindgen(method, catch, js_name = getContext)]
    pub fn get_context(
        this: &AnyCanvas,
        kind: &str,
    ) -> Result<Option<js_sys::Object>, js_sys::Error>;

    /// The 2D context of either.
    pub type Context2d;
    #[wasm_bindgen(method, catch, js_name = putImageData)]
    pub fn put_image_data(
        this: &Context2d,
        image: &ImageData,
        x: u32,
        y: u32,
    ) -> Result<(), js_sys::Error>;

    pub type ImageData;
    /// A view of `bytes`, good until wasm memory next grows.
    #[wasm_bindgen(constructor, catch)]
    pub fn new(bytes: Clamped<&[u8]>, width: u32) -> Result<ImageData, js_sys::Error>;
}
