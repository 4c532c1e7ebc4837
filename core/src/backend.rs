//! What a backend must do. It sees steps and buffers, never the graph.

use std::any::Any;
use std::pin::Pin;
use std::sync::Arc;

use crate::Result;
use crate::kernel::Step;

/// `Send + Sync`, except in a browser, whose GPU objects belong to one thread.
#[cfg(not(target_arch = "wasm32"))]
pub trait Shareable: Send + Sync {}
#[cfg(not(target_arch = "wasm32"))]
impl<T: Send + Sync + ?Sized> Shareable for T {}

/// `Send + Sync`, except in a browser, whose GPU objects belong to one thread.
#[cfg(target_arch = "wasm32")]
pub trait Shareable {}
#[cfg(target_arch = "wasm32")]
impl<T: ?Sized> Shareable for T {}

/// Work on a device that has already begun. Awaiting it only waits.
#[cfg(not(target_arch = "wasm32"))]
pub type Pending<T> = Pin<Box<dyn Future<Output = Result<T>> + Send>>;
/// Work on a device that has already begun. Awaiting it only waits.
#[cfg(target_arch = "wasm32")]
pub type Pending<T> = Pin<Box<dyn Future<Output = Result<T>>>>;

/// Immutable bytes in host memory, aligned for the elements that they hold.
pub trait HostBytes: Shareable {
    /// The bytes. There may be padding after the last element.
    fn bytes(&self) -> &[u8];
}

impl<T: bytemuck::NoUninit + Shareable> HostBytes for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

/// Shared host memory.
pub type HostData = Arc<dyn HostBytes>;

/// A backend's own memory, which it downcasts to its own type.
pub trait DeviceBuffer: Any + Shareable {
    /// Whether a step may write its one output over this buffer while reading
    /// it. Asked only of a buffer with no other owner.
    fn can_overwrite(&self) -> bool {
        false
    }
}

/// Shared device memory. Dropping the last handle returns it to its pool, even
/// while work that uses it is in flight: a backend runs work in order.
pub type Buffer = Arc<dyn DeviceBuffer>;

/// A step made ready to run, which its backend downcasts to its own type. It
/// lives as long as its plan, and several threads may launch it at once.
pub trait PreparedStep: Any + Shareable {
    /// Whether it can run with an input as its output. See [`Launch::outputs`].
    fn can_overwrite(&self) -> bool {
        false
    }
}

/// The `u32` words of a run's status buffer, which starts as zeros:
/// `[site, index's low half, index's high half, axis length]`.
///
/// A gather whose index is out of range fills all four if the site is still 0.
/// The index is as given, sign-extended, and the length saturates.
pub const STATUS_WORDS: usize = 4;

/// How large a kernel may be. The planner splits those that are larger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// Inputs, outputs and the status buffer together. At least 6.
    pub bindings: usize,
    /// Bytes of offsets, strides and scalars, at 8 for each.
    pub parameter_bytes: usize,
    /// Graph nodes fused into one kernel. Each lowers to a few values.
    pub instructions: usize,
    /// A value between steps that is over twice this size is made in slabs of it, if it can be.
    pub slab_bytes: u64,
    /// What a thread's own cache holds of a matrix that is read twice, if threads have one.
    pub strand_bytes: Option<u64>,
}

/// What a backend is and what it can take.
#[derive(Clone, Debug)]
pub struct Description {
    /// `"cpu"`, `"wgpu"` or `"cuda"`.
    pub name: &'static str,
    /// The hardware, in words.
    pub device: String,
    /// Limits and features for people to read, each with its name.
    pub details: Vec<(&'static str, String)>,
    /// Buffers are host memory: `write` and `read` copy nothing, and the work
    /// is done when `dispatch` returns.
    pub is_host: bool,
    /// The size of kernel that it takes.
    pub budget: Budget,
}

/// What a backend has done since it was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Kernel launches. One step may take more than one.
    pub dispatches: u64,
    /// Shader pipelines compiled.
    pub pipelines_compiled: u64,
    /// Buffers of any kind that did not come from a pool.
    pub buffers_created: u64,
    /// The bytes of those buffers.
    pub bytes_created: u64,
    /// Copies from the device to the host.
    pub readbacks: u64,
    /// Bytes in buffers now, in use or pooled.
    pub bytes_held: u64,
}

/// One prepared step with its buffers.
pub struct Launch<'a> {
    /// What `prepare` returned.
    pub step: &'a dyn PreparedStep,
    /// A buffer for each of the kernel's inputs.
    pub inputs: &'a [&'a Buffer],
    /// A buffer for each of its outputs. None is also an input, unless both
    /// [it](DeviceBuffer::can_overwrite) and [the step](PreparedStep::can_overwrite)
    /// allow that. Then the step has one output. It is elementwise and loads that
    /// only where it stores, or it is a scatter and that is its target alone.
    pub outputs: &'a [&'a Buffer],
}

/// Steps to run in order. Later ones may reuse the buffers of earlier ones.
pub struct Batch<'a> {
    /// The steps.
    pub launches: &'a [Launch<'a>],
    /// The values that each kernel's `scalars` refer to.
    pub scalars: &'a [u64],
    /// Present if any step can fault.
    pub status: Option<&'a Buffer>,
}

/// A place where steps run. Any thread may call any method at any time.
///
/// A failure that shows only later, such as a lost device, must come back from
/// `read` for every buffer that it spoiled.
pub trait Backend: Any + Shareable {
    /// What this backend is.
    fn describe(&self) -> &Description;

    /// What it has done so far.
    fn counters(&self) -> Counters;

    /// Accepts a step, or declines it with a reason for the user.
    fn accept(&self, step: &Step) -> Result<(), String>;

    /// The source that it generates for an accepted step, if it generates any.
    fn source(&self, _step: &Step) -> Option<String> {
        None
    }

    /// A buffer of at least `bytes`, which is not 0, with arbitrary contents.
    fn allocate(&self, bytes: u64) -> Result<Buffer>;

    /// A buffer that holds `data`, which is not empty. Steps only read it,
    /// unless `writable` is set.
    fn write(&self, data: &HostData, writable: bool) -> Result<Buffer>;

    /// Compiles an accepted step.
    fn prepare(&self, step: &Step) -> Result<Box<dyn PreparedStep>>;

    /// Enqueues a batch. It never runs the caller's own code while it waits,
    /// as a rayon worker would by stealing: that code might wait for this batch.
    fn dispatch(&self, batch: &Batch<'_>) -> Result<()>;

    /// [`Backend::dispatch`] for a batch of fused steps that cannot fault, in strands of `length`.
    /// No strand touches what another writes, so they may run at the same time.
    fn dispatch_strands(&self, batch: &Batch<'_>, _length: usize) -> Result<()> {
        self.dispatch(batch)
    }

    /// The first `bytes` of a buffer, after all the work enqueued so far.
    fn read(&self, buffer: &Buffer, bytes: u64) -> Pending<HostData>;

    /// Ends when all the work enqueued so far has.
    fn finish(&self) -> Pending<()>;
}
