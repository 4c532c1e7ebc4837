//! Results whose shape depends on data, so that a count must come back first.

use std::fmt;
use std::future::poll_fn;
use std::mem::replace;
use std::task::Poll;

use warpweft_core::Site;
use warpweft_core::backend::{Pending, Shareable};

use crate::scope::{site_of, within};
use crate::{DType, Device, ErrorKind, Result, Tensor, current_device, with_device};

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
    /// Work that has begun, and whose errors name their own cause.
    #[cfg(feature = "onnx")]
    pub(crate) fn of(rest: Pending<T>) -> Deferred<T> {
        Deferred(rest)
    }

    /// Runs the start of an op that may read several times, and returns the rest of it.
    #[track_caller]
    pub(crate) fn in_steps(
        name: &'static str,
        start: impl FnOnce(Steps) -> Result<Pending<T>>,
    ) -> Deferred<T> {
        let site = site_of(name);
        Deferred::new(site, within(site, || start(Steps { site, device: current_device()? })))
    }

    /// A mistake in the call shows at the first poll, and one that only the data reveals never
    /// does, even on the CPU. JavaScript throws the first kind, and rejects with the second.
    fn new(site: Site, rest: Result<Pending<T>>) -> Deferred<T> {
        Deferred(Box::pin(async move {
            let error = match rest.map_err(|error| site.blame(error))?.await {
                Ok(result) => return Ok(result),
                Err(error) => site.blame(error),
            };
            if !matches!(error.kind(), ErrorKind::Traced) {
                yield_once().await;
            }
            Err(error)
        }))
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
        let rest = started.map(|(count, finish)| -> Pending<T> {
            Box::pin(async move {
                let count = count.await?[0] as usize;
                within(site, || finish(count))
            })
        });
        Deferred::new(site, rest)
    }

    /// Blocks until the shape is known.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn wait(self) -> Result<T> {
        warpweft_core::runtime::block_on(self.0)
    }
}

fn yield_once() -> impl Future<Output = ()> {
    let mut has_yielded = false;
    poll_fn(move |context| {
        if replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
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
