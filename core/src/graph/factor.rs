//! Finds what a matmul can read in place: behind views, conjugates and widening casts.

use std::sync::Arc;

use super::{Node, Op};
use crate::kernel::Access;
use crate::{DType, UnaryOp};

/// Where the elements of an operand are.
pub(super) struct Factor {
    pub source: Node,
    pub layout: Access,
    /// The imaginary parts are the negatives of the source's.
    pub is_negated: bool,
}

/// Whether a product in `wide` can read `narrow` elements as they are.
fn widens(narrow: DType, wide: DType) -> bool {
    use DType::*;
    matches!((narrow, wide), (I8 | U8 | I16 | U16, I32) | (U8 | U16, U32) | (F16 | BF16, F32))
}

impl Node {
    /// Finds the elements that `layout`, over `dims`, takes from this node.
    pub(super) fn as_factor(&self, dims: &[usize], layout: Access) -> Factor {
        let (source, layout) = self.behind_view(dims, layout);
        let further = match source.recipe() {
            Some((Op::Cast, inputs)) if widens(inputs[0].dtype(), source.dtype()) => {
                let (source, layout) = inputs[0].behind_view(dims, layout.clone());
                Some(Factor { source, layout, is_negated: false })
            }
            Some((Op::Complex, parts)) => Node::behind_pair(&parts, dims, &layout),
            _ => None,
        };
        further.unwrap_or(Factor { source, layout, is_negated: false })
    }

    /// If `other` is known to be this stack of matrices with each transposed, whether they are
    /// conjugated too.
    pub fn is_mirrored_by(&self, other: &Node) -> Option<bool> {
        let rank = self.shape().len();
        let [mut left, right] = [self, other]
            .map(|node| node.as_factor(node.shape(), Access::contiguous(node.shape())));
        let mut dims = self.shape().to_vec();
        dims.swap(rank - 2, rank - 1);
        left.layout.strides.swap(rank - 2, rank - 1);
        let stored = left.source.storage().zip(right.source.storage());
        let is_shared = left.source.address() == right.source.address()
            || stored.is_some_and(|(a, b)| Arc::ptr_eq(&a, &b));
        let is_mirror = is_shared
            && left.layout == right.layout
            && dims[..] == other.shape()[..]
            && self.band() == other.band().mirrored();
        is_mirror.then_some(left.is_negated != right.is_negated)
    }

    /// The complex node that both `parts` were taken from, if they are it or its conjugate.
    fn behind_pair(parts: &[Node], dims: &[usize], layout: &Access) -> Option<Factor> {
        let [real, imaginary] = [0, 1].map(|at| parts[at].behind_part(at, dims, layout.clone()));
        let (real, imaginary) = (real?, imaginary?);
        let is_one = real.source.address() == imaginary.source.address();
        (is_one && real.layout == imaginary.layout && !real.is_negated).then_some(imaginary)
    }

    /// The complex node of which this is the given part, or its negative.
    fn behind_part(&self, part: usize, dims: &[usize], layout: Access) -> Option<Factor> {
        let ((mut source, mut layout), mut is_negated) = (self.behind_view(dims, layout), false);
        loop {
            let (op, inputs) = source.recipe()?;
            if op != Op::Part(part) && op != Op::Unary(UnaryOp::Neg) {
                return None;
            }
            (source, layout) = inputs[0].behind_view(dims, layout);
            if op == Op::Part(part) {
                return Some(Factor { source, layout, is_negated });
            }
            is_negated = !is_negated;
        }
    }
}
