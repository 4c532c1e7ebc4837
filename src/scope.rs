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

/// An open scope. It closes when it is dropped, also in unwinding.
///
/// Its methods are not generic, so that each of the hundreds of ops adds only its own body.
struct Scope {
    is_outermost: bool,
}

impl Scope {
    fn at(site: Site) -> Scope {
        let is_outermost = OUTERMOST.get().is_none();
        if is_outermost {
            OUTERMOST.set(Some(site));
        }
        Scope { is_outermost }
    }

    #[track_caller]
    fn of(name: &'static str) -> Scope {
        Scope::at(site_of(name))
    }

    /// Closes it, and gives its site if it was the outermost.
    fn close(self) -> Option<Site> {
        self.is_outermost.then(current_site)
    }

    fn finish(self, result: Result<Node>) -> Tensor {
        match self.close() {
            Some(site) => finish(result, site),
            None => Tensor::new(result),
        }
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        if self.is_outermost {
            OUTERMOST.set(None);
        }
    }
}

/// Runs the body of an op that is a composition of others.
#[track_caller]
pub(crate) fn op(name: &'static str, body: impl FnOnce() -> Tensor) -> Tensor {
    Scope::of(name).finish(body().into_node())
}

/// Runs the body of an op that checks its arguments or makes nodes itself.
#[track_caller]
pub(crate) fn try_op(name: &'static str, body: impl FnOnce() -> Result<Node>) -> Tensor {
    Scope::of(name).finish(body())
}

/// Runs the body of an op with several results. If it fails, each carries the error.
#[track_caller]
pub(crate) fn try_ops<const N: usize>(
    name: &'static str,
    body: impl FnOnce() -> Result<[Tensor; N]>,
) -> [Tensor; N] {
    match try_list(name, body) {
        Ok(results) => results,
        Err(error) => std::array::from_fn(|_| error.clone().into()),
    }
}

/// Runs the body of an op whose number of results depends on its arguments.
#[track_caller]
pub(crate) fn try_list<List: AsMut<[Tensor]>>(
    name: &'static str,
    body: impl FnOnce() -> Result<List>,
) -> Result<List> {
    let scope = Scope::of(name);
    let results = body();
    let Some(site) = scope.close() else { return results };
    let mut results = results.map_err(|error| site.blame(error))?;
    for result in results.as_mut() {
        *result = finish(result.node().cloned(), site);
        result.node()?;
    }
    Ok(results)
}

/// Runs `body` with `site` as the outermost call, unless there is one already.
pub(crate) fn within<T>(site: Site, body: impl FnOnce() -> T) -> T {
    let _scope = Scope::at(site);
    body()
}

/// The caller's call of the op `name`.
#[track_caller]
pub(crate) fn site_of(name: &'static str) -> Site {
    Site { op: name, location: Location::caller() }
}

fn finish(result: Result<Node>, site: Site) -> Tensor {
    let bounded = result.and_then(|node| bound_backlog(&node).map(|()| node));
    Tensor::new(bounded.map_err(|error| site.blame(error)))
}

/// Evaluates `node` if too much is pending behind it.
#[inline]
pub(crate) fn bound_backlog(node: &Node) -> Result<()> {
    if node.is_overdue() { crate::eval::evaluate(&[node]) } else { Ok(()) }
}

/// The call to blame for a fault that only the data will reveal.
pub(crate) fn current_site() -> Site {
    OUTERMOST.get().expect("only the body of an op asks for its site")
}
