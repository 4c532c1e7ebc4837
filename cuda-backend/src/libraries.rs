//! Finds NVIDIA's three libraries, and says which are missing or too old.
//!
//! cudarc panics on a call into a library that it cannot load, so nothing is called before this.

#![allow(unsafe_code, reason = "it loads and calls C libraries")]

use std::fmt;
use std::sync::OnceLock;

use cudarc::{cublas, driver, nvrtc};

/// The oldest major version of each library that has been built against.
const OLDEST: i32 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub i32, pub i32);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// The newest CUDA that the driver supports.
fn driver_version() -> Option<Version> {
    let mut number = 0;
    // SAFETY: the library is NVIDIA's by its name, and the call writes one integer.
    let is_known = unsafe {
        driver::sys::is_culib_present()
            && driver::sys::cuDriverGetVersion(&mut number).result().is_ok()
    };
    is_known.then_some(Version(number / 1000, number % 1000 / 10))
}

fn cublas_version() -> Option<Version> {
    use cublas::sys::{cublasGetProperty, is_culib_present, libraryPropertyType::*};
    let (mut major, mut minor) = (0, 0);
    // SAFETY: the library is NVIDIA's by its name, and each call writes one integer.
    let is_known = unsafe {
        is_culib_present()
            && cublasGetProperty(MAJOR_VERSION, &mut major).result().is_ok()
            && cublasGetProperty(MINOR_VERSION, &mut minor).result().is_ok()
    };
    is_known.then_some(Version(major, minor))
}

pub fn nvrtc_version() -> Option<Version> {
    let (mut major, mut minor) = (0, 0);
    // SAFETY: the library is NVIDIA's by its name, and the call writes two integers.
    let is_known = unsafe {
        nvrtc::sys::is_culib_present()
            && nvrtc::sys::nvrtcVersion(&mut major, &mut minor).result().is_ok()
    };
    is_known.then_some(Version(major, minor))
}

/// The versions of the driver, cuBLAS and NVRTC, or why they will not do.
pub fn versions() -> Result<[Version; 3], String> {
    static FOUND: OnceLock<[Option<Version>; 3]> = OnceLock::new();
    judge(*FOUND.get_or_init(|| [driver_version(), cublas_version(), nvrtc_version()]))
}

/// Whether there is a driver. It is far quicker to load than the other two.
pub fn has_driver() -> bool {
    driver_version().is_some()
}

pub fn judge(found: [Option<Version>; 3]) -> Result<[Version; 3], String> {
    let files = match cfg!(windows) {
        true => ["nvcuda.dll", "cublas64_13.dll", "nvrtc64_130_0.dll"],
        false => ["libcuda.so.1", "libcublas.so.13 or .12", "libnvrtc.so.13 or .12"],
    };
    let names = ["the NVIDIA driver", "cuBLAS", "NVRTC"];
    let problem = |at: usize| match (names[at], found[at], found[0]) {
        (name, None, _) => Some(format!("{name} ({}) was not found", files[at])),
        (name, Some(own), _) if own.0 < OLDEST => {
            Some(format!("{name} is for CUDA {own}, but {OLDEST} or later is needed"))
        }
        (name, Some(own), Some(driver)) if own.0 > driver.0 => {
            Some(format!("{name} is for CUDA {own}, but the driver supports only {driver}"))
        }
        _ => None,
    };
    let problems = Vec::from_iter((0..3).filter_map(problem));
    match found {
        [Some(driver), Some(cublas), Some(nvrtc)] if problems.is_empty() => {
            Ok([driver, cublas, nvrtc])
        }
        _ => Err(problems.join("; ")),
    }
}
