//! The lazy graph of primitives.
//!
//! A [`Node`] is a shared, immutable value with a known shape and type. It
//! starts as an op on other nodes, and evaluation replaces that with storage,
//! which lets go of the inputs. A [`Snapshot`] copies the pending part of a
//! graph into plain data for the planner.

mod backlog;
mod build;
mod complex;
mod expansion;
mod factor;
mod snapshot;
mod structure;
mod tape;
mod walk;

use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use smallvec::SmallVec;

pub(crate) use snapshot::{Entry, Leaf, Leaves, Scalars};
pub use snapshot::{Graph, Snapshot};
pub use tape::{Mark, Step, Taped, replay};

use crate::intern::{Interned, Interner};
use crate::kernel::{Access, Convolution};
use crate::routine::Routine;
use crate::runtime::{Device, Storage};
use crate::{Band, BinaryOp, DType, Number, ReduceOp, Result, Shape, UnaryOp, lock};
use backlog::Backlog;
use structure::Structure;

/// Where each element of a node comes from in an input, by row-major position.
pub type Layout = Interned<Access>;

static LAYOUTS: Interner<Access> = Interner::new();

/// How a node is computed from its inputs.
///
/// An op reads an input only by row-major position, so it cares about the
/// input's size and not its shape.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Op {
    /// The snapshot's leaf at `index`. Only in a [`Graph`].
    Input {
        index: usize,
        constant: bool,
    },
    /// The snapshot's scalar at `slot`, everywhere. `twin` is the first slot with
    /// the same bits. Only in a [`Graph`].
    Scalar {
        slot: usize,
        twin: usize,
    },
    /// Each element's own position.
    Position,
    Unary(UnaryOp),
    Binary(BinaryOp),
    Select,
    Cast,
    Bitcast,
    /// Pairs a real part with an imaginary part.
    Complex,
    /// The real part for 0, and the imaginary part for 1.
    Part(usize),
    View(Layout),
    /// Inputs: the source, the indices and the site to blame. The layout leaves
    /// out the indexed axis, which has this `length` and `stride`.
    Gather {
        layout: Layout,
        length: u64,
        stride: i64,
    },
    Concat {
        axis: usize,
    },
    /// Folds runs of consecutive positions.
    Reduce(ReduceOp),
    /// The layouts are over `[batch.., m, k]` and `[batch.., k, n]`, or over a
    /// convolution's weights and input. An input may be narrower than the result.
    Matmul {
        lhs: Layout,
        rhs: Layout,
        k: u64,
        conjugate: [bool; 2],
        convolution: Option<Arc<Convolution>>,
        /// Absent if all are full.
        bands: Option<Arc<ProductBands>>,
    },
    Routine(Arc<Routine>),
    /// The first input's values. The rest are what the mark speaks of. Never in a [`Graph`].
    Mark(Mark),
}

/// The bands of a matrix product's operands, and the entries of it that matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct ProductBands {
    pub lhs: Band,
    pub rhs: Band,
    pub wanted: Band,
}

impl ProductBands {
    /// Those of a product with no structure.
    pub const DENSE: ProductBands =
        ProductBands { lhs: Band::FULL, rhs: Band::FULL, wanted: Band::FULL };
}

/// The number of the trace of every function that is being compiled.
const COMPILING: u64 = 1;

type Inputs = SmallVec<[Node; 3]>;

enum State {
    Pending(Recipe),
    /// The same real number everywhere.
    Scalar(Number),
    /// An argument of the trace with this number.
    Placeholder(u64),
    Stored(Arc<Storage>),
}

struct Recipe {
    op: Op,
    inputs: Inputs,
    backlog: Backlog,
}

/// A value in the graph.
#[derive(Clone)]
pub struct Node(Arc<Inner>);

struct Inner {
    shape: Shape,
    dtype: DType,
    /// The highest number of a placeholder that it depends on, or 0.
    trace: u64,
    device: Option<Device>,
    state: Mutex<State>,
    /// How many plans have computed it without storing it.
    planned: AtomicU8,
    structure: OnceLock<Box<Structure>>,
}

impl Node {
    fn source(shape: Shape, dtype: DType, device: Option<Device>, state: State) -> Node {
        let trace = if let State::Placeholder(trace) = state { trace } else { 0 };
        let state = if shape.size() == 0 { State::Stored(Storage::empty()) } else { state };
        Node::new(shape, dtype, trace, device, state)
    }

    #[inline]
    fn new(shape: Shape, dtype: DType, trace: u64, device: Option<Device>, state: State) -> Node {
        let (state, planned, structure) = (Mutex::new(state), AtomicU8::new(0), OnceLock::new());
        Node(Arc::new(Inner { shape, dtype, trace, device, state, planned, structure }))
    }

    /// An op's result. It inherits the device that `pinned_like`, or else an input, is pinned to.
    #[inline]
    fn derived(
        op: Op,
        inputs: Inputs,
        shape: Shape,
        dtype: DType,
        pinned_like: &[&Node],
    ) -> Result<Node> {
        let pinned = pinned_like.iter().find_map(|node| node.device());
        let device = pinned.or_else(|| inputs.iter().find_map(Node::device)).cloned();
        Self::derived_on(device, op, inputs, shape, dtype)
    }

    #[inline]
    fn derived_on(
        device: Option<Device>,
        op: Op,
        inputs: Inputs,
        shape: Shape,
        dtype: DType,
    ) -> Result<Node> {
        op.check_complex(&inputs, dtype)?;
        if shape.size() == 0 {
            return Ok(Node::source(shape, dtype, device, State::Stored(Storage::empty())));
        }
        for input in inputs.iter().filter(|input| !input.is_traced()) {
            // A plan runs on one device, so work pinned to another goes first.
            if let Some(own) = input.device().filter(|&own| Some(own) != device.as_ref()) {
                own.evaluate(&[input])?;
            }
        }
        Ok(Node::pending(device, op, inputs, shape, dtype))
    }

    fn pending(device: Option<Device>, op: Op, inputs: Inputs, shape: Shape, dtype: DType) -> Node {
        let trace = inputs.iter().fold(0, |highest, input| input.0.trace.max(highest));
        let backlog = Backlog::above(&inputs);
        let known = Structure::of(&op, &inputs, &shape, dtype);
        let state = State::Pending(Recipe { op, inputs, backlog });
        Node::new(shape, dtype, trace, device, state).known_as(known)
    }

    /// The length of each axis.
    pub fn shape(&self) -> &Shape {
        &self.0.shape
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    /// The bytes that it takes once stored.
    pub fn bytes(&self) -> u64 {
        self.shape().size() * self.dtype().size() as u64
    }

    /// Whether it depends on an argument of a function being traced.
    pub fn is_traced(&self) -> bool {
        self.0.trace != 0
    }

    /// The device that it is pinned to.
    pub fn device(&self) -> Option<&Device> {
        self.0.device.as_ref()
    }

    /// Its data, if it has been evaluated.
    pub fn storage(&self) -> Option<Arc<Storage>> {
        match &*lock(&self.0.state) {
            State::Stored(storage) => Some(storage.clone()),
            _ => None,
        }
    }

    /// Whether it has been evaluated.
    pub fn is_stored(&self) -> bool {
        matches!(*lock(&self.0.state), State::Stored(_))
    }

    fn times_planned(&self) -> u8 {
        self.0.planned.load(Ordering::Relaxed)
    }

    /// The number that it holds everywhere, if it is a real constant.
    pub fn as_scalar(&self) -> Option<Number> {
        match *lock(&self.0.state) {
            State::Scalar(number) => Some(number),
            _ => None,
        }
    }

    /// Replaces the recipe with data, unless another thread got there first.
    pub(crate) fn store(&self, storage: Arc<Storage>) {
        let mut state = lock(&self.0.state);
        if !matches!(*state, State::Stored(_)) {
            let recipe = std::mem::replace(&mut *state, State::Stored(storage));
            drop(state);
            drop(recipe);
        }
    }

    fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl Inner {
    fn inputs(&mut self) -> Option<&mut Inputs> {
        match self.state.get_mut() {
            Ok(State::Pending(recipe)) => Some(&mut recipe.inputs),
            _ => None,
        }
    }
}

/// Iterative, so that a long chain cannot overflow the stack.
impl Drop for Inner {
    fn drop(&mut self) {
        let Some(orphans) = self.inputs() else { return };
        while let Some(node) = orphans.pop() {
            if let Some(inputs) = Arc::into_inner(node.0).as_mut().and_then(Inner::inputs) {
                orphans.append(inputs);
            }
        }
    }
}
