//! The scope of a public op. The outermost one takes the blame for an error, so
//! a composition never names its parts.

use std::cell::Cell;
use std::panic::Location;

use warpweft_core::Site;
use warpweft_core::graph::Node;

use crate::{Result, Tensor};

thread_local! {
    static OUTERMOST: Cell<Option<Site>> = const { Cell::new(None) };
}

/// Closes the outermost scope, also when unwinding.
struct Outermost;

impl Drop for Outermost {
    fn drop(&mut self) {
        OUTERMOST.set(None);
    }
}

/// Runs the body of an op that is a composition of others.
#[track_caller]
pub(crate) fn op(name: &'static str, body: impl FnOnce() -> Tensor) -> Tensor {
    try_op(name, || body().into_node())
}

/// Runs the body of an op that checks its arguments or makes nodes itself.
#[track_caller]
pub(crate) fn try_op(name: &'static str, body: impl FnOnce() -> Result<Node>) -> Tensor {
    if OUTERMOST.get().is_some() {
        return Tensor::new(body());
    }
    let site = site_of(name);
    OUTERMOST.set(Some(site));
    let outermost = Outermost;
    let result = body();
    drop(outermost);
    finish(result, site)
}

/// The caller's call of the op `name`.
#[track_caller]
pub(crate) fn site_of(name: &'static str) -> Site {
    Site { op: name, location: Location::caller() }
}

fn finish(result: Result<Node>, site: Site) -> Tensor {
    let bounded = result.and_then(|node| {
        if node.is_overdue() {
            crate::eval::evaluate(&[&node])?;
        }
        Ok(node)
    });
    Tensor::new(bounded.map_err(|error| site.blame(error)))
}

/// The call to blame for a fault that only the data will reveal.
pub(crate) fn current_site() -> Site {
    OUTERMOST.get().expect("only the body of an op asks for its site")
}
