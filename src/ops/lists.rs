//! Ops that give a list of views: splitting, broadcasting together, and grids.

use std::borrow::Borrow;

use super::{bad_argument, bad_shape};
use crate::axes::resolve_axis;
use crate::scope::{site_of, try_list};
use crate::{Result, Shape, SliceItem, Tensor};

/// Each piece takes memory, though the tensor that is cut may take none.
const MAX_PIECES: usize = 1 << 20;

/// The order of a grid's first two axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Indexing {
    /// The first vector runs along each row, as x does in a plot.
    #[default]
    Xy,
    /// Each vector runs along the axis of its own position.
    Ij,
}

/// Settings for [`Tensor::meshgrid_with`]. An [`Indexing`] converts to it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct MeshgridOptions {
    indexing: Indexing,
}

impl MeshgridOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The order of the first two axes.
    pub fn indexing(self, indexing: Indexing) -> Self {
        Self { indexing }
    }
}

impl From<Indexing> for MeshgridOptions {
    fn from(indexing: Indexing) -> Self {
        Self::new().indexing(indexing)
    }
}

fn common_shape(mut shapes: impl Iterator<Item = Result<Shape>>) -> Result<Shape> {
    shapes.try_fold(Shape::scalar(), |common, shape| common.broadcast(&shape?))
}

/// The iterator may run the caller's ops, so it is finished before the scope opens.
fn listed(tensors: impl IntoIterator<Item: Borrow<Tensor>>) -> Vec<Tensor> {
    tensors.into_iter().map(|tensor| tensor.borrow().clone()).collect()
}

fn broadcast_together(tensors: &[Tensor]) -> Result<Vec<Tensor>> {
    let shape = common_shape(tensors.iter().map(Tensor::shape))?;
    Ok(tensors.iter().map(|tensor| tensor.broadcast_to(&shape)).collect())
}

/// Indexes one axis, and keeps the others whole.
pub(crate) fn along(x: &Tensor, axis: usize, item: impl Into<SliceItem>) -> Tensor {
    let mut items = vec![SliceItem::from(..); axis];
    items.push(item.into());
    x.slice(items)
}

impl Tensor {
    /// A tensor for each position along `axis`, without that axis. It undoes `stack`.
    ///
    /// ```
    /// # use warpweft::*;
    /// let columns = Tensor::from([[1, 2], [3, 4]]).unstack(1)?;
    /// assert_eq!(columns[1].to_vec::<i32>()?, [2, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "unbind")]
    pub fn unstack(&self, axis: isize) -> Result<Vec<Tensor>> {
        try_list("unstack", || {
            let (shape, axis) = (self.shape()?, resolve_axis(axis, self.ndim()?)?);
            if shape[axis] > MAX_PIECES {
                return Err(bad_shape(&shape, format!("a length of at most 2^20 on axis {axis}")));
            }
            Ok(Vec::from_iter((0..shape[axis]).map(|at| along(self, axis, at))))
        })
    }

    /// Cuts `axis` into this many equal sections.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::arange(6).split(3, 0)?[2].to_vec::<i32>()?, [4, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "chunk")]
    pub fn split(&self, sections: usize, axis: isize) -> Result<Vec<Tensor>> {
        try_list("split", || {
            let (shape, axis) = (self.shape()?, resolve_axis(axis, self.ndim()?)?);
            if !(1..=MAX_PIECES).contains(&sections) {
                return Err(bad_argument("sections", sections, "from 1 to 2^20"));
            } else if !shape[axis].is_multiple_of(sections) {
                return Err(bad_shape(&shape, format!("a multiple of {sections} on axis {axis}")));
            }
            let each = shape[axis] / sections;
            Ok(Vec::from_iter(
                (0..sections).map(|at| along(self, axis, at * each..(at + 1) * each)),
            ))
        })
    }

    /// Cuts `axis` before each of these positions, which mean what they do in a slice.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::arange(6).split_at([1, -2], 0)?[1].to_vec::<i32>()?, [1, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "array_split", alias = "tensor_split")]
    pub fn split_at(&self, positions: impl AsRef<[isize]>, axis: isize) -> Result<Vec<Tensor>> {
        try_list("split_at", || {
            let axis = resolve_axis(axis, self.ndim()?)?;
            let cuts = positions.as_ref().iter().map(|&position| Some(position as i64));
            let bounds = [None].into_iter().chain(cuts.clone()).zip(cuts.chain([None]));
            let ranges = bounds.map(|(start, stop)| SliceItem::Range { start, stop, step: 1 });
            Ok(Vec::from_iter(ranges.map(|range| along(self, axis, range))))
        })
    }

    /// The shape that all these shapes broadcast to.
    ///
    /// ```
    /// # use warpweft::*;
    /// assert_eq!(Tensor::broadcast_shapes([&[4, 1][..], &[3]])?, [4, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn broadcast_shapes(shapes: impl IntoIterator<Item: AsRef<[usize]>>) -> Result<Shape> {
        let site = site_of("broadcast_shapes");
        let shapes = shapes.into_iter().map(|dims| Shape::new(dims.as_ref()));
        common_shape(shapes).map_err(|error| site.blame(error))
    }

    /// Each tensor in the shape that they all broadcast to, and in its own type.
    ///
    /// ```
    /// # use warpweft::*;
    /// let both = Tensor::broadcast_arrays([Tensor::from(7), Tensor::ones([2])])?;
    /// assert_eq!(both[0].to_vec::<i32>()?, [7, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn broadcast_arrays(
        tensors: impl IntoIterator<Item: Borrow<Tensor>>,
    ) -> Result<Vec<Tensor>> {
        let tensors = listed(tensors);
        try_list("broadcast_arrays", || broadcast_together(&tensors))
    }

    /// Each vector's coordinate at every point of the grid that the vectors span.
    ///
    /// ```
    /// # use warpweft::*;
    /// let grid = Tensor::meshgrid([Tensor::from([1, 2, 3]), Tensor::from([10, 20])])?;
    /// assert_eq!((&grid[0] + &grid[1]).to_vec::<i32>()?, [11, 12, 13, 21, 22, 23]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn meshgrid(vectors: impl IntoIterator<Item: Borrow<Tensor>>) -> Result<Vec<Tensor>> {
        Tensor::meshgrid_with(vectors, MeshgridOptions::new())
    }

    /// [`Tensor::meshgrid`] with a choice of indexing.
    ///
    /// ```
    /// # use warpweft::*;
    /// let grid = Tensor::meshgrid_with([Tensor::arange(3), Tensor::arange(2)], Indexing::Ij)?;
    /// assert_eq!(grid[0].to_vec::<i32>()?, [0, 0, 1, 1, 2, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn meshgrid_with(
        vectors: impl IntoIterator<Item: Borrow<Tensor>>,
        options: impl Into<MeshgridOptions>,
    ) -> Result<Vec<Tensor>> {
        let (vectors, indexing) = (listed(vectors), options.into().indexing);
        let swaps = indexing == Indexing::Xy && vectors.len() > 1;
        try_list("meshgrid", || {
            let spread = vectors.iter().enumerate().map(|(position, vector)| {
                let shape = vector.shape()?;
                let &[length] = &shape[..] else { return Err(bad_shape(&shape, "one axis")) };
                let mut dims = vec![1; vectors.len()];
                dims[if swaps && position < 2 { 1 - position } else { position }] = length;
                Ok(vector.reshape(dims))
            });
            broadcast_together(&spread.collect::<Result<Vec<_>>>()?)
        })
    }
}
