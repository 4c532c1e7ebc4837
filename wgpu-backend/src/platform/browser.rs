//! Waiting in a browser, where nothing may block and errors arrive as promises.

use std::cell::Cell;

use futures_channel::oneshot;
use warpweft_core::Result;

/// Orders the tasks that wait for the browser's reports.
pub struct Platform {
    queue: wgpu::Queue,
    /// Ends when the newest task has.
    newest: Cell<Option<oneshot::Receiver<()>>>,
}

impl Platform {
    pub fn new(_device: &wgpu::Device, queue: &wgpu::Queue) -> Platform {
        Platform { queue: queue.clone(), newest: Cell::new(None) }
    }

    /// Runs `task` after the earlier ones, so that failures spread in the order of the work.
    pub fn in_order(&self, task: impl Future<Output = ()> + 'static) {
        let (running, ended) = oneshot::channel();
        let previous = self.newest.replace(Some(ended));
        wasm_bindgen_futures::spawn_local(async move {
            if let Some(previous) = previous {
                previous.await.ok();
            }
            task.await;
            drop(running);
        });
    }

    /// Runs `task` on each number below `count`, in turn: a page has one thread.
    pub fn share_out(count: usize, task: impl Fn(usize)) {
        (0..count).for_each(task);
    }

    /// Ends when the work submitted so far, and every task so far, has ended.
    pub fn idle(&self) -> impl Future<Output = Result<()>> + use<> {
        let (working, worked) = oneshot::channel::<()>();
        let (reporting, reported) = oneshot::channel::<()>();
        self.queue.on_submitted_work_done(move || drop(working));
        self.in_order(async move { drop(reporting) });
        async move {
            worked.await.ok();
            reported.await.ok();
            Ok(())
        }
    }

    /// Does nothing: the browser paces its own queue.
    pub fn pace(&self, _uploaded_bytes: u64) {}
}
