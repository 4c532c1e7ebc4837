//! The routines. Each is fixed WGSL from `wgsl/`, and the dispatches that run it.

mod custom;
mod fft;
mod filter;
mod linalg;
mod nonzero;
mod scan;
mod scatter;
mod sort;

use warpweft_core::routine::{Call, Routine};

use crate::{Job, Target};

pub fn generate(call: &Call, target: &Target) -> Result<Job, String> {
    match &call.routine {
        Routine::Custom(custom) => custom::generate(custom, call),
        Routine::Scan(scan) => scan::generate(scan),
        Routine::Nonzero(nonzero) => nonzero::generate(nonzero),
        Routine::Filter(filter) => filter::generate(filter, call),
        Routine::Sort(sort) => sort::generate(sort, call),
        Routine::Search(search) => sort::generate_search(search, call),
        Routine::Scatter(scatter) => scatter::generate(scatter, call),
        Routine::Fft(fft) => fft::generate(fft, call, target),
        Routine::Linalg(linalg) if cfg!(feature = "linalg") => linalg::generate(linalg, call),
        Routine::Linalg(_) => Err("this build has no linear algebra".to_owned()),
    }
}
