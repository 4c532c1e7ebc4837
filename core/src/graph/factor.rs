//! Finds what a matmul can read in place: behind views, conjugates and widening casts.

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
