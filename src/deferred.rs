//! Results whose shape depends on data, so that a count must come back first.

use std::fmt;

use warpweft_core::Site;
use warpweft_core::backend::{Pending, Shareable};

use crate::scope::{site_of, within};
use crate::{DType, Device, Result, Tensor, current_device, with_device};

/// The result of an op whose shape depends on data, such as `nonzero`.
///
/// A count or a verdict is on its way back from the device, and the data stays there. Await
/// the result, or natively call `wait`. Under [`compile`](crate::compile) it is an error.
#[must_use = "await it, or call `wait`"]
pub struct Deferred<T>(Pending<T>);

/// The call and the device of an op that goes on after a read, when others may be current.
pub(crate) struct Steps {
    site: Site,
    device: Device,
}

impl Steps {
    pub fn run<T>(&self, step: impl FnOnce() -> T) -> T {
        with_device(&self.device, || within(self.site, step))
    }
}

impl<T: 'static> Deferred<T> {
    /// Runs the start of an op that may read several times, and returns the rest of it.
    #[track_caller]
    pub(crate) fn in_steps(
        name: &'static str,
        start: impl FnOnce(Steps) -> Result<Pending<T>>,
    ) -> Deferred<T> {
        let site = site_of(name);
        let rest = within(site, || start(Steps { site, device: current_device()? }));
        let result = async move { rest?.await };
        Deferred(Box::pin(async move { result.await.map_err(|error| site.blame(error)) }))
    }

    /// Runs the body of an op, which returns a count and what to make once that is known.
    /// The count is read from the device that is current now.
    #[track_caller]
    pub(crate) fn counting<Finish>(
        name: &'static str,
        body: impl FnOnce() -> Result<(Tensor, Finish)>,
    ) -> Deferred<T>
    where
        Finish: FnOnce(usize) -> Result<T> + Shareable + 'static,
    {
        let site = site_of(name);
        let started = within(site, || {
            body().map(|(count, finish)| (count.astype(DType::I32).read::<i32>(), finish))
        });
        let result = async move {
            let (count, finish) = started?;
            let count = count.await?[0] as usize;
            within(site, || finish(count))
        };
        Deferred(Box::pin(async move { result.await.map_err(|error| site.blame(error)) }))
    }

    /// Blocks until the shape is known.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn wait(self) -> Result<T> {
        warpweft_core::runtime::block_on(self.0)
    }
}

impl<T> IntoFuture for Deferred<T> {
    type Output = Result<T>;
    type IntoFuture = Pending<T>;

    fn into_future(self) -> Pending<T> {
        self.0
    }
}

impl<T> fmt::Debug for Deferred<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Deferred").finish_non_exhaustive()
    }
}
