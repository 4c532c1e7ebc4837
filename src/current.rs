//! Which device is current: the thread's, else the program's, else the default.

use std::cell::RefCell;

use crate::{Backend, Device, Result};

/// The devices that the whole program shares.
pub(crate) struct Shared {
    pub cpu: Option<Device>,
    opened: Vec<(Backend, Device)>,
    current: Option<Device>,
}

impl Shared {
    const fn new() -> Shared {
        Shared { cpu: None, opened: Vec::new(), current: None }
    }

    pub fn opened(&self, backend: Backend) -> Option<Device> {
        self.opened.iter().find(|(known, _)| *known == backend).map(|(_, device)| device.clone())
    }

    /// Keeps `device`, unless another thread opened one first, and returns the one kept.
    pub fn remember(&mut self, backend: Backend, device: Device) -> Device {
        self.opened(backend).unwrap_or_else(|| {
            self.opened.push((backend, device.clone()));
            device
        })
    }
}

#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn with_shared<T>(action: impl FnOnce(&mut Shared) -> T) -> T {
    static SHARED: std::sync::Mutex<Shared> = std::sync::Mutex::new(Shared::new());
    action(&mut warpweft_core::lock(&SHARED))
}

#[cfg(target_arch = "wasm32")]
pub(crate) fn with_shared<T>(action: impl FnOnce(&mut Shared) -> T) -> T {
    thread_local!(static SHARED: RefCell<Shared> = const { RefCell::new(Shared::new()) });
    SHARED.with_borrow_mut(action)
}

thread_local! {
    static SCOPED: RefCell<Option<Device>> = const { RefCell::new(None) };
}

#[cfg(not(target_arch = "wasm32"))]
fn default_device() -> Result<Device> {
    let name = std::env::var_os("WARPWEFT_BACKEND").filter(|name| !name.is_empty());
    Device::open(name.map_or(Ok(Backend::Auto), |name| name.to_string_lossy().parse())?)
}

/// A browser can open a GPU only by awaiting [`Device::request`].
#[cfg(target_arch = "wasm32")]
fn default_device() -> Result<Device> {
    Ok(Device::cpu())
}

/// The device that a read on this thread would use.
///
/// Until [`set_device`] is called, that is the backend named by the environment
/// variable `WARPWEFT_BACKEND`, or else [`Backend::Auto`]. In a browser it is the CPU.
pub fn current_device() -> Result<Device> {
    let chosen =
        SCOPED.with_borrow(Clone::clone).or_else(|| with_shared(|shared| shared.current.clone()));
    if let Some(device) = chosen {
        return Ok(device);
    }
    let device = default_device()?;
    Ok(with_shared(|shared| shared.current.get_or_insert(device).clone()))
}

/// Makes `device` current on every thread that is not inside [`with_device`].
pub fn set_device(device: &Device) {
    let _previous = with_shared(|shared| shared.current.replace(device.clone()));
}

/// Runs `body` with `device` current on this thread.
///
/// It is the read that picks the device, not the op, so read inside `body`.
///
/// ```
/// # use warpweft::{Device, Tensor, with_device};
/// let total = with_device(&Device::cpu(), || Tensor::arange(5).sum(..).item::<i32>())?;
/// assert_eq!(total, 10);
/// # Ok::<(), warpweft::Error>(())
/// ```
pub fn with_device<T>(device: &Device, body: impl FnOnce() -> T) -> T {
    struct Restore(Option<Device>);

    impl Drop for Restore {
        fn drop(&mut self) {
            SCOPED.set(self.0.take());
        }
    }

    let _restore = Restore(SCOPED.replace(Some(device.clone())));
    body()
}
