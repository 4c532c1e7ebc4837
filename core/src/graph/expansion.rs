//! Recognises values that cheaply expand an array of bytes, such as dequantised weights.
//!
//! Keeping one would undo the saving that the bytes were made for. So it is computed again
//! where it is needed, and a gather expands only the elements that it takes.

use super::{Inputs, Node, Op};
use crate::kernel::Access;
use crate::{BinaryOp, DType, Result, Shape};

/// With fewer elements, the memory saved is not worth a step.
const MIN_ELEMENTS: u64 = 1 << 14;
/// An operand with at most this fraction of the elements, such as the scales, is small.
const SMALL_FRACTION: u64 = 8;
/// Enough for a zero point, a scale for each block and a folded batch norm, and their views.
const MAX_NODES: u32 = 16;

/// Makes the gather from a source and a layout.
type Take<'a> = &'a dyn Fn(Node, Access) -> Result<Node>;

fn is_simple(op: &Op) -> bool {
    use BinaryOp::*;
    matches!(op, Op::Cast | Op::Binary(Add | Sub | Mul | Div))
}

impl Node {
    /// Whether it is pending, and a few simple operations away from as many stored bytes.
    pub fn expands_bytes(&self) -> bool {
        let size = self.shape().size();
        size >= MIN_ELEMENTS
            && self.dtype().size() > 1
            && !self.is_traced()
            && self.reads_bytes(size, &mut { MAX_NODES }) == Some(true)
    }

    /// `None` if it takes more than simple work on bytes and on arrays that are small beside `size`.
    fn reads_bytes(&self, size: u64, nodes_left: &mut u32) -> Option<bool> {
        if self.shape().size() <= size / SMALL_FRACTION || self.as_scalar().is_some() {
            return Some(false);
        }
        let Some((op, inputs)) = self.recipe() else {
            return matches!(self.dtype(), DType::I8 | DType::U8).then_some(true);
        };
        *nodes_left =
            nodes_left.checked_sub(1).filter(|_| is_simple(&op) || matches!(op, Op::View(_)))?;
        inputs.iter().try_fold(false, |any, input| Some(input.reads_bytes(size, nodes_left)? | any))
    }

    /// Redoes an expansion, in `shape`, on what `take` picks from each array behind it.
    /// `None` if some view on the way does not compose with `layout`, which is over `dims`.
    pub(super) fn expanded_after(
        &self,
        take: Take<'_>,
        shape: &Shape,
        (dims, layout): (&[usize], &Access),
    ) -> Option<Node> {
        let (source, layout) = self.behind_view(dims, layout.clone());
        if let Some(number) = source.as_scalar() {
            return Some(source.constant_like(number, shape.clone(), source.dtype()));
        }
        match source.recipe() {
            Some((Op::View(_), _)) => None,
            Some((op, inputs)) if source.shape().size() > size_of_all(dims) / SMALL_FRACTION => {
                let taken = |input: &Node| input.expanded_after(take, shape, (dims, &layout));
                let inputs = inputs.iter().map(taken).collect::<Option<Inputs>>()?;
                Node::derived(op, inputs, shape.clone(), source.dtype(), &[]).ok()
            }
            _ => take(source, layout).ok(),
        }
    }
}

fn size_of_all(dims: &[usize]) -> u64 {
    dims.iter().map(|&length| length as u64).product()
}
