//! The app's own wgpu device, and the pass that stretches a texture over its window.

use std::sync::Arc;

use pollster::block_on;
use warpweft::gpu::wgpu::{self, CurrentSurfaceTexture, TextureFormat, TextureUsages};
use winit::window::Window;

use crate::Outcome;

pub struct Screen {
    pub window: Arc<Window>,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// What [`Screen::present`] shows.
    pub picture: wgpu::Texture,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    blitter: wgpu::util::TextureBlitter,
}

impl Screen {
    pub fn new(window: Arc<Window>, [height, width]: [u32; 2]) -> Outcome<Screen> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let surface = instance.create_surface(window.clone())?;
        let adapter = block_on(instance.request_adapter(&wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            compatible_surface: Some(&surface),
            ..Default::default()
        }))?;
        let (device, queue) = block_on(adapter.request_device(&Default::default()))?;
        let configuration = surface.get_default_config(&adapter, width, height);
        let mut configuration = configuration.ok_or("the adapter cannot draw in this window")?;
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        surface.configure(&device, &configuration);

        // The pixels are sRGB already, so they are decoded only if the surface encodes them again.
        let format = match configuration.format.has_srgb_suffix() {
            true => TextureFormat::Rgba8UnormSrgb,
            false => TextureFormat::Rgba8Unorm,
        };
        let picture = device.create_texture(&wgpu::TextureDescriptor {
            label: Some("picture"),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::COPY_DST | TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let blitter = wgpu::util::TextureBlitterBuilder::new(&device, configuration.format)
            .sample_type(wgpu::FilterMode::Linear)
            .build();
        Ok(Screen { window, device, queue, picture, surface, configuration, blitter })
    }

    /// Shows the picture. Returns whether the window could take a frame.
    pub fn present(&mut self) -> Outcome<bool> {
        let most = self.device.limits().max_texture_dimension_2d;
        let size = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.clamp(1, most));
        if size != [self.configuration.width, self.configuration.height] {
            [self.configuration.width, self.configuration.height] = size;
            self.surface.configure(&self.device, &self.configuration);
        }
        let frame = match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame) => {
                frame
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => return Ok(false),
            CurrentSurfaceTexture::Outdated => {
                self.surface.configure(&self.device, &self.configuration);
                return Ok(false);
            }
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => {
                return Err("the window's surface was lost".into());
            }
        };
        let [from, to] =
            [&self.picture, &frame.texture].map(|it| it.create_view(&Default::default()));
        let mut encoder = self.device.create_command_encoder(&Default::default());
        self.blitter.copy(&self.device, &mut encoder, &from, &to);
        self.queue.submit([encoder.finish()]);
        self.window.pre_present_notify();
        self.queue.present(frame);
        Ok(true)
    }
}
