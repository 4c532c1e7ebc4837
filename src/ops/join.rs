//! Joining tensors. Each piece is computed straight into its place in the result.

use std::borrow::Borrow;

use warpweft_core::Dims;
use warpweft_core::graph::Node;

use super::{axis_length, bad_argument, bad_shape};
use crate::axes::resolve_axis;
use crate::scope::try_op;
use crate::{ErrorKind, Result, Shape, Tensor, dtypes};

/// The nodes of at least one tensor, in their common type.
fn promoted(tensors: impl IntoIterator<Item: Borrow<Tensor>>) -> Result<Vec<Node>> {
    let nodes = tensors
        .into_iter()
        .map(|tensor| tensor.borrow().node().cloned())
        .collect::<Result<Vec<_>>>()?;
    let dtype = dtypes::common(nodes.iter().map(Node::dtype))
        .ok_or_else(|| bad_argument("tensors", format_args!("empty"), "at least one tensor"))?;
    nodes.iter().map(|node| node.cast(dtype)).collect()
}

fn join(pieces: &[Node], axis: isize) -> Result<Node> {
    let first = pieces[0].shape();
    let axis = resolve_axis(axis, first.len())?;
    let mut dims = Dims::from_slice(first);
    for other in pieces[1..].iter().map(Node::shape) {
        if other.len() != first.len()
            || (0..first.len()).any(|at| at != axis && first[at] != other[at])
        {
            return Err(ErrorKind::Join { first: first.clone(), other: other.clone(), axis }.into());
        }
        dims[axis] = axis_length(dims[axis] as u128 + other[axis] as u128)?;
    }
    Node::concat(pieces, axis, Shape::new(&dims)?)
}

impl Tensor {
    /// Joins tensors along an axis that they have.
    ///
    /// ```
    /// # use warpweft::*;
    /// let pieces = [Tensor::from([1, 2]), Tensor::from([3])];
    /// assert_eq!(Tensor::concat(pieces, 0).to_vec::<i32>()?, [1, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "concatenate", alias = "cat")]
    pub fn concat(tensors: impl IntoIterator<Item: Borrow<Tensor>>, axis: isize) -> Tensor {
        // The iterator may run the caller's ops, which are not parts of this one.
        let tensors: Vec<_> = tensors.into_iter().collect();
        try_op("concat", || join(&promoted(tensors)?, axis))
    }

    /// Joins tensors of one shape along a new axis.
    ///
    /// ```
    /// # use warpweft::*;
    /// let (x, y) = (Tensor::from([1, 2]), Tensor::from([3, 4]));
    /// assert_eq!(Tensor::stack([&x, &y], 1).to_vec::<i32>()?, [1, 3, 2, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn stack(tensors: impl IntoIterator<Item: Borrow<Tensor>>, axis: isize) -> Tensor {
        let tensors: Vec<_> = tensors.into_iter().collect();
        try_op("stack", || {
            let pieces = promoted(tensors)?;
            let first = pieces[0].shape().clone();
            if let Some(other) = pieces.iter().find(|piece| *piece.shape() != first) {
                return Err(bad_shape(other.shape(), format!("{first}, like the first tensor")));
            }
            let expanded = pieces
                .into_iter()
                .map(|piece| Tensor::new(Ok(piece)).expand_dims(axis).into_node());
            join(&expanded.collect::<Result<Vec<_>>>()?, axis)
        })
    }
}
