//! Complex values in the graph: pairing two real nodes, and taking a part.
//!
//! No op computes on a complex value. It can only be moved, taken apart, or handed
//! to a matmul or a routine that asks for it, so anything else is refused here.
//!
//! A part or a view of a pending pair is made from the pair's operands. So a pair
//! reaches the planner only where it is stored, and an unused part is never computed.

use smallvec::smallvec;

use super::{Inputs, Node, Op, State};
use crate::{DType, Number, Result, lock, refuse_complex};

impl Op {
    /// Refuses a complex operand or result, unless the op only moves or pairs values.
    pub(super) fn check_complex(&self, inputs: &[Node], result: DType) -> Result<()> {
        match self {
            Op::Complex | Op::Part(_) | Op::View(_) | Op::Gather { .. } | Op::Concat { .. } => {
                Ok(())
            }
            Op::Matmul { convolution: None, .. } => Ok(()),
            Op::Routine(routine) if routine.takes_complex() => Ok(()),
            _ => {
                let mut dtypes = inputs.iter().map(Node::dtype).chain([result]);
                dtypes.try_for_each(|dtype| refuse_complex(dtype).map(drop))
            }
        }
    }
}

impl Node {
    /// Pairs the real part, `part(0)`, with the imaginary part, `part(1)`. They
    /// have one shape, and are both `f32` or both `f64`.
    pub fn from_parts(mut part: impl FnMut(usize) -> Result<Node>) -> Result<Node> {
        let (real, imaginary) = (part(0)?, part(1)?);
        let (shape, dtype) = (real.shape().clone(), real.dtype().promote(DType::Complex64));
        debug_assert_eq!([real.dtype(), imaginary.dtype()], [dtype.real(); 2]);
        debug_assert_eq!(*imaginary.shape(), shape);
        Node::derived(Op::Complex, smallvec![real, imaginary], shape, dtype, &[])
    }

    /// The real part for 0 and the imaginary part for 1, of a node of any type.
    pub fn part(&self, part: usize) -> Result<Node> {
        let (shape, dtype) = (self.shape().clone(), self.dtype().real());
        if !self.dtype().is_complex() {
            let zero = || self.constant_like(Number::Int(0), shape, dtype);
            return Ok(if part == 0 { self.clone() } else { zero() });
        }
        match self.pending_parts() {
            Some(parts) => parts[part].pinned_like(self),
            None => Node::derived(Op::Part(part), smallvec![self.clone()], shape, dtype, &[]),
        }
    }

    /// The nodes that this one pairs, unless it has been stored or is no pair.
    pub(super) fn pending_parts(&self) -> Option<Inputs> {
        match &*lock(&self.0.state) {
            State::Pending(recipe) if recipe.op == Op::Complex => Some(recipe.inputs.clone()),
            _ => None,
        }
    }

    /// The same values, on the device that `other` is pinned to.
    pub(super) fn pinned_like(&self, other: &Node) -> Result<Node> {
        match other.device() {
            Some(device) if self.device() != Some(device) => self.pin(device.clone()),
            _ => Ok(self.clone()),
        }
    }
}
