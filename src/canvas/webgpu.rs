//! Paints packed pixels on a canvas's WebGPU context.
//!
//! A `wgpu::Surface` would have to be kept for each canvas, since making one resets
//! the canvas. The context remembers its own configuration, so this keeps nothing.

use js_sys::{Object, Reflect};
use warpweft_core::backend::Pending;
use warpweft_core::graph::Node;
use warpweft_core::runtime::Device;
use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;

use super::bindings::AnyCanvas;
use super::{context_of, refusal, resize, size_of_picture};
use crate::Result;
use crate::eval::storage_of;
use crate::gpu::{wgpu, wgpu_of};

/// WebGPU's `GPUTextureUsage.RENDER_ATTACHMENT`.
const RENDER_ATTACHMENT: u32 = 0x10;

#[wasm_bindgen]
extern "C" {
    /// A `GPUCanvasContext`.
    type Context;
    #[wasm_bindgen(method, catch)]
    fn configure(this: &Context, configuration: &Object) -> Result<(), js_sys::Error>;
    #[wasm_bindgen(method, catch, js_name = getConfiguration)]
    fn configuration(this: &Context) -> Result<JsValue, js_sys::Error>;
    #[wasm_bindgen(method, catch, js_name = getCurrentTexture)]
    fn current_texture(this: &Context) -> Result<wgpu::webgpu::GpuTexture, js_sys::Error>;

    #[wasm_bindgen(js_namespace = ["navigator", "gpu"], js_name = getPreferredCanvasFormat)]
    fn preferred_format() -> JsValue;
}

/// Computes the pixels, and gives the work of painting them.
pub(super) fn start(device: Device, pixels: &Node, canvas: AnyCanvas) -> Result<Pending<()>> {
    let raw = wgpu_of(&device)?.device().clone();
    let [width, height] = size_of_picture(pixels, raw.limits().max_texture_dimension_2d)?;
    let context: Context = context_of(&canvas, "webgpu")?;
    let storage = storage_of(pixels)?;
    Ok(Box::pin(async move {
        let painted = {
            let buffer = storage.buffer_on(&device.backends()[0]).await?;
            resize(&canvas, width, height)?;
            wgpu_of(&device)?.paint(&buffer, &current_texture(&context, &raw, width, height)?)?
        };
        // The next frame can have the buffer, since its work queues behind this one's.
        drop(storage);
        painted.await
    }))
}

/// The texture that the canvas will show next.
fn current_texture(
    context: &Context,
    device: &wgpu::Device,
    width: u32,
    height: u32,
) -> Result<wgpu::Texture> {
    let name = preferred_format();
    let format = match name == "bgra8unorm" {
        true => wgpu::TextureFormat::Bgra8Unorm,
        false => wgpu::TextureFormat::Rgba8Unorm,
    };
    let settings = [
        ("device", device.as_webgpu().map_or(JsValue::NULL, JsValue::from)),
        ("format", name),
        ("usage", RENDER_ATTACHMENT.into()),
        ("alphaMode", "premultiplied".into()),
    ];
    configure(context, &settings.map(|(key, value)| (key.into(), value))).map_err(refusal)?;
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    let texture = context.current_texture().map_err(refusal)?;
    Ok(device.create_texture_from_webgpu_handle(texture, &descriptor, None))
}

/// Configuring reallocates the canvas's textures, so it is skipped if nothing would change.
fn configure(context: &Context, settings: &[(JsValue, JsValue)]) -> Result<(), js_sys::Error> {
    // An older browser cannot tell, and is configured each time.
    let current = context.configuration().unwrap_or(JsValue::NULL);
    let holds = |(key, value): &(_, _)| Reflect::get(&current, key).is_ok_and(|is| is == *value);
    if settings.iter().all(holds) {
        return Ok(());
    }
    let configuration = Object::new();
    for (key, value) in settings {
        Reflect::set(&configuration, key, value)?;
    }
    context.configure(&configuration)
}
