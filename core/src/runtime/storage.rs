//! A node's data: a copy on the host, and on each backend that has used it.

use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use smallvec::SmallVec;

use super::status::Status;
use crate::backend::{Backend, Buffer, HostData};
use crate::{Error, Result, lock};

/// Values that exist, or that a run is computing.
pub struct Storage {
    bytes: u64,
    contents: Mutex<Contents>,
}

enum Contents {
    Computing(Vec<Waker>),
    Ready(Copies),
    Failed(Error),
}

/// Holds the values in at least one place.
#[derive(Default)]
pub(super) struct Copies {
    pub host: Option<HostData>,
    pub devices: SmallVec<[(Arc<dyn Backend>, Buffer); 1]>,
    /// The run that made the values may have faulted.
    pub status: Option<Arc<Status>>,
}

impl Copies {
    pub fn is_on(&self, backend: &Arc<dyn Backend>) -> bool {
        self.devices.iter().any(|(own, _)| Arc::ptr_eq(own, backend))
    }
}

impl Storage {
    pub(crate) fn on_host(data: HostData, bytes: u64) -> Arc<Storage> {
        let contents = Contents::Ready(Copies { host: Some(data), ..Copies::default() });
        Arc::new(Storage { bytes, contents: Mutex::new(contents) })
    }

    pub(crate) fn on_backend(
        backend: Arc<dyn Backend>,
        buffer: Buffer,
        bytes: u64,
    ) -> Arc<Storage> {
        let copies = Copies { devices: [(backend, buffer)].into(), ..Copies::default() };
        Arc::new(Storage { bytes, contents: Mutex::new(Contents::Ready(copies)) })
    }

    pub(crate) fn empty() -> Arc<Storage> {
        Storage::on_host(Arc::new(Vec::<u64>::new()), 0)
    }

    pub(super) fn computing(bytes: u64) -> Arc<Storage> {
        Arc::new(Storage { bytes, contents: Mutex::new(Contents::Computing(Vec::new())) })
    }

    /// Ends the computing, unless it has ended already.
    pub(super) fn fill(&self, result: Result<Copies>) {
        let mut contents = lock(&self.contents);
        if let Contents::Computing(waiting) = &mut *contents {
            let waiting = std::mem::take(waiting);
            *contents = result.map_or_else(Contents::Failed, Contents::Ready);
            drop(contents);
            waiting.into_iter().for_each(Waker::wake);
        }
    }

    /// Waits for the values to be enqueued, then looks at their copies.
    pub(super) async fn with_copies<T>(&self, mut look: impl FnMut(&mut Copies) -> T) -> Result<T> {
        std::future::poll_fn(|context| match &mut *lock(&self.contents) {
            Contents::Ready(copies) => Poll::Ready(Ok(look(copies))),
            Contents::Failed(error) => Poll::Ready(Err(error.clone())),
            Contents::Computing(waiting) => {
                if !waiting.iter().any(|waker| waker.will_wake(context.waker())) {
                    waiting.push(context.waker().clone());
                }
                Poll::Pending
            }
        })
        .await
    }

    /// Whether the values exist, take at least `bytes`, and have copies that pass `test`.
    pub(super) fn is_large_and(&self, bytes: u64, test: impl Fn(&Copies) -> bool) -> bool {
        self.bytes >= bytes
            && matches!(&*lock(&self.contents), Contents::Ready(copies) if test(copies))
    }

    /// Whether the values exist, and no fault can turn out to have spoiled them.
    pub(crate) fn is_known_good(&self) -> bool {
        matches!(&*lock(&self.contents), Contents::Ready(copies) if copies.status.as_deref().is_none_or(Status::is_known_clean))
    }

    /// The error of the run that was to compute the values, if it is known yet.
    pub fn failure(&self) -> Option<Error> {
        match &*lock(&self.contents) {
            Contents::Failed(error) => Some(error.clone()),
            _ => None,
        }
    }

    /// The values on the host, or the fault that spoiled them.
    pub async fn read(&self) -> Result<HostData> {
        let look = |copies: &mut Copies| {
            (copies.host.clone().ok_or_else(|| copies.devices[0].clone()), copies.status.clone())
        };
        let (backend, buffer, status) = match self.with_copies(look).await? {
            (Ok(host), _) => return Ok(host),
            (Err((backend, buffer)), status) => (backend, buffer, status),
        };
        // Both reads are under way before either is awaited.
        let host = backend.read(&buffer, self.bytes);
        if let Some(status) = status {
            status.check().await?;
        }
        let host = host.await?;
        if !backend.describe().is_host {
            self.with_copies(|copies| (copies.host, copies.status) = (Some(host.clone()), None))
                .await?;
        }
        Ok(host)
    }

    /// The values on `backend`, copied there on first use.
    pub async fn buffer_on(&self, backend: &Arc<dyn Backend>) -> Result<Buffer> {
        let find = |copies: &mut Copies| {
            copies
                .devices
                .iter()
                .find(|(own, _)| Arc::ptr_eq(own, backend))
                .map(|(_, buffer)| buffer.clone())
        };
        if let Some(buffer) = self.with_copies(find).await? {
            return Ok(buffer);
        }
        let buffer = backend.write(&self.read().await?, false)?;
        self.with_copies(|copies| {
            find(copies).unwrap_or_else(|| {
                copies.devices.push((backend.clone(), buffer.clone()));
                buffer.clone()
            })
        })
        .await
    }
}
