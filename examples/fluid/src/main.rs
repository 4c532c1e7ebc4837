//! A window with a fluid to stir. The app opens the GPU, and Warpweft computes on that device.

mod brushes;
mod screen;

use std::sync::Arc;
use std::time::{Duration, Instant};

use warpweft::Device;
use warpweft_fluid::{Fluid, PICTURE};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{MouseButton, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::NamedKey;
use winit::window::{Window, WindowId};

use brushes::Brushes;
use screen::Screen;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const TITLE: &str = "Warpweft fluid: drag to stir";
/// A slower machine shows slow motion, and not larger steps.
const LONGEST_STEP: Duration = Duration::from_millis(33);

struct Running {
    screen: Screen,
    device: Device,
    fluid: Fluid,
    brushes: Brushes,
    stepped_at: Instant,
    titled_at: Instant,
    frames_since_title: u32,
}

impl Running {
    fn start(events: &ActiveEventLoop) -> Outcome<Running> {
        let [height, width] = PICTURE.map(|side| side as u32);
        let window = Window::default_attributes()
            .with_title(TITLE)
            .with_inner_size(LogicalSize::new(width, height));
        let screen = Screen::new(Arc::new(events.create_window(window)?), [height, width])?;
        // Strict, so that no step can fall back to the CPU and read the fluid back for it.
        let device = Device::from_wgpu(screen.device.clone(), screen.queue.clone())?.strict();
        warpweft::set_device(&device);
        Ok(Running {
            screen,
            device,
            fluid: Fluid::new()?,
            brushes: Brushes::default(),
            stepped_at: Instant::now(),
            titled_at: Instant::now(),
            frames_since_title: 0,
        })
    }

    fn draw_frame(&mut self) -> Outcome {
        let seconds =
            self.stepped_at.elapsed().clamp(Duration::from_millis(1), LONGEST_STEP).as_secs_f32();
        self.stepped_at = Instant::now();
        let pixels = self.fluid.step(&self.brushes.strokes(seconds), seconds);
        pollster::block_on(pixels.copy_to_texture(&self.screen.picture))?;
        if !self.screen.present()? {
            // Nothing else paces a hidden window.
            std::thread::sleep(LONGEST_STEP);
        }
        self.screen.window.request_redraw();
        self.update_title();
        Ok(())
    }

    fn update_title(&mut self) {
        self.frames_since_title += 1;
        let seconds = self.titled_at.elapsed().as_secs_f32();
        if seconds >= 1.0 {
            let rate = self.frames_since_title as f32 / seconds;
            let (name, readbacks) = (self.device.name(), self.device.counters().readbacks);
            let title = format!("{TITLE} | {name} | {rate:.0} frames/s | {readbacks} readbacks");
            self.screen.window.set_title(&title);
            (self.titled_at, self.frames_since_title) = (Instant::now(), 0);
        }
    }

    fn handle(&mut self, events: &ActiveEventLoop, event: WindowEvent) -> Outcome {
        match event {
            WindowEvent::RedrawRequested => self.draw_frame()?,
            WindowEvent::CursorMoved { position, .. } => {
                let size = self.screen.window.inner_size();
                let share = |at: f64, of: u32| (at as f32 / of.max(1) as f32).clamp(0.0, 1.0);
                let aspect = PICTURE[1] as f32 / PICTURE[0] as f32;
                self.brushes.pointer =
                    [aspect * share(position.x, size.width), share(position.y, size.height)];
            }
            WindowEvent::MouseInput { state, button: MouseButton::Left, .. } => {
                self.brushes.set_pressed(state.is_pressed());
            }
            WindowEvent::KeyboardInput { event, .. } if event.logical_key == NamedKey::Escape => {
                events.exit()
            }
            WindowEvent::CloseRequested => events.exit(),
            _ => {}
        }
        Ok(())
    }
}

#[derive(Default)]
struct App {
    running: Option<Running>,
    failure: Option<Box<dyn std::error::Error>>,
}

impl App {
    fn stop_if_failed(&mut self, events: &ActiveEventLoop, outcome: Outcome) {
        if let Err(failure) = outcome {
            self.failure.get_or_insert(failure);
            events.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let started = Running::start(events).map(|running| self.running = Some(running));
        self.stop_if_failed(events, started);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let handled = self.running.as_mut().map_or(Ok(()), |running| running.handle(events, event));
        self.stop_if_failed(events, handled);
    }

    /// The surface must go while the connection to the display is still open.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.running = None;
    }
}

fn main() -> Outcome {
    let mut app = App::default();
    EventLoop::new()?.run_app(&mut app)?;
    app.failure.map_or(Ok(()), Err)
}
